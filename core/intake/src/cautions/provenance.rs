//! Whether the record's account of its own tools pins anything.

use super::Cautions;
use crate::error::Result;
use crate::field::Shape::{Array, Optional};
use crate::record::Record;
use crate::root::{Kind, Root, within};

const LOOSE: &str = "loose-provenance";

pub fn is_tight(record: &Record<'_>, root: Option<&Root>, out: &mut Cautions) -> Result<()> {
    out.require(LOOSE, record, &[("non-author-runs", Optional(&Array))]);
    let name = record.get("anchor.manifest");
    if name.safe_path().is_some_and(|name| !name.contains('/')) {
        out.raise(LOOSE, &name.at, format!("is {name}, which could be the manifest of any corpus"));
    }
    let is_listing = record.get("checker.revision.kind").is("source-listing");
    let sources = || record.each("checker.revision.paths").filter(|_| is_listing);
    let routine = record.get("anchor.routine-file");
    if let Some(file) = routine.safe_path() {
        let in_sources = sources()
            .filter_map(|source| source.safe_path())
            .any(|source| source == file || within(source, file).is_some());
        let mut tools = record.each("checker.dependencies").chain(record.each("checker.helpers"));
        if !in_sources && !tools.any(|tool| tool.get("path").is(file)) && !record.pins().any(|pin| pin.path == file) {
            out.raise(LOOSE, &routine.at, format!("nothing pins {routine}"));
        }
    }
    for source in sources() {
        if let (Some(root), Some(path)) = (root, source.safe_path())
            && root.kind(path)? == Kind::Folder
            && root.list(path, true)?.is_empty()
        {
            out.raise(LOOSE, &source.at, format!("{source} holds no file"));
        }
    }
    Ok(())
}
