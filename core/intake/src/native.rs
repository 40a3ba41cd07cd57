//! What a checker prints: a line of JSON with every member's result, and a summary.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const FORMAT: &str = "corpus-result-json-v1";

/// The result of running a corpus. Its JSON has the format `corpus-result-json-v1`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub(crate) suite: String,
    pub(crate) dir: String,
    pub(crate) members: Vec<MemberResult>,
    /// About the corpus as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<String>,
    #[serde(default, rename = "not-run", skip_serializing_if = "Vec::is_empty")]
    pub(crate) not_run: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MemberResult {
    pub id: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
}

impl Judgement {
    pub fn holds(&self) -> bool {
        self.findings.is_empty() && self.members.iter().all(|member| member.findings.is_empty())
    }

    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("strings and lists serialise") + "\n"
    }

    /// The summary.
    pub fn text(&self) -> String {
        let mut lines = vec![format!("suite: {}", self.suite), format!("members: {}", self.members.len())];
        let kinds = tally(self.members.iter().map(|member| member.kind.as_str()));
        lines.extend(kinds.iter().map(|(kind, count)| format!("  {kind}: {count}")));
        for member in &self.members {
            lines.extend(member.findings.iter().map(|finding| format!("FAIL {}: {finding}", member.id)));
        }
        lines.extend(self.findings.iter().map(|finding| format!("FAIL corpus: {finding}")));
        lines.extend(self.not_run.iter().map(|what| format!("not run: {what}")));
        lines.push(if self.holds() {
            "verdict: every member behaves as MANIFEST.json declares".to_owned()
        } else {
            let members = self.members.iter().filter(|member| !member.findings.is_empty()).count();
            format!("verdict: {members} member(s) and {} corpus-level claim(s) do not hold", self.findings.len())
        });
        let escaped = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
        lines.iter().map(|line| line.chars().map(escaped).collect::<String>() + "\n").collect()
    }
}

pub fn tally<'a>(kinds: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    kinds.into_iter().for_each(|kind| *counts.entry(kind).or_default() += 1);
    counts
}

/// What a summary says, under the names that a record's `aggregate` gives it.
#[derive(Debug, Serialize)]
pub struct Aggregate {
    pub line: String,
    pub total: i64,
    pub counts: BTreeMap<String, i64>,
}

impl Aggregate {
    pub fn of_summary(summary: &[u8]) -> Option<Self> {
        let count = |digits: &str| {
            let is_count = digits.len() <= 18 && digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse().ok().filter(|_| is_count)
        };
        let (mut verdict, mut total, mut counts) = (None, None, BTreeMap::new());
        for line in String::from_utf8_lossy(summary).split('\n') {
            if let Some(digits) = line.strip_prefix("members: ") {
                total = Some(count(digits)?);
            } else if let Some((kind, digits)) = line.strip_prefix("  ").and_then(|rest| rest.split_once(": ")) {
                counts.insert(kind.to_owned(), count(digits)?);
            } else if line.starts_with("verdict: ") {
                verdict = Some(line.to_owned());
            }
        }
        Some(Self { line: verdict?, total: total?, counts })
    }
}

#[test]
fn a_summary_parses_only_with_a_total_a_verdict_and_plain_counts() {
    let total = |text: &str| Aggregate::of_summary(text.as_bytes()).map(|aggregate| aggregate.total);
    assert_eq!(total("members: 1\nmembers: 02\n  a: 2\nFAIL a: b\n  note\nverdict: x"), Some(2));
    for broken in ["members: 2\r", "members: +2", "members: ", "members: 1000000000000000000", "members: 2\n  a: b", ""]
    {
        assert_eq!(total(&format!("{broken}\nverdict: x\n")), None, "{broken:?}");
    }
    assert_eq!(total("members: 2\n"), None);
}
