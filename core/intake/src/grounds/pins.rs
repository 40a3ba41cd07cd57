//! Criteria 1 and 2: every byte of the corpus is pinned, and no member lies beside the pinned ones.

use std::collections::BTreeSet;

use crate::digest::LISTING;
use crate::error::Result;
use crate::field::Shape::{AnyString, Boolean, Digest, NonEmptyArray, SafePath, Text};
use crate::field::{Field, quoted};
use crate::ground::Refusals;
use crate::record::Record;
use crate::root::{Kind, Root, join, within};

pub fn members_pinned(record: &Record<'_>, out: &mut Refusals) {
    out.require_each(1, record, "members", &[("id", Text), ("files", NonEmptyArray)]);
    for file in record.each("members").flat_map(|member| member.each("files")) {
        out.require(1, &file, &[("path", Text), ("sha256", Digest)]);
    }
    let members: BTreeSet<_> = record.member_ids.iter().collect();
    for id in record.manifest_ids.iter().flatten().filter(|id| !members.contains(id)) {
        out.raise(1, "members", format!("lacks {}, which the manifest lists", quoted(id)));
    }
}

pub fn corpus_digest(record: &Record<'_>, out: &mut Refusals) {
    let shapes = [("manifest.path", Text), ("manifest.sha256", Digest), ("corpus-digest.sha256", Digest)];
    if out.require(2, record, &shapes) && record.get("corpus-digest.serialization").is(LISTING) {
        let (stated, listed) = (record.get("corpus-digest.sha256"), record.listing_digest());
        if !stated.is(&listed) {
            out.raise(2, &stated.at, format!("is {stated}, but the record's pins give {listed}"));
        }
    }
}

/// A place where members lie.
pub struct Location<'a> {
    pub at: String,
    pub folder: String,
    suffix: &'a str,
    is_recursive: bool,
}

impl Location<'_> {
    pub fn covers(&self, path: &str) -> bool {
        within(&self.folder, path).is_some_and(|rest| self.is_recursive || !rest.contains('/'))
            && path.ends_with(self.suffix)
    }
}

pub fn boundary_declared(record: &Record<'_>, out: &mut Refusals) {
    let boundary = record.get("boundary");
    out.require(9, &boundary, &[("root", SafePath), ("complete", Boolean), ("member-locations", NonEmptyArray)]);
    for location in boundary.each("member-locations") {
        if !location.get("dir").is("") {
            out.require(9, &location, &[("dir", SafePath)]);
        }
        out.require(9, &location, &[("suffix", AnyString), ("recursive", Boolean)]);
    }
}

/// None unless the whole boundary is well declared.
pub fn locations<'a>(record: &Record<'a>) -> Vec<Location<'a>> {
    let mut faults = Refusals::default();
    boundary_declared(record, &mut faults);
    let package = record.get("boundary.root").string().filter(|_| faults.0.is_empty());
    let locations = record.each("boundary.member-locations").filter_map(|location| {
        Some(Location {
            folder: join(package?, location.get("dir").string()?),
            suffix: location.get("suffix").string()?,
            is_recursive: location.get("recursive").value.as_bool()?,
            at: location.at,
        })
    });
    locations.collect()
}

pub fn files_match(record: &Record<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    let others = record.artifact_pins.iter().chain(&record.manifest_pin).map(|pin| (2, pin));
    for (ground, pin) in record.member_pins.iter().map(|pin| (3, pin)).chain(others) {
        if let Some(reason) = mismatch(&pin.field, root)? {
            out.raise(ground, &pin.field.at, reason);
        }
    }
    Ok(())
}

/// Why the file at the pin's `path` is not the one with its `sha256`.
pub fn mismatch(pin: &Field<'_>, root: &Root) -> Result<Option<String>> {
    let (name, pinned) = (pin.get("path"), pin.get("sha256"));
    let Some(path) = name.text() else { return Ok(Some("names no path".to_owned())) };
    Ok(match root.digest(path)? {
        None => Some(format!("{name} {}", root.why_unresolved(path))),
        Some(found) if !pinned.is(&found) => Some(format!("{name} hashes to {found}, but its pin is {pinned}")),
        Some(_) => None,
    })
}

pub fn no_unexpected_member(record: &Record<'_>, root: &Root, out: &mut Refusals) -> Result<()> {
    if record.get("boundary.complete").value != true {
        return Ok(());
    }
    let pinned = record.member_paths();
    for Location { at, folder, suffix, is_recursive } in locations(record) {
        if root.kind(&folder)? == Kind::Special {
            out.raise(8, &at, format!("{} {}", quoted(&folder), root.why_unresolved(&folder)));
            continue;
        }
        for file in root.list(&folder, is_recursive)? {
            if file.ends_with(suffix) && !pinned.contains(file.as_str()) {
                out.raise(8, &at, format!("holds {}, which no member pins", quoted(&file)));
            }
        }
    }
    Ok(())
}
