//! The committed schema, the example and the manual stay in step with the keys.

use std::path::Path;

use porchlight_config::SiteConfig;

#[test]
fn the_committed_schema_is_current() {
    assert!(
        include_str!("../porchlight.schema.json").replace('\r', "") == SiteConfig::json_schema(),
        "the schema is stale: cargo run -q -p porchlight-gate -- schema > config/porchlight.schema.json"
    );
}

#[test]
fn the_example_loads_and_shows_every_key_as_the_manual_does() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let example = folder.join("porchlight.example.toml");
    assert_eq!(SiteConfig::load(&example).unwrap().named("shop").unwrap().min_score, Some(60.0));

    let [example, manual] =
        [example, folder.join("../docs/config.md")].map(|file| std::fs::read_to_string(file).unwrap());
    let schema: serde_json::Value = serde_json::from_str(&SiteConfig::json_schema()).unwrap();
    assert!(schema.get("required").is_none());
    for key in schema["properties"].as_object().unwrap().keys() {
        assert!(example.lines().any(|line| line.trim_start_matches('[').starts_with(key)), "the example lacks {key}");
        assert!(manual.contains(&format!("| `{key}` |")), "docs/config.md lacks {key}");
    }
}
