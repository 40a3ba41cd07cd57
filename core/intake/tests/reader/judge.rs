//! Judging a corpus of intake records.

use porchlight_intake::{Judgement, Options, Reading, Suite};
use serde_json::{Value, json};

use crate::package::{Package, listing, sha256};

const OTHER_SUITE: Suite = Suite { name: "other", suffix: "", refusing_kinds: &[], read: |_, _| Ok(Vec::new()) };

/// Beside the package's root: one member that is admitted under that root, and one that is refused without.
fn corpus() -> (Package, Value) {
    let package = Package::sound();
    let names = [
        "key.pub",
        "list",
        "list.sig",
        "out/cases",
        "out/log",
        "src/main",
        "tools/helper",
        "tools/lock",
        "tea/MANIFEST.json",
        "tea/README.md",
        "tea/cases/a.json",
        "tea/cases/b.json",
    ];
    let under = |prefix: &str| Vec::from(names.map(|name| (format!("{prefix}{name}"), sha256(package.text(name)))));
    let (mut files, mut vectors, mut refused) = (under("root/"), Vec::new(), package.record.clone());
    refused["exposure"] = Value::Null;
    for (kind, record, root, tree, rejects) in [
        ("accept", &package.record, Some("root"), Some(listing(under(""))), json!([])),
        ("reject", &refused, None, None, json!(["W3C-I-038"])),
    ] {
        let mut member = json!({
            "kind": kind, "family": "tea", "requirements": ["W3C-I-038"], "root": root, "tree": tree, "record": record,
            "expected": {"verdict": kind, "rejects": rejects},
        });
        member.sort_all_objects();
        member["id"] = json!(format!("v{}", &sha256(member.to_string())[..16]));
        let file = format!("vectors/{kind}.json");
        package.write(&format!("../{file}"), member.to_string());
        files.push((file.clone(), sha256(member.to_string())));
        member["file"] = json!(file);
        vectors.push(member);
    }
    let manifest = json!({
        "suite": "tea", "vectors": vectors, "families": {"tea": ""}, "counts": {"accept": 1, "reject": 1},
        "corpusDigest": listing(files),
        "requirements": [{"id": "W3C-I-038", "sentence": "Say so", "sentenceDigest": sha256("Say so"), "vendored": "spec-vendored/a", "line": 2}],
        "specVendored": {"a": {"path": "spec-vendored/a", "sha256": sha256("Dear all,\nSay so.")}},
    });
    (package, manifest)
}

fn judged(package: &Package, manifest: &Value) -> Judgement {
    package.write("../MANIFEST.json", manifest.to_string());
    Judgement::of(package.folder.path(), &OTHER_SUITE).unwrap()
}

#[test]
fn the_source_messages_are_checked_only_where_they_are() {
    let (package, manifest) = corpus();
    let judgement = judged(&package, &manifest);
    assert!(judgement.holds() && judgement.text().contains("  reject: 1\nnot run: "), "{}", judgement.text());
    package.write("../spec-vendored/a", "Dear all,\nSay so.");
    let judgement = judged(&package, &manifest);
    assert!(judgement.holds() && !judgement.text().contains("not run"), "{}", judgement.text());
    for message in ["Say so.", "Dear all,\nSay so. Say so."] {
        package.write("../spec-vendored/a", message);
        assert!(judged(&package, &manifest).text().ends_with("0 member(s) and 2 corpus-level claim(s) do not hold\n"));
    }
}

#[test]
fn each_false_claim_of_the_manifest_is_a_finding() {
    let (package, sound) = corpus();
    #[rustfmt::skip]
    let cases = [
        ("/vectors/1/id",                  sound["vectors"][0]["id"].clone(), "the same id"),
        ("/vectors/0/id",                  json!("x\nverdict: fine"),         "FAIL x\\nverdict: fine: its content gives the id"),
        ("/vectors/0/kind",                json!("maybe"),                    "no accept member cites"),
        ("/vectors/0/family",              json!("coffee"),                   "which the manifest does not define"),
        ("/vectors/0/requirements",        json!([]),                         "an array that is not empty"),
        ("/vectors/0/expected/verdict",    json!("reject"),                   "is not its kind"),
        ("/vectors/0/expected/rejects",    json!(["W3C-I-038"]),              "does not fit the kind"),
        ("/vectors/1/expected/rejects/0",  json!("W3C-I-001"),                "the reader raises [\"W3C-I-038\"], not [\"W3C-I-001\"]"),
        ("/vectors/1/file",                json!("../record.json"),           "stays under the root"),
        ("/vectors/1/root",                json!("root"),                     "another `root`"),
        ("/vectors",                       json!([]),                         "it has no members"),
        ("/families",                      json!({"tea": "", "idle": ""}),    "no member is of the family \"idle\""),
        ("/counts/accept",                 json!(2),                          "`counts` is not"),
        ("/requirements/0/sentence",       json!("Say no"),                   "with the pinned digest"),
        ("/requirements",                  json!([{"id": "a"}, {"id": "a"}]), "defined more than once"),
    ];
    for (pointer, value, finding) in cases {
        let mut manifest = sound.clone();
        *manifest.pointer_mut(pointer).unwrap() = value;
        let judgement = judged(&package, &manifest);
        assert!(!judgement.holds() && judgement.text().contains(finding), "{pointer}: {}", judgement.text());
    }
    package.write(".stray", "");
    assert!(judged(&package, &sound).text().ends_with("1 member(s) and 1 corpus-level claim(s) do not hold\n"));
}

#[test]
fn a_member_is_read_under_its_own_root() {
    let (package, _) = corpus();
    let (member, mut options) = (package.folder.path().join("vectors/accept.json"), Options::default());
    assert!(Reading::of(&member, &options).unwrap().text().contains("add --member"));
    options.is_member = true;
    assert!(Reading::of(&member, &options).unwrap().text().ends_with("verdict: admitted\n"));
    package.write("../vectors/accept.json", json!({"root": "../root"}).to_string());
    assert!(Reading::of(&member, &options).unwrap_err().to_string().contains("no folder under"));
}
