//! An assessment, and its comparison with a baseline, in each of the forms that people and tools read.

mod format;
mod json;
mod reference;
mod site_text;
mod summary;
mod terminal;

use porchlight_checks::{Assessment, Comparison, Verdict};

pub use format::Format;
pub use reference::{check_list, check_reference, explanation};
pub use site_text::plain;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// What was scanned, as the user would name it.
    pub target: &'a str,
    pub assessment: &'a Assessment,
    /// Only from the gate and the proxy.
    pub comparison: Option<&'a Comparison>,
    pub min_score: Option<f64>,
}

impl<'a> Report<'a> {
    pub fn new(target: &'a str, assessment: &'a Assessment, comparison: Option<&'a Comparison>) -> Self {
        Self { target, assessment, comparison, min_score: None }
    }

    /// The comparison's verdict, or for a plain scan whether there was a site to judge; and the minimum score's.
    pub fn verdict(&self) -> Verdict {
        match self.comparison.map(Comparison::verdict) {
            Some(verdict @ (Verdict::Regressed | Verdict::CouldNotJudge)) => verdict,
            _ if self.assessment.obstacle.is_some() => Verdict::CouldNotJudge,
            _ if self.missed_minimum().is_some() => Verdict::Regressed,
            _ => Verdict::Pass,
        }
    }

    /// The score, as it is shown, and the minimum that it is below.
    fn missed_minimum(&self) -> Option<(f64, f64)> {
        let score = summary::tenths(self.assessment.score.value?);
        self.min_score.filter(|minimum| score < *minimum).map(|minimum| (score, minimum))
    }
}
