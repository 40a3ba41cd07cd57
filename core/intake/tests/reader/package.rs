//! A small signed package with a record that draws no ground and no caution.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use porchlight_intake::{Options, Reading};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const OTHER_DIGEST: &str = "0000000000000000000000000000000000000000000000000000000000000000";
pub const PRINTED: &str = r#"{"members":[{"id":"a","kind":"accept"},{"id":"b:1","kind":"reject"}]}"#;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Of paths with their digests.
pub fn listing(mut files: Vec<(String, String)>) -> String {
    files.sort();
    sha256(files.iter().map(|(path, digest)| format!("{digest}  {path}\n")).collect::<String>())
}

pub fn key_file(key: &[u8]) -> String {
    let der = [&hex::decode("302a300506032b6570032100").unwrap()[..], key].concat();
    format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", BASE64_STANDARD.encode(der))
}

pub struct Package {
    pub folder: tempfile::TempDir,
    pub record: Value,
    pub options: Options,
}

impl Package {
    pub fn sound() -> Self {
        let mut own = Self { folder: tempfile::tempdir().unwrap(), record: Value::Null, options: Options::default() };
        own.options.root = Some(own.path(""));
        let (a, b) = (own.write("tea/cases/a.json", "1"), own.write("tea/cases/b.json", "2"));
        let anchored = listing(vec![("cases/a.json".into(), sha256("1")), ("cases/b.json".into(), sha256("2"))]);
        let manifest = json!({"corpusDigest": anchored, "vectors": [{"id": "a"}, {"id": "b:1"}]});
        let mut manifest = own.write("tea/MANIFEST.json", manifest.to_string());
        (manifest["closed"], manifest["ids"]) = (json!(true), json!(["a", "b:1"]));
        let result = json!({"sha256": sha256(PRINTED), "exit-code": 0});
        let mut readme = own.write("tea/README.md", "Tea");
        readme["consumed"] = json!("unconsumed");
        readme["evidence"] =
            json!({"test": "swap-and-re-pin", "baseline": result, "swapped": result, "refused-by": ["W3C-I-002"]});
        let mut helper = own.write("tools/helper", "help");
        helper["uri"] = json!("https://tools.example/helper");
        own.write("src/main", "main");
        let key = own.write("key.pub", key_file(Self::signer().public_key().as_ref()))["sha256"].clone();
        own.options.trusted_key = key.as_str().map(str::to_owned);
        own.publish(&format!("# digests\n{anchored}  tea/MANIFEST.json  tea  vectors=2  no-suiteRevision\n"));
        let check = |id, kind| json!({"check": id, "state": "pass", "native": {"verdict": kind, "reasons": []}});
        let anchor = json!({
            "kind": "signed-digest-list", "reference": {"uri": "https://tea.example/list", "path": "list"},
            "manifest": "tea/MANIFEST.json", "sha256": anchored, "serialization": "corpus-routine",
            "routine": "a listing", "routine-file": "src/main",
            "verdicts": {"availability-failure": "void", "integrity-failure": "fail"},
            "signature": {"path": "list.sig", "key": "key.pub", "key-sha256": key, "scheme": "ed25519", "serialization": "bytes"},
        });
        let sources = listing(vec![("src/main".into(), sha256("main"))]);
        let checker = json!({
            "revision": {"kind": "source-listing", "paths": ["src"], "sha256": sources, "serialization": "sha256-listing-v1"},
            "commands": ["taste"], "runtime": {"name": "kettle", "version": "1"},
            "dependencies": [own.write("tools/lock", "lock")], "helpers": [helper],
            "relationship": "same-implementation", "shared-verification-code": ["src"],
        });
        let observations = json!([
            {"id": "cases", "carry": "referenced", "reference": own.write("out/cases", PRINTED)},
            {"id": "summary", "carry": "carried", "carried": "members: 2\n  accept: 1\n  reject: 1\nverdict: fine\n"},
            {"id": "log", "carry": "referenced", "reference": own.write("out/log", "")},
        ]);
        let control = json!({
            "relaxed-check": "taste", "native-claim": "changed", "isolation-claim": "isolates",
            "baseline": {"state": "fail", "grounds": ["sour"]}, "relaxed": {"state": "pass", "grounds": []},
        });
        let runs = ["one", "two"].map(|process| json!({"process": process, "sha256": sha256(PRINTED)}));
        let never = [
            "whole-attack-surface",
            "implementation-ranking",
            "threats-outside-corpus",
            "action-occurred-or-authority",
        ];
        let location = json!({"dir": "cases", "suffix": ".json", "recursive": false});
        let members = json!([{"id": "a", "files": [a]}, {"id": "b:1", "files": [b]}]);
        own.record = json!({
            "format": "public-agent-conformance/intake-record/v2",
            "members": members, "manifest": manifest, "artifacts": [readme], "anchor": anchor, "checker": checker,
            "pin-serialization": "bytes", "canonicalization": {"encoding": "jcs-sha256"},
            "boundary": {"root": "tea", "complete": true, "member-locations": [location]},
            "selector": {"language": "id-glob", "expression": "*", "require": "at-least-one", "selected": ["b:1", "a"], "matched": 2},
            "checks": [check("a", "accept"), check("b:1", "reject")],
            "aggregate": {"line": "verdict: fine", "total": 2, "counts": {"accept": 1, "reject": 1}},
            "exit-code": 0, "exit-rule": "zero-iff-every-check-passes", "state": "pass",
            "refusal-verdicts": ["reject"],
            "refusals": [{"check": "b:1"}, {"check": "b:1", "rule": "sour", "inputs": ["member:b:1", "check:a", "aggregate"]}],
            "native": {"format": "corpus-result-json-v1", "cases": "cases", "summary": "summary", "process-status": {"exit-code": 0}},
            "observations": observations, "specification-readers": [], "non-author-runs": [], "byte-identity": {"pins": 2},
            "replay-stability": {"state": "stable", "ordering": "sorted", "runs": runs}, "exposure": "hidden",
            "faults": [{"id": "salt", "injected": "salt", "result": {"state": "fail"}}], "relaxed-controls": [control],
            "scope": {"establishes": ["tea"], "leaves-open": ["coffee"], "does-not-claim": never},
        });
        own.repin();
        own
    }

    fn signer() -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap()
    }

    pub fn publish(&self, list: &str) {
        self.write("list", list);
        self.write("list.sig", BASE64_STANDARD.encode(Self::signer().sign(list.as_bytes())));
    }

    /// Brings the record's corpus digest in line with its pins.
    pub fn repin(&mut self) {
        let members = self.record["members"].as_array().unwrap().iter().map(|member| &member["files"][0]);
        let pins = members.chain(self.record["artifacts"].as_array().unwrap()).chain([&self.record["manifest"]]);
        let files =
            pins.map(|pin| ["path", "sha256"].map(|key| pin[key].as_str().unwrap().to_owned()).into()).collect();
        self.record["corpus-digest"] = json!({"serialization": "sha256-listing-v1", "sha256": listing(files)});
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("root").join(name)
    }

    /// The file's pin.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Value {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), &bytes).unwrap();
        json!({"path": name, "sha256": sha256(bytes), "serialization": "bytes"})
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        *self.record.pointer_mut(pointer).unwrap_or_else(|| panic!("there is no {pointer}")) = value;
        self
    }

    pub fn without_root(mut self) -> Self {
        (self.options.root, self.options.trusted_key) = (None, None);
        self
    }

    pub fn read_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<Reading, String> {
        let file = self.folder.path().join("record.json");
        fs::write(&file, bytes).unwrap();
        Reading::of(&file, &self.options).map_err(|error| error.to_string())
    }

    pub fn read(&self) -> Reading {
        self.read_bytes(self.record.to_string()).unwrap()
    }

    pub fn grounds(&self) -> Vec<u8> {
        grounds_of(&self.read())
    }

    pub fn cautions(&self) -> String {
        ids(&self.read(), "cautions").join(" ")
    }
}

fn ids(reading: &Reading, list: &str) -> Vec<String> {
    let reading: Value = serde_json::from_str(&reading.json()).unwrap();
    reading[list].as_array().unwrap().iter().map(|raised| raised["id"].as_str().unwrap().to_owned()).collect()
}

pub fn grounds_of(reading: &Reading) -> Vec<u8> {
    ids(reading, "grounds").iter().map(|id| id["W3C-I-".len()..].parse().unwrap()).collect()
}

/// A file of the outside test data, which lies beside the repository.
pub fn shared(path: &str) -> PathBuf {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    std::env::var_os("PORCHLIGHT_TEST_DATA").map_or(beside, PathBuf::from).join(path)
}
