//! Criterion 12: the record says what it shows, and claims nothing that no corpus can show.

use crate::field::SOME_TEXTS;
use crate::ground::Refusals;
use crate::record::Record;

pub const NEVER_CLAIMED: [&str; 4] =
    ["whole-attack-surface", "implementation-ranking", "threats-outside-corpus", "action-occurred-or-authority"];

pub fn stated(record: &Record<'_>, out: &mut Refusals) {
    let scope = record.get("scope");
    out.require(44, &scope, &[("establishes", SOME_TEXTS), ("leaves-open", SOME_TEXTS)]);
    let [claimed, disclaimed] = ["establishes", "does-not-claim"].map(|key| scope.get(key).texts().unwrap_or_default());
    for token in NEVER_CLAIMED {
        if !disclaimed.contains(&token) {
            out.raise(45, "scope.does-not-claim", format!("must be a list of texts that holds {token:?}"));
        }
        if claimed.contains(&token) {
            out.raise(45, "scope.establishes", format!("claims {token:?}, which no corpus can show"));
        }
    }
}
