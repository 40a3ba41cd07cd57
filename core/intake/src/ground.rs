//! The 48 grounds for refusal. Their numbers are those of the reference corpus.

use crate::causes::Causes;

pub type Ground = u8;
pub type Refusals = Causes<Ground>;

/// The criterion of each ground, and what it refuses.
const GROUNDS: [(u8, &str); 48] = [
    (1, "a member is not pinned"),
    (1, "the corpus digest, or a pin under it, does not hold"),
    (1, "a member's file is not the pinned one"),
    (2, "the manifest is not closed"),
    (2, "a declared member has no result"),
    (2, "a member has more than one result"),
    (2, "a result belongs to no declared member"),
    (2, "a file lies among the members without a pin"),
    (2, "the package's boundary is not declared"),
    (3, "the selection is missing, or not what its expression gives"),
    (3, "the selector matches nothing"),
    (3, "a selector for one member matches several"),
    (4, "the result is not carried in full"),
    (4, "the totals or the exit code do not recount"),
    (4, "a state contradicts the results under it"),
    (4, "a refusal lacks its rule or its inputs"),
    (4, "a refusal rests on something that the record does not hold"),
    (5, "the checker's own result is not declared"),
    (5, "the record differs from the checker's own output"),
    (6, "an observation is not declared as carried, referenced or absent"),
    (6, "a carried observation has no content"),
    (7, "the anchor is not declared"),
    (7, "the anchor is not available"),
    (7, "the anchor does not verify"),
    (8, "the checker's revision or commands are not pinned"),
    (8, "the checker's runtime or dependencies are not pinned"),
    (8, "a helper is not declared with a digest"),
    (8, "a helper is not the pinned one"),
    (8, "a checker's relationship to the reference is not stated"),
    (8, "shared verification code is unstated, or contradicts the relationship"),
    (8, "the readers of the specification are not listed"),
    (9, "the canonical encoding is not declared"),
    (9, "a digest does not say what it was taken over"),
    (10, "byte identity and replay stability are not both reported"),
    (10, "the order of replayed output is not declared"),
    (10, "runs that differ are called stable"),
    (10, "runs differ for no stated cause"),
    (11, "it is not said whether the expected answers were visible"),
    (11, "an injected fault is not declared apart from the members"),
    (11, "an injected fault has no result"),
    (11, "a relaxed control lacks one of its results"),
    (11, "a control's claim of change contradicts its results"),
    (11, "a control's claim of isolation contradicts its results"),
    (12, "the scope is not stated"),
    (12, "the scope does not disclaim what no corpus can show"),
    (6, "an artifact's consumed state is not declared with evidence"),
    (6, "an artifact's consumed state contradicts its evidence"),
    (6, "an unconsumed artifact names no ground that guards it"),
];

pub fn all() -> impl Iterator<Item = Ground> {
    1..=GROUNDS.len() as Ground
}

pub fn id(ground: Ground) -> String {
    format!("W3C-I-{ground:03}")
}

pub fn named(text: &str) -> Option<Ground> {
    let number: Ground = text.strip_prefix("W3C-I-")?.parse().ok()?;
    all().find(|ground| *ground == number).filter(|ground| id(*ground) == text)
}

/// The criterion, and a title.
pub fn about(ground: Ground) -> (u8, &'static str) {
    GROUNDS[usize::from(ground) - 1]
}

impl Refusals {
    pub fn ids(&self) -> Vec<String> {
        self.0.keys().copied().map(id).collect()
    }
}
