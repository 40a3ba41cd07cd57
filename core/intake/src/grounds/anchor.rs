//! Criterion 7: a list outside the record binds the corpus to its digest.

use crate::error::Result;
use crate::field::Shape::{self, Digest, OneOf, SafePath, Text};
use crate::field::{Field, fits, quoted};
use crate::ground::Refusals;
use crate::record::Record;
use crate::root::Root;
use crate::{digest, digest_list, json};
use serde_json::Value;

pub const SIGNED: &str = "signed-digest-list";

const SIGNATURE: &[(&str, Shape)] =
    &[("path", SafePath), ("key", SafePath), ("key-sha256", Digest), ("scheme", OneOf(&["ed25519"]))];

pub fn declared(record: &Record<'_>, out: &mut Refusals) {
    const FAILING: Shape = OneOf(&["fail", "inconclusive", "not-exercised", "void"]);
    let shapes = [
        ("kind", OneOf(&["digest-list-line", SIGNED])),
        ("reference.uri", Text),
        ("reference.path", SafePath),
        ("manifest", SafePath),
        ("sha256", Digest),
        ("verdicts.availability-failure", FAILING),
        ("verdicts.integrity-failure", FAILING),
    ];
    let anchor = record.get("anchor");
    out.require(22, &anchor, &shapes);
    let (name, manifest) = (anchor.get("manifest"), record.get("manifest.path"));
    if let Some(tail) = name.safe_path() {
        let head = manifest.string().and_then(|path| path.strip_suffix(tail));
        if !head.is_some_and(|head| head.is_empty() || head.ends_with('/')) {
            out.raise(22, &name.at, format!("is {name}, and must be whole segments at the end of {manifest}"));
        }
    }
    if anchor.get("kind").is(SIGNED) {
        out.require(22, &anchor.get("signature"), SIGNATURE);
    }
}

pub fn verified(record: &Record<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    let anchor = record.get("anchor");
    let (place, name, anchored) = (anchor.get("reference.path"), anchor.get("manifest"), anchor.get("sha256"));
    let Some(list) = available(&place, root, out)? else { return Ok(()) };
    let binds =
        |(name, digest): (&str, &str)| digest_list::lines_for(&list, name).any(|line| line.digest == digest.as_bytes());
    if !name.string().zip(anchored.string()).is_some_and(binds) {
        broken(out, &anchored, &format!("no line of {place} binds {anchored} to {name}"));
        return Ok(());
    }
    match manifest(record, root)? {
        Ok(manifest) if &manifest["corpusDigest"] == anchored.value => {}
        Ok(manifest) => {
            let stated = Field::top(&manifest).get("corpusDigest");
            broken(out, &anchored, &format!("the manifest's corpusDigest is {stated}, not {anchored}"));
        }
        Err(reason) => broken(out, &record.get("manifest.path"), &reason),
    }
    let signature = anchor.get("signature");
    if anchor.get("kind").is(SIGNED) && fits(&signature, SIGNATURE) {
        signed(&list, &signature, root, out)?;
    }
    Ok(())
}

/// The manifest's file as JSON, or why it is not to be had.
pub fn manifest(record: &Record<'_>, root: &Root) -> Result<std::result::Result<Value, String>> {
    let path = record.get("manifest.path").string().unwrap_or("");
    Ok(match root.read(path)? {
        Some(bytes) => json::parse(path, &bytes)?.map_err(|error| format!("{} is not JSON: {error}", quoted(path))),
        None => Err(format!("{} {}", quoted(path), root.why_unresolved(path))),
    })
}

fn signed(list: &[u8], signature: &Field<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    let files = (available(&signature.get("path"), root, out)?, available(&signature.get("key"), root, out)?);
    let (Some(signature_file), Some(key_file)) = files else { return Ok(()) };
    let (pinned, found) = (signature.get("key-sha256"), digest::of(&key_file));
    if !pinned.is(&found) {
        broken(out, &pinned, &format!("the key file hashes to {found}, but its pin is {pinned}"));
    } else if let Err(reason) = digest_list::verify(list, &key_file, &signature_file) {
        broken(out, signature, reason);
    }
    Ok(())
}

/// An unsafe path has raised its ground already.
fn available(place: &Field<'_>, root: &Root, out: &mut Refusals) -> Result<Option<Vec<u8>>> {
    let Some(path) = place.safe_path() else { return Ok(None) };
    let bytes = root.read(path)?;
    if bytes.is_none() {
        out.raise(23, &place.at, format!("availability-failure: {place} {}", root.why_unresolved(path)));
    }
    Ok(bytes)
}

fn broken(out: &mut Refusals, field: &Field<'_>, reason: &str) {
    out.raise(24, &field.at, format!("integrity-failure: {reason}"));
}
