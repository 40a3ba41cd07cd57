//! Porchlight's stricter readings: ways in which an admitted record can still prove less than it seems to.
//! They are kept apart from the grounds, so that verdicts stay comparable with those of other readers.

mod anchor;
mod evidence;
mod package;
mod provenance;

use crate::causes::Causes;
use crate::error::Result;
use crate::record::{FORMAT, Record};
use crate::root::Root;

/// By the caution's name.
pub type Cautions = Causes<&'static str>;

/// The only caution that fails a record without strict mode, since it comes only when the user names a key.
pub const WRONG_KEY: &str = "wrong-key";

type Step = fn(&Record<'_>, Option<&Root>, &mut Cautions) -> Result<()>;

const STEPS: &[Step] = &[
    anchor::tied_to_the_files,
    anchor::agrees_with_the_record,
    package::every_file_pinned,
    package::boundary_sees_the_members,
    evidence::of_this_run,
    evidence::observations_hold,
    provenance::is_tight,
];

pub fn raised(record: &Record<'_>, root: Option<&Root>, trusted_key: Option<&str>) -> Cautions {
    let mut out = Cautions::default();
    if !record.get("format").is(FORMAT) {
        return out;
    }
    if root.is_none() {
        out.raise("no-root", "record", "no pin was compared with a file; name the record's folder with --root");
    }
    anchor::signer(record, root.is_some(), trusted_key, &mut out);
    for step in STEPS {
        // What only a caution reads must not take the verdict away.
        if let Err(error) = step(record, root, &mut out) {
            out.raise("not-examined", "record", error.cause);
        }
    }
    out
}
