//! Limits on which agents' tools, and the checkers that speak for them, disagree.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Thresholds {
    /// Of a page's text, its Markdown, and llms.txt.
    pub text_chars: usize,
    pub chars_before_content: usize,
    pub html_bytes: usize,
    pub cache_seconds: u64,
    pub description_chars: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            text_chars: 100_000,
            chars_before_content: 5_000,
            html_bytes: 5 << 20,
            cache_seconds: 24 * 3600,
            description_chars: 50,
        }
    }
}

/// `100,000`.
pub(crate) fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Site, prose};
    use crate::{Check, Status};

    #[test]
    fn a_lower_threshold_fails_a_page_and_is_named() {
        let (site, check) = (Site::healthy().with_listed_page("/", &prose(2_000)), Check::named("page-size").unwrap());
        let outcome = site.outcome_with(check, |settings| settings.rules.thresholds.text_chars = 1_005);
        assert_eq!(
            (outcome.status, &*outcome.reason),
            (Status::Fail, "the content runs past 1,005 characters of text")
        );
    }
}
