//! Criterion 9: each digest says which bytes it was taken over.

use super::anchor::SIGNED;
use crate::digest::LISTING;
use crate::error::Result;
use crate::field::Shape::{self, OneOf, Optional, SafePath, Text};
use crate::ground::Refusals;
use crate::record::Record;
use crate::root::{Kind, Root};

const OF_BYTES: Shape = OneOf(&["bytes"]);
const OF_LISTING: Shape = OneOf(&[LISTING]);

pub fn declared(record: &Record<'_>, out: &mut Refusals) {
    out.require(32, record, &[("canonicalization.encoding", OneOf(&["jcs-sha256"]))]);
    out.require(33, record, &[("pin-serialization", OF_BYTES), ("corpus-digest.serialization", OF_LISTING)]);
    let anchor = record.get("anchor");
    if anchor.value.is_object() {
        let shapes =
            [("serialization", OneOf(&["corpus-routine"])), ("routine", Text), ("routine-file", Optional(&SafePath))];
        out.require(33, &anchor, &shapes);
    }
    if record.get("checker.revision.kind").is("source-listing") {
        out.require(33, record, &[("checker.revision.serialization", OF_LISTING)]);
    }
    let signature = anchor.get("kind").is(SIGNED).then(|| anchor.get("signature"));
    let referenced = record.each("observations").filter(|observation| observation.get("carry").is("referenced"));
    let objects = referenced.map(|observation| observation.get("reference")).chain(signature);
    let pins = ["artifacts", "checker.dependencies", "checker.helpers"].into_iter().flat_map(|list| record.each(list));
    for pin in pins.chain(objects.filter(|pin| pin.value.is_object())) {
        out.require(33, &pin, &[("serialization", OF_BYTES)]);
    }
}

pub fn routine_present(record: &Record<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    let file = record.get("anchor.routine-file");
    if let Some(path) = file.safe_path()
        && root.kind(path)? != Kind::File
    {
        out.raise(33, &file.at, format!("{file} {}", root.why_unresolved(path)));
    }
    Ok(())
}
