use serde_json::Value;

use super::{Note, Tally};
use crate::check::Run;
use crate::evidence::Lookup;
use crate::{Ask, Check, Evidence, Gap, Level};

pub const CHECK: Check = Check {
    id: "ask-endpoint",
    revision: 1,
    level: Level::Warn,
    title: "/ask answers a question, and names its sources",
    why: "An agent that gets an answer with its sources need not crawl for one. It is asked only when `[checklist]` gives a `question`.",
    fix: "Answer `GET /ask?query=…` with JSON or an event stream whose results each have a `url`.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const POINTS: [&str; 2] = ["answers", "sources"];

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let Some(question) = &evidence.settings().checklist.question else {
        return Tally::not_supplied(
            "an answer may cost a model run, so /ask is tried only with a `question` under [checklist]",
        );
    };
    let mut tally = Tally::new("");
    tally.attempt(&POINTS, |tally| ask(evidence, question, tally));
    tally
}

fn ask(evidence: &Evidence, question: &str, tally: &mut Tally) -> Result<(), Gap> {
    let query: String = url::form_urlencoded::byte_serialize(question.as_bytes()).collect();
    let place = evidence.scope().under_base("ask");
    let (replies, observed) = match evidence
        .document(Ask::Document, &evidence.scope().under_base(&format!("ask?query={query}&streaming=false")))?
    {
        Lookup::Found(answer) => {
            let events =
                answer.text()?.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
            (answer.json()?.map_or_else(|_| events.collect(), |reply| vec![reply.clone()]), answer.media_type.clone())
        }
        Lookup::Absent(answer) | Lookup::Broken(answer) => {
            (Vec::new(), format!("HTTP {} {}", answer.status, answer.media_type))
        }
    };
    let is_answer = |reply: &Value| {
        reply["error"].is_null() && (reply.as_object().is_some_and(|members| !members.is_empty()) || reply.is_array())
    };
    tally.add(
        &place,
        Note::required(POINTS[0], replies.iter().any(is_answer), "/ask gives no answer as JSON or events")
            .showing(observed),
    );
    tally.add(
        &place,
        Note::extra(POINTS[1], replies.iter().any(names_a_source), "the answer names no source by its URL"),
    );
    Ok(())
}

/// The JSON parser has limited the depth.
fn names_a_source(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(names_a_source),
        Value::Object(members) => {
            value["url"].as_str().is_some_and(|url| !url.is_empty()) || members.values().any(names_a_source)
        }
        _ => false,
    }
}
