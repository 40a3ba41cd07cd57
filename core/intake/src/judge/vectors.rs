//! A corpus whose members are intake records, each with the grounds that a reader must raise.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::error::Result;
use crate::field::Shape::{Array, OneOf, Text};
use crate::field::{Field, SOME_TEXTS, quoted};
use crate::native::{Judgement, MemberResult, tally};
use crate::record::Record;
use crate::root::{Kind, Root};
use crate::{digest, grounds, json};

const MESSAGES: &str = "spec-vendored";

pub fn judge(manifest: &Field<'_>, corpus: &Root, out: &mut Judgement) -> Result<()> {
    let defined = tally(manifest.each("requirements").filter_map(|ground| ground.get("id").text()));
    let mut seen = BTreeSet::new();
    for entry in manifest.each("vectors") {
        let mut findings = entry_faults(&entry, manifest, &defined);
        let id = entry.get("id").text();
        if id.is_some_and(|id| !seen.insert(id)) {
            findings.push("an earlier member has the same id".to_owned());
        }
        judge_file(&entry, corpus, &mut findings)?;
        let kind = entry.get("kind").text().unwrap_or("none").to_owned();
        out.members.push(MemberResult { id: id.unwrap_or(&entry.at).to_owned(), kind, findings });
    }
    coverage(manifest, &defined, &mut out.findings);
    totals(manifest, corpus, &mut out.findings)?;
    sentences(manifest, &mut out.findings);
    if corpus.kind(MESSAGES)? == Kind::Missing {
        out.not_run.push(format!("the pins of the source messages, and each sentence's place in them: no {MESSAGES}/"));
        return Ok(());
    }
    messages(manifest, corpus, &mut out.findings)
}

fn entry_faults(entry: &Field<'_>, manifest: &Field<'_>, defined: &BTreeMap<&str, usize>) -> Vec<String> {
    let shapes = [
        ("id", Text),
        ("kind", OneOf(&["accept", "reject"])),
        ("requirements", SOME_TEXTS),
        ("expected.rejects", Array),
    ];
    let misfits = shapes.iter().filter_map(|(keys, shape)| shape.misfit(&entry.get(keys)));
    let mut faults: Vec<String> = misfits.map(|(at, reason)| format!("{at} {reason}")).collect();
    let (kind, family, cited) =
        (entry.get("kind"), entry.get("family"), entry.get("requirements").texts().unwrap_or_default());
    if family.string().and_then(|name| manifest.value["families"].get(name)).is_none() {
        faults.push(format!("its family is {family}, which the manifest does not define"));
    }
    for ground in cited.iter().filter(|ground| !defined.contains_key(*ground)) {
        faults.push(format!("it cites {}, which the manifest does not define", quoted(ground)));
    }
    if entry.get("expected.verdict").value != kind.value {
        faults.push(format!("its expected verdict is not its kind, {kind}"));
    }
    let rejects: Vec<_> = entry.each("expected.rejects").collect();
    match &rejects[..] {
        [ground] if kind.is("reject") && !cited.iter().any(|cited| ground.is(cited)) => {
            faults.push(format!("it expects {ground}, which it does not cite"));
        }
        _ if rejects.len() == usize::from(kind.is("reject")) => {}
        _ => faults.push(format!("it expects {} grounds, which does not fit the kind {kind}", rejects.len())),
    }
    faults
}

fn judge_file(entry: &Field<'_>, corpus: &Root, findings: &mut Vec<String>) -> Result<()> {
    let name = entry.get("file");
    let path = name.string().unwrap_or("");
    let file = match corpus.read(path)?.map(|bytes| json::parse(path, &bytes)).transpose()? {
        Some(Ok(file)) if file.is_object() => Ok(file),
        Some(Ok(_)) => Err("is not a JSON object".to_owned()),
        Some(Err(error)) => Err(format!("is not JSON: {error}")),
        None => Err(corpus.why_unresolved(path).to_owned()),
    };
    let Ok(file) = file.map_err(|fault| findings.push(format!("its file {name} {fault}"))) else { return Ok(()) };
    let keys = ["id", "kind", "family", "requirements", "expected", "root"].into_iter();
    findings
        .extend(keys.filter(|key| file[key] != entry.value[key]).map(|key| format!("its file has another `{key}`")));
    let id = member_id(&file);
    if !entry.get("id").is(&id) {
        findings.push(format!("its content gives the id {id}"));
    }
    let (folder, tree) = (Field::top(&file).get("root"), Field::top(&file).get("tree"));
    let root = corpus.below(folder.string().unwrap_or(""))?;
    match &root {
        None if !folder.value.is_null() => {
            findings.push(format!("its root is {folder}, which is no folder of the corpus"));
            return Ok(());
        }
        None if !tree.value.is_null() => findings.push("it pins a tree, but has no root".to_owned()),
        None => {}
        Some(root) => match root.listing(&[""])?.map(digest::of_listing) {
            Ok(found) if tree.is(&found) => {}
            Ok(found) => findings.push(format!("the files under {folder} hash to {found}, but their pin is {tree}")),
            Err(path) => findings.push(format!("{} under {folder} {}", quoted(&path), root.why_unresolved(&path))),
        },
    }
    let raised = grounds::raised(&Record::new(&file["record"]), root.as_ref())?.ids();
    let expected = entry.get("expected.rejects");
    if *expected.value != json!(raised) {
        let expected: Vec<_> = expected.elements().map(|ground| ground.to_string()).collect();
        findings.push(format!("the reader raises {raised:?}, not [{}]", expected.join(", ")));
    }
    Ok(())
}

/// From the member's content as compact JSON in ASCII, with sorted keys.
fn member_id(file: &Value) -> String {
    let keys = ["kind", "family", "requirements", "root", "tree", "record", "expected"];
    let mut content: Value = keys.into_iter().map(|key| (key, file[key].clone())).collect();
    content.sort_all_objects();
    let mut ascii = String::new();
    for unit in content.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    format!("v{}", &digest::of(ascii)[..16])
}

fn coverage(manifest: &Field<'_>, defined: &BTreeMap<&str, usize>, findings: &mut Vec<String>) {
    for (ground, _) in defined.iter().filter(|(_, times)| **times > 1) {
        findings.push(format!("{} is defined more than once", quoted(ground)));
    }
    for kind in ["accept", "reject"] {
        let members = manifest.each("vectors").filter(|entry| entry.get("kind").is(kind));
        let cited: BTreeSet<_> =
            members.flat_map(|entry| entry.each("requirements")).filter_map(|id| id.text()).collect();
        let uncited = defined.keys().filter(|ground| !cited.contains(*ground));
        findings.extend(uncited.map(|ground| format!("no {kind} member cites {}", quoted(ground))));
    }
    let used: BTreeSet<_> = manifest.each("vectors").filter_map(|entry| entry.get("family").string()).collect();
    let families = manifest.value["families"].as_object().into_iter().flat_map(|families| families.keys());
    let unused = families.filter(|family| !used.contains(family.as_str()));
    findings.extend(unused.map(|family| format!("no member is of the family {}", quoted(family))));
}

fn totals(manifest: &Field<'_>, corpus: &Root, findings: &mut Vec<String>) -> Result<()> {
    let count = |kind| manifest.each("vectors").filter(|entry| entry.get("kind").is(kind)).count();
    let counts = json!({"accept": count("accept"), "reject": count("reject")});
    if manifest.value["counts"] != counts {
        findings.push(format!("`counts` is not {counts}, which the members give"));
    }
    let named = |key: &'static str| manifest.each("vectors").filter_map(move |entry| entry.get(key).text());
    let paths: Vec<&str> = named("file").chain(named("root").collect::<BTreeSet<_>>()).collect();
    let stated = manifest.get("corpusDigest");
    match corpus.listing(&paths)?.map(digest::of_listing) {
        Ok(found) if stated.is(&found) => {}
        Ok(found) => findings.push(format!("`corpusDigest` is {stated}, but the files give {found}")),
        Err(path) => {
            findings.push(format!("`corpusDigest` cannot be had: {} {}", quoted(&path), corpus.why_unresolved(&path)));
        }
    }
    Ok(())
}

fn sentences(manifest: &Field<'_>, findings: &mut Vec<String>) {
    for ground in manifest.each("requirements") {
        let is_pinned = |sentence: &str| sentence.is_ascii() && ground.get("sentenceDigest").is(&digest::of(sentence));
        if !ground.get("sentence").text().is_some_and(is_pinned) {
            findings.push(format!("the sentence of {} is not ASCII with the pinned digest", ground.get("id")));
        }
    }
}

fn messages(manifest: &Field<'_>, corpus: &Root, findings: &mut Vec<String>) -> Result<()> {
    for (name, pin) in manifest.value["specVendored"].as_object().into_iter().flatten() {
        let mismatch = grounds::pins::mismatch(&Field::top(pin), corpus)?;
        findings.extend(mismatch.map(|reason| format!("the message {}: {reason}", quoted(name))));
    }
    for ground in manifest.each("requirements") {
        let (source, line) = (ground.get("vendored"), ground.get("line"));
        let message = corpus.read(source.string().unwrap_or(""))?.unwrap_or_default();
        let mut starts = memchr::memmem::find_iter(&message, ground.get("sentence").string().unwrap_or(""));
        let only_start = starts.next().filter(|_| starts.next().is_none());
        if !only_start.is_some_and(|start| line.is_count(memchr::memchr_iter(b'\n', &message[..start]).count() + 1)) {
            findings
                .push(format!("the sentence of {} is not in {source} just once, from line {line}", ground.get("id")));
        }
    }
    Ok(())
}

#[test]
fn a_members_id_is_taken_over_escaped_and_sorted_json() {
    let file = json!({"kind": "é\n\u{7f}🫖", "record": {"b": 1, "a": []}, "cites": "not part of it"});
    let content = r#"{"expected":null,"family":null,"kind":"\u00e9\n\u007f\ud83e\uded6","record":{"a":[],"b":1},"requirements":null,"root":null,"tree":null}"#;
    assert_eq!(member_id(&file), format!("v{}", &digest::of(content)[..16]));
}
