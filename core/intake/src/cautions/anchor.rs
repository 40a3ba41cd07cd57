//! Whether the anchor reaches the members' files, and who vouches for it.

use std::collections::BTreeSet;

use super::{Cautions, WRONG_KEY};
use crate::error::Result;
use crate::field::{Field, quoted};
use crate::grounds::anchor::{SIGNED, manifest};
use crate::record::Record;
use crate::root::{Root, within};
use crate::{digest, digest_list};

pub fn signer(record: &Record<'_>, is_verified: bool, trusted_key: Option<&str>, out: &mut Cautions) {
    let (kind, key) = (record.get("anchor.kind"), record.get("anchor.signature.key-sha256"));
    match trusted_key {
        None if kind.is(SIGNED) => {
            out.raise(
                "self-chosen-key",
                &key.at,
                format!("is {key}; if you trust that key, name it with --trusted-key"),
            );
        }
        None => out.raise(
            "unsigned-anchor",
            &kind.at,
            "the list is not signed, so whoever wrote the record could write it too",
        ),
        Some(_) if !kind.is(SIGNED) => out.raise(WRONG_KEY, &kind.at, "the list is not signed at all"),
        Some(_) if !is_verified => out.raise(WRONG_KEY, &key.at, "no signature is verified without a root"),
        Some(trusted) if key.is(&trusted.to_ascii_lowercase()) => {}
        Some(trusted) => out.raise(WRONG_KEY, &key.at, format!("is {key}, and you trust {}", quoted(trusted))),
    }
}

/// The grounds only compare the anchor's digest with its copies. A member rewritten with its pin would pass them.
pub fn tied_to_the_files(record: &Record<'_>, _: Option<&Root>, out: &mut Cautions) -> Result<()> {
    let (anchored, Some(manifest)) = (record.get("anchor.sha256"), &record.manifest_pin) else { return Ok(()) };
    let folder = manifest.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let files: Option<Vec<_>> =
        record.member_pins.iter().map(|pin| Some((within(folder, pin.path)?, pin.digest))).collect();
    if files.is_some_and(|files| anchored.is(&digest::of_corpus(files))) {
        return Ok(());
    }
    if record.get("anchor.routine").is(digest::CORPUS_ROUTINE) {
        out.raise("anchor-mismatch", &anchored.at, "is not what its routine gives for the pinned members");
    } else {
        let reason = "is not the listing digest of the pinned members, and Porchlight knows no other routine";
        out.raise("anchor-not-tied", &anchored.at, reason);
    }
    Ok(())
}

pub fn agrees_with_the_record(record: &Record<'_>, root: Option<&Root>, out: &mut Cautions) -> Result<()> {
    let (Some(root), Some(ids)) = (root, &record.manifest_ids) else { return Ok(()) };
    if let Ok(file) = manifest(record, root)? {
        let vectors = Field::top(&file).get("vectors");
        let listed: BTreeSet<&str> = vectors.elements().filter_map(|entry| entry.get("id").text()).collect();
        if listed.is_empty() {
            out.raise(
                "manifest-ids",
                "manifest.ids",
                "cannot be compared: the manifest's file lists no `vectors` by id",
            );
        } else {
            for id in listed.symmetric_difference(&ids.iter().copied().collect()) {
                let fault = if listed.contains(id) {
                    "is in the manifest's file alone"
                } else {
                    "is not in the manifest's file"
                };
                out.raise("manifest-ids", "manifest.ids", format!("{} {fault}", quoted(id)));
            }
        }
    }
    let (place, name) = (record.get("anchor.reference.path"), record.get("anchor.manifest"));
    let list = root.read(place.string().unwrap_or(""))?.unwrap_or_default();
    let lines: Vec<_> = digest_list::lines_for(&list, name.string().unwrap_or("")).collect();
    if lines.iter().any(|line| line.digest != lines[0].digest) {
        out.raise("loose-provenance", &place.at, format!("the list binds {name} to more than one digest"));
    }
    let anchored = record.get("anchor.sha256").string().map(str::as_bytes);
    for count in lines.iter().filter(|line| Some(line.digest) == anchored).filter_map(|line| line.members) {
        if count != ids.len().to_string().as_bytes() {
            let count = quoted(&String::from_utf8_lossy(count));
            out.raise(
                "manifest-ids",
                "manifest.ids",
                format!("has {} ids, but the digest list says {count}", ids.len()),
            );
        }
    }
    Ok(())
}
