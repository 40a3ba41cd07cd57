//! One thing that a check has to say about one place.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Place, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Shown, but it neither lowers an outcome nor fails the gate.
    Advice,
    /// Works, but falls short: the outcome is at best `partial`.
    Shortfall,
    Failure,
}

/// With its check, `page`, `code` and `subject` are a finding's identity across scans.
/// None of them may hold a position in the page, a class name, the target's host or a build hash.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub page: Place,
    pub code: Cow<'static, str>,
    pub subject: String,
    pub severity: Severity,
    pub message: String,
    /// A short quotation from the site. Untrusted.
    pub observed: Option<String>,
    /// What to do, where the check's own advice is too general.
    pub fix: Option<Cow<'static, str>>,
    /// The resource whose loss or change explains this finding. Findings that share one are one problem.
    pub cause: Option<Place>,
    /// True when time alone can bring the finding about, so that no change is to blame for it.
    pub by_calendar: bool,
}

/// The codes for a resource that is not there, and for one that answers with an error.
/// Whatever is wrong with it once it is back is no regression.
pub(crate) const MISSING: &str = "missing";
pub(crate) const BROKEN: &str = "broken";

impl Finding {
    pub(crate) fn new(severity: Severity, page: &Place, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            page: page.clone(),
            code: code.into(),
            subject: String::new(),
            severity,
            message: crate::secrets::mask(&message.into()).into_owned(),
            observed: None,
            fix: None,
            cause: None,
            by_calendar: false,
        }
    }

    pub(crate) fn failure(page: &Place, code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Failure, page, code, message)
    }

    pub(crate) fn shortfall(page: &Place, code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Shortfall, page, code, message)
    }

    pub(crate) fn advice(page: &Place, code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Advice, page, code, message)
    }

    pub(crate) fn about(mut self, subject: impl AsRef<str>) -> Self {
        self.subject = quote(subject.as_ref());
        self
    }

    pub(crate) fn observed(mut self, text: impl AsRef<str>) -> Self {
        self.observed = Some(quote(text.as_ref())).filter(|quoted| !quoted.is_empty());
        self
    }

    pub(crate) fn fix(mut self, fix: impl Into<Cow<'static, str>>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub(crate) fn caused_by(mut self, place: &Place) -> Self {
        self.cause = Some(place.clone());
        self
    }

    pub(crate) fn by_calendar(mut self) -> Self {
        self.by_calendar = true;
        self
    }

    pub(crate) fn is_loss(&self) -> bool {
        self.code == MISSING || self.code == BROKEN
    }

    pub fn is_failing(&self) -> bool {
        self.severity > Severity::Advice
    }
}

/// Site text on one line, cut to a length that a report can show, and without any credential.
pub(crate) fn quote(text: &str) -> String {
    let text = text.trim_start();
    let text = crate::secrets::mask(&text[..text.floor_char_boundary(16 * limits::QUOTE_CHARS)]);
    let mut chars = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut quoted: String = chars.by_ref().take(limits::QUOTE_CHARS).collect();
    if chars.next().is_some() {
        quoted.push('…');
    }
    quoted
}

/// `1 page`, `2 pages`.
#[doc(hidden)]
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
