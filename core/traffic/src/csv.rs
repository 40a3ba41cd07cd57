//! A summary as one long table, for a spreadsheet's pivot.

use std::fmt::Write;

use crate::Summary;

impl Summary {
    /// RFC 4180, with the columns `measure`, `who`, `operator`, `purpose`, `subject` and `count`.
    pub fn to_csv(&self) -> String {
        let mut csv = String::from("measure,who,operator,purpose,subject,count\r\n");
        let mut row = |measure: &str, who: &str, subject: &str, count: u64| {
            let agent = self.agents.iter().find(|agent| agent.token == who);
            let (operator, purpose) = agent.map_or(("", ""), |agent| (&agent.operator, agent.purpose));
            let _ = write!(csv, "{},{count}\r\n", [measure, who, operator, purpose, subject].map(cell).join(","));
        };
        row("requests", "browsers", "", self.browser_requests);
        row("requests", "programs", "", self.program_requests);
        for agent in &self.agents {
            for (measure, count) in [
                ("requests", agent.requests),
                ("verified", agent.verified),
                ("forged", agent.forged),
                ("unverified", agent.unverified),
                ("bytes", agent.bytes),
                ("html", agent.html),
                ("markdown", agent.markdown),
                ("asked_for_markdown", agent.asked_for_markdown),
                ("robots_violations", agent.robots_violations),
                ("told_to_wait", agent.told_to_wait),
                ("retry_after_violations", agent.retry_after_violations),
            ] {
                row(measure, &agent.token, "", count);
            }
            agent.proofs.iter().for_each(|(reason, count)| row("proof", &agent.token, reason, *count));
            agent.outcomes.iter().for_each(|(outcome, count)| row("outcome", &agent.token, outcome, *count));
        }
        for operator in &self.operators {
            row("crawls", &operator.name, "", operator.crawls);
            row("referrals", &operator.name, "", operator.referrals.unwrap_or(0));
        }
        for (measure, _, list) in self.lists() {
            for entry in list {
                entry.agents.iter().for_each(|(token, count)| row(measure, token, &entry.path, *count));
            }
        }
        for period in &self.timeline {
            period.requests.iter().for_each(|(kind, count)| row("period", kind, &period.start.to_string(), *count));
        }
        csv
    }
}

/// A spreadsheet runs a cell that starts like a formula, quoted or not. One that is set to split at `;` or a tab
/// also starts a new cell there, so those are written as a URL would write them.
fn cell(text: &str) -> String {
    let text = text.replace(';', "%3B").replace('\t', "%09").replace(char::is_control, " ");
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if !is_formula && !text.contains([',', '"']) {
        return text;
    }
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(
            ["/tea", "=1+1", " @SUM(A1)", "/a,\"b\"", "/a;=1\r\n=2"].map(cell),
            ["/tea", "\"'=1+1\"", "\"' @SUM(A1)\"", "\"/a,\"\"b\"\"\"", "/a%3B=1  =2"]
        );
    }
}
