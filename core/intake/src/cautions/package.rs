//! Whether anything in the package escapes the pins and the boundary.

use std::collections::BTreeSet;

use super::Cautions;
use crate::error::Result;
use crate::field::{is_safe_path, quoted};
use crate::grounds::pins::locations;
use crate::record::Record;
use crate::root::{Kind, Root};

const BLIND: &str = "blind-boundary";

/// Each member is compared with each location.
const MAX_COMPARISONS: usize = 10_000_000;

pub fn every_file_pinned(record: &Record<'_>, root: Option<&Root>, out: &mut Cautions) -> Result<()> {
    let package = record.get("boundary.root");
    let (Some(root), Some(folder)) = (root, package.safe_path()) else { return Ok(()) };
    let pinned: BTreeSet<&str> = record.pins().map(|pin| pin.path).collect();
    for file in root.list(folder, true)?.iter().filter(|file| !pinned.contains(file.as_str())) {
        out.raise("unlisted-file", &package.at, format!("holds {}, which is no member and no artifact", quoted(file)));
    }
    Ok(())
}

pub fn boundary_sees_the_members(record: &Record<'_>, root: Option<&Root>, out: &mut Cautions) -> Result<()> {
    if record.get("boundary.complete").value == false {
        out.raise(BLIND, "boundary.complete", "is false, so nobody looked for members without a pin");
    }
    let locations = locations(record);
    let is_comparable = locations.len().saturating_mul(record.member_pins.len()) <= MAX_COMPARISONS;
    if !is_comparable {
        out.raise("not-examined", "boundary.member-locations", "are too many to compare with each member");
    }
    let is_outside = |path| is_comparable && !locations.is_empty() && !locations.iter().any(|place| place.covers(path));
    for pin in &record.member_pins {
        if !is_safe_path(pin.path) {
            out.raise(BLIND, &pin.field.at, format!("{} is not a path under the root", quoted(pin.path)));
        } else if is_outside(pin.path) {
            out.raise(BLIND, &pin.field.at, format!("{} lies in no member location", quoted(pin.path)));
        }
    }
    for (location, root) in locations.iter().filter_map(|location| Some((location, root?))) {
        if root.kind(&location.folder)? != Kind::Folder {
            out.raise(BLIND, &location.at, format!("{} is not a folder", quoted(&location.folder)));
        }
    }
    Ok(())
}
