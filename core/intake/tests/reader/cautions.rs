//! The stricter readings. None of them raises a ground.

use serde_json::{Value, json};

use crate::package::{OTHER_DIGEST, Package};

#[track_caller]
fn assert_only(mut package: Package, cautions: &str) {
    assert_eq!((package.grounds(), package.cautions().as_str()), (vec![], cautions));
    assert!(package.read().passes());
    package.options.is_strict = true;
    assert_eq!(package.read().passes(), cautions.is_empty());
}

#[test]
fn each_loose_field_draws_its_caution() {
    let elsewhere = ["one", "two"].map(|process| json!({"process": process, "sha256": OTHER_DIGEST}));
    let other_run = json!({"sha256": OTHER_DIGEST, "exit-code": 0});
    let missing = json!({"dir": "gone", "suffix": "", "recursive": true});
    let whole = json!({"dir": "", "suffix": "a.json", "recursive": true});
    let cases_folder = json!({"dir": "cases", "suffix": "", "recursive": false});
    #[rustfmt::skip]
    let cases: Vec<(&str, Value, &str)> = vec![
        ("/exposure",                           json!("visible"),               ""),
        ("/boundary/complete",                  json!(false),                   "blind-boundary"),
        ("/boundary/member-locations",          json!([cases_folder, missing]), "blind-boundary"),
        ("/boundary/member-locations",          json!([whole]),                 "blind-boundary"),
        ("/replay-stability/runs",              json!(elsewhere),               "unsupported-evidence"),
        ("/replay-stability/runs/1/process",    json!("one"),                   "unsupported-evidence"),
        ("/artifacts/0/evidence/refused-by/0",  json!("W3C-I-044"),             "unsupported-evidence"),
        ("/observations/2/reference/path",      json!("gone"),                  "unsound-observation"),
        ("/observations/2",                     json!({"id": "log", "carry": "carried", "carried": null}), "unsound-observation"),
        ("/anchor/routine-file",                json!("out/log"),               "loose-provenance"),
        ("/non-author-runs",                    json!("many"),                  "loose-provenance"),
    ];
    for (pointer, value, cautions) in cases {
        println!("{pointer} = {value}");
        assert_only(Package::sound().with(pointer, value), cautions);
    }
    let package = Package::sound().with("/artifacts/0/evidence/baseline", other_run.clone());
    assert_only(package.with("/artifacts/0/evidence/swapped", other_run), "unsupported-evidence");
}

#[test]
fn a_member_rewritten_under_a_valid_signature_is_not_tied_to_it() {
    let rewritten = || {
        let package = Package::sound();
        let pin = package.write("tea/cases/a.json", "rewritten");
        let mut package = package.with("/members/0/files/0", pin);
        package.repin();
        package
    };
    assert_only(rewritten(), "anchor-not-tied");
    let ours = "sha256-listing-v1 of every distinct member file, with paths relative to the manifest's folder and the manifest left out";
    assert_only(rewritten().with("/anchor/routine", json!(ours)), "anchor-mismatch");
}

#[test]
fn loose_files_draw_their_cautions() {
    let package = Package::sound();
    package.write("tea/answers.txt", "");
    assert_only(package, "unlisted-file");

    let package = Package::sound();
    std::fs::create_dir(package.path("empty")).unwrap();
    assert_only(package.with("/checker/revision/paths", json!(["src", "empty"])), "loose-provenance");

    let mut package = Package::sound();
    let manifest = package.write("tea/MANIFEST.json", package.text("tea/MANIFEST.json").replace("b:1", "c"));
    package.record["manifest"]["sha256"] = manifest["sha256"].clone();
    package.repin();
    assert_only(package, "manifest-ids");
}

#[test]
fn a_loose_list_draws_its_caution() {
    let listed = |old: &str, new: &str| {
        let package = Package::sound();
        package.publish(&package.text("list").replace(old, new));
        package
    };
    assert_only(listed("vectors=2", "vectors=3"), "manifest-ids");
    assert_only(listed("# digests", &format!("{OTHER_DIGEST} tea/MANIFEST.json")), "loose-provenance");
    assert_only(
        listed("tea/MANIFEST", "MANIFEST").with("/anchor/manifest", json!("MANIFEST.json")),
        "loose-provenance",
    );
}

#[test]
fn without_a_root_carried_output_is_still_compared() {
    assert_only(Package::sound().without_root(), "no-root self-chosen-key");
    let package = Package::sound().without_root().with("/aggregate/line", json!("verdict: superb"));
    assert_only(package, "no-root self-chosen-key unsound-observation");
}

#[test]
fn a_trusted_key_must_have_signed_the_list() {
    let unsigned = || Package::sound().with("/anchor/kind", json!("digest-list-line"));
    let (mut other_key, mut unverified) = (Package::sound(), Package::sound());
    (other_key.options.trusted_key, unverified.options.root) = (Some(OTHER_DIGEST.into()), None);
    for package in [unsigned(), other_key, unverified] {
        assert!(package.read().text().ends_with("verdict: fails the cautions [wrong-key], but no ground\n"));
        assert!(!package.read().passes());
    }
    let mut package = unsigned();
    package.options.trusted_key = None;
    assert_only(package, "unsigned-anchor");
}
