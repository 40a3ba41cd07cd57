//! Criterion 6: what was observed is carried or pinned, and each other file of the package says whether it counted.

use std::collections::BTreeSet;

use crate::field::Field;
use crate::field::Shape::{Array, Digest, Integer, NonEmptyArray, OneOf, SafePath, Text};
use crate::ground::{self, Refusals};
use crate::record::Record;

pub fn observations(record: &Record<'_>, out: &mut Refusals) {
    out.require(20, record, &[("observations", Array)]);
    let mut seen = BTreeSet::new();
    for observation in record.each("observations") {
        if !out.require(20, &observation, &[("id", Text), ("carry", OneOf(&["carried", "referenced", "absent"]))]) {
            continue;
        }
        let (id, carry) = (observation.get("id"), observation.get("carry"));
        if !seen.insert(id.text()) {
            out.raise(20, &id.at, format!("is {id}, like that of an earlier observation"));
        } else if carry.is("referenced") {
            out.require(20, &observation, &[("reference.path", SafePath), ("reference.sha256", Digest)]);
        } else if carry.is("carried") && observation.value.get("carried").is_none() {
            out.raise(21, &observation.at, "is said to be carried, but has no key `carried`");
        }
    }
}

pub fn consumed_states(record: &Record<'_>, out: &mut Refusals) {
    let shapes = [
        ("path", SafePath),
        ("sha256", Digest),
        ("consumed", OneOf(&["consumed", "unconsumed"])),
        ("evidence.test", OneOf(&["swap-and-re-pin"])),
        ("evidence.baseline.sha256", Digest),
        ("evidence.baseline.exit-code", Integer),
        ("evidence.swapped.sha256", Digest),
        ("evidence.swapped.exit-code", Integer),
    ];
    out.require(46, record, &[("artifacts", Array)]);
    let mut taken = record.member_paths();
    taken.extend(record.get("manifest.path").string());
    for artifact in record.each("artifacts") {
        if !out.require(46, &artifact, &shapes) {
            continue;
        }
        let path = artifact.get("path");
        if path.string().is_some_and(|path| taken.insert(path)) {
            held_to_evidence(&artifact, out);
        } else {
            out.raise(46, &path.at, format!("{path} is already a member's file, the manifest or an artifact"));
        }
    }
}

fn held_to_evidence(artifact: &Field<'_>, out: &mut Refusals) {
    let (consumed, evidence) = (artifact.get("consumed"), artifact.get("evidence"));
    let differs = |key: &str| evidence.get("baseline").get(key).value != evidence.get("swapped").get(key).value;
    let has_changed = differs("sha256") || differs("exit-code");
    if consumed.is("consumed") != has_changed {
        let effect = if has_changed { "changed the result" } else { "left the result as it was" };
        out.raise(47, &consumed.at, format!("is {consumed}, but swapping the file {effect}"));
    } else if !has_changed && out.require(48, &evidence, &[("refused-by", NonEmptyArray)]) {
        for name in evidence.each("refused-by").filter(|name| name.string().and_then(ground::named).is_none()) {
            out.raise(48, &name.at, format!("is {name}, and must be one of W3C-I-001 to W3C-I-048"));
        }
    }
}
