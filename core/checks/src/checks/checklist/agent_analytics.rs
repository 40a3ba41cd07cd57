use serde_json::Value;

use super::{Note, Tally};
use crate::check::Run;
use crate::{Cause, Check, Evidence, Gap, Level, Place};

pub const CHECK: Check = Check {
    id: "agent-analytics",
    revision: 1,
    level: Level::Warn,
    title: "A proxy measures what agents do on the site",
    why: "Only traffic shows which agents come, whether they are who they claim, and what they read. It is judged only when `--proxy` names a proxy.",
    fix: "Run porchlight-proxy in front of the site, and give `--proxy` the address of its admin listener.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const POINTS: [&str; 4] = ["agents", "verified", "pages", "retry-after"];

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let (place, mut tally) = (Place::named("proxy:/api/traffic"), Tally::new(""));
    let traffic = match &evidence.settings().checklist.traffic {
        None => return Tally::not_supplied("no proxy was named (use --proxy URL)"),
        Some(Err(why)) => {
            tally.unseen(&[], Gap::new(&place, Cause::Unsettled(why.clone())));
            return tally;
        }
        Some(Ok(body)) => serde_json::from_str::<Value>(body).unwrap_or_default(),
    };
    match traffic["agents"].as_array() {
        None => {
            tally.add(&place, Note::required(POINTS[0], false, "the proxy's address gives no traffic report"));
            tally.lacks(&place, &POINTS[1..], "the proxy's address gives no traffic report");
        }
        // A proxy that no traffic passes through reports the same.
        Some(agents) if agents.iter().all(|agent| agent["requests"].as_u64().unwrap_or(0) == 0) => {
            POINTS.iter().for_each(|point| tally.undecided(point, "the proxy has not seen an agent yet"));
        }
        Some(agents) => {
            let counts = |name: &str| agents.iter().all(|agent| agent[name].is_u64());
            let notes = [
                Note::extra(POINTS[0], true, ""),
                Note::extra(POINTS[1], counts("verified"), "the report does not count verified requests"),
                Note::extra(POINTS[2], traffic["pages"].is_array(), "the report does not list pages"),
                Note::extra(POINTS[3], counts("retry_after_violations"), "the report does not count early retries"),
            ];
            notes.into_iter().for_each(|note| tally.add(&place, note));
        }
    }
    tally
}
