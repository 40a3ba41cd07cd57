//! Fills in a record. Results come from what the checker printed, and never from what the manifest expects.

use serde_json::{Value, json};

use super::scratch::Files;
use super::{CASES, DEPENDENCIES, KEY, LIST, Measured, Publication, SIGNATURE, SUMMARY};
use crate::grounds::anchor::SIGNED;
use crate::grounds::scope::NEVER_CLAIMED;
use crate::judge::Corpus;
use crate::native::MemberResult;
use crate::record::{FORMAT, Record};
use crate::root::join;
use crate::{digest, native};

pub fn record(
    own: &Publication<'_>,
    files: &Files,
    corpus: &Corpus,
    measured: &Measured,
    artifacts: Vec<Value>,
) -> Value {
    let Measured { first, replay, judgement, aggregate, .. } = measured;
    let ids = corpus.ids();
    let members = corpus.entries.iter().map(|entry| {
        json!({"id": entry.member.id, "files": [{"path": join(own.corpus, &entry.file), "sha256": entry.file_digest}]})
    });
    let checks = judgement.members.iter().map(|MemberResult { id, kind, findings }| {
        json!({"check": id, "state": state(findings.is_empty()), "native": {"verdict": kind, "reasons": findings}})
    });
    let runs = [("run-1", first), ("run-2", replay)]
        .map(|(name, run)| json!({"process": name, "sha256": digest::of(&run.stdout)}));
    let location = json!({"dir": "", "suffix": own.suite.suffix, "recursive": false});
    let mut record = json!({
        "format": FORMAT,
        "suite": own.suite.name,
        "members": members.collect::<Value>(),
        "pin-serialization": "bytes",
        "canonicalization": {"encoding": "jcs-sha256"},
        "manifest": {"closed": true, "path": own.manifest(), "sha256": files.digest(&own.manifest()), "ids": ids},
        "boundary": {"root": own.corpus, "complete": true, "member-locations": [location]},
        "artifacts": artifacts,
        "selector": {"language": "id-glob", "expression": "*", "require": "at-least-one", "selected": ids, "matched": ids.len()},
        "checks": checks.collect::<Value>(),
        "aggregate": aggregate,
        "exit-code": first.exit_code,
        "exit-rule": "zero-iff-every-check-passes",
        "state": state(judgement.holds()),
        "refusal-verdicts": own.suite.refusing_kinds,
        "refusals": refusals(own, corpus, measured),
        "native": {"format": native::FORMAT, "cases": "cases", "summary": "summary", "process-status": {"exit-code": first.exit_code}},
        "observations": observations(own, files, measured),
        "anchor": anchor(own, files, corpus),
        "checker": checker(own, files),
        "byte-identity": {"pins": ids.len(), "serialization": "bytes"},
        "replay-stability": {"state": "stable", "ordering": "emission-order", "runs": runs},
        "exposure": "visible",
        "scope": scope(own, files, measured),
    });
    for none in ["faults", "relaxed-controls", "non-author-runs", "specification-readers"] {
        record[none] = json!([]);
    }
    record["corpus-digest"] =
        json!({"serialization": digest::LISTING, "sha256": Record::new(&record).listing_digest()});
    record
}

fn state(passes: bool) -> &'static str {
    if passes { "pass" } else { "fail" }
}

fn pin(files: &Files, path: &str) -> Value {
    json!({"path": path, "sha256": files.digest(path), "serialization": "bytes"})
}

fn refusals(own: &Publication<'_>, corpus: &Corpus, measured: &Measured) -> Value {
    let results = measured.judgement.members.iter().zip(&corpus.entries);
    let refused =
        results.filter(|(result, _)| !result.findings.is_empty() || own.suite.refusing_kinds.contains(&&*result.kind));
    let entries = refused.map(|(MemberResult { id, .. }, entry)| {
        let rule = format!("the checker must give {}", entry.member.expected);
        json!({"check": id, "rule": rule, "inputs": [format!("member:{id}"), format!("check:{id}")]})
    });
    entries.collect()
}

fn observations(own: &Publication<'_>, files: &Files, measured: &Measured) -> Value {
    json!([
        {"id": "cases", "carry": "referenced", "reference": pin(files, &own.out(CASES))},
        {"id": "summary", "carry": "referenced", "reference": pin(files, &own.out(SUMMARY))},
        {"id": "stderr", "carry": "carried", "carried": String::from_utf8_lossy(&measured.first.stderr)},
    ])
}

fn anchor(own: &Publication<'_>, files: &Files, corpus: &Corpus) -> Value {
    let mut anchor = json!({
        "kind": "digest-list-line",
        "reference": {"uri": own.out(LIST), "path": own.out(LIST)},
        "manifest": own.manifest(),
        "sha256": corpus.digest(),
        "serialization": "corpus-routine",
        "routine": digest::CORPUS_ROUTINE,
        "routine-file": own.routine_file,
        "verdicts": {"availability-failure": "inconclusive", "integrity-failure": "fail"},
    });
    // The key is among the files only if its signature verifies.
    if let Some(key) = files.digest(&own.out(KEY)) {
        anchor["kind"] = json!(SIGNED);
        anchor["signature"] = json!({
            "path": own.out(SIGNATURE), "key": own.out(KEY), "key-sha256": key, "scheme": "ed25519", "serialization": "bytes",
        });
    }
    anchor
}

fn checker(own: &Publication<'_>, files: &Files) -> Value {
    let sources = own.sources.iter().flat_map(|source| files.at(source));
    let listing = digest::of_listing(sources.map(|(path, bytes)| (path.clone(), digest::of(bytes))));
    let run = |format| format!("porchlight {}", own.arguments(format).join(" "));
    json!({
        "name": "porchlight",
        "revision": {"kind": "source-listing", "paths": own.sources, "sha256": listing, "serialization": digest::LISTING},
        "commands": [own.build_command, run("json"), run("text")],
        "runtime": {"name": "rustc", "version": own.rust_version},
        "dependencies": [pin(files, &own.out(DEPENDENCIES))],
        "helpers": [],
        "relationship": "same-implementation",
        "shared-verification-code": own.sources,
    })
}

fn scope(own: &Publication<'_>, files: &Files, measured: &Measured) -> Value {
    let results = &measured.judgement.members;
    let passed = results.iter().filter(|result| result.findings.is_empty()).count();
    let establishes = [
        format!(
            "the checker gave {passed} of the {} pinned members the result that the manifest declares",
            results.len()
        ),
        "a second process, in another copy of the files, printed the same bytes".to_owned(),
    ];
    let unsigned =
        files.digest(&own.out(KEY)).is_none().then_some("criterion 7 is unmet in part: the digest list is unsigned");
    let always = [
        "criterion 7 is unmet in part: the digest list lies beside this record, and has no address of its own",
        "no fault was injected and no check was relaxed for this run",
        "nobody but the authors ran the corpus, and no checker written from a specification has",
        "that the program was built from the listed sources rests on the build command",
    ];
    let leaves_open: Vec<&str> = unsigned.into_iter().chain(always).chain(own.leaves_open.iter().copied()).collect();
    json!({"establishes": establishes, "leaves-open": leaves_open, "does-not-claim": NEVER_CLAIMED})
}
