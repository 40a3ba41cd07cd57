//! Criterion 5: the record says what the checker itself printed.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::pins;
use crate::error::Result;
use crate::field::Shape::{AnyString, Integer, ListOf, OneOf, Optional, Text};
use crate::field::{Field, quoted};
use crate::ground::Refusals;
use crate::json;
use crate::native::{Aggregate, FORMAT};
use crate::record::Record;
use crate::root::Root;

pub fn declared(record: &Record<'_>, out: &mut Refusals) {
    let shapes = [
        ("format", OneOf(&[FORMAT])),
        ("cases", Text),
        ("summary", Optional(&Text)),
        ("process-status.exit-code", Integer),
    ];
    if !out.require(18, &record.get("native"), &shapes) {
        return;
    }
    for (_, check) in &record.named_checks {
        out.require(18, check, &[("native.verdict", Text), ("native.reasons", ListOf(&AnyString))]);
    }
    let (stated, native) = (record.get("exit-code"), record.get("native.process-status.exit-code"));
    if stated.integer().is_some() && stated.integer() != native.integer() {
        out.raise(19, &stated.at, format!("is {stated}, but the checker's process ended with {native}"));
    }
}

/// Without a root, output that is only referenced is passed over.
pub fn transcribed(record: &Record<'_>, root: Option<&Root>, out: &mut Refusals) -> Result<()> {
    if !record.get("native.format").is(FORMAT) {
        return Ok(());
    }
    let (cases, summary) = (record.get("native.cases"), record.get("native.summary"));
    if let Some(content) = content(record, &cases, root, out)? {
        match json::parse(&cases.at, &content)? {
            Ok(printed) => compare_cases(record, &printed, out),
            Err(error) => out.raise(19, &cases.at, format!("names output that is not JSON: {error}")),
        }
    }
    if summary.value.is_null() {
        return Ok(());
    }
    match content(record, &summary, root, out)?.map(|content| Aggregate::of_summary(&content)) {
        Some(Some(printed)) => compare_summary(record, &printed, out),
        Some(None) => out.raise(19, &summary.at, "names output that is not a summary with counts and a verdict"),
        None => {}
    }
    Ok(())
}

fn content<'a>(
    record: &Record<'a>,
    name: &Field<'_>,
    root: Option<&Root>,
    out: &mut Refusals,
) -> Result<Option<Cow<'a, [u8]>>> {
    let Some(observation) = record.observation(name) else {
        out.raise(19, &name.at, format!("is {name}, and must be the id of an observation"));
        return Ok(None);
    };
    let (carry, reference) = (observation.get("carry"), observation.get("reference"));
    if carry.is("referenced") {
        let Some(root) = root else { return Ok(None) };
        match pins::mismatch(&reference, root)? {
            Some(reason) => out.raise(19, &reference.at, reason),
            None => return Ok(root.read(reference.get("path").string().unwrap_or(""))?.map(Cow::Owned)),
        }
    } else if let Some(text) = observation.get("carried").string().filter(|_| carry.is("carried")) {
        return Ok(Some(text.as_bytes().into()));
    } else {
        out.raise(19, &observation.at, "is the checker's output, but neither carries a string nor refers to a file");
    }
    Ok(None)
}

fn compare_cases(record: &Record<'_>, printed: &Value, out: &mut Refusals) {
    let Some(members) = printed["members"].as_array() else {
        return out.raise(19, "native.cases", "names output that has no `members` array");
    };
    let checks: Vec<_> = record.each("checks").filter(|check| check.value.is_object()).collect();
    if checks.len() != members.len() {
        return out.raise(
            19,
            "checks",
            format!("has {} results, but the checker printed {}", checks.len(), members.len()),
        );
    }
    let no_findings = json!([]);
    for (check, member) in checks.iter().zip(members) {
        let findings = Some(&member["findings"]).filter(|findings| !findings.is_null()).unwrap_or(&no_findings);
        for (keys, printed) in
            [("check", &member["id"]), ("native.verdict", &member["kind"]), ("native.reasons", findings)]
        {
            let stated = check.get(keys);
            if stated.value != printed {
                let printed =
                    if printed.is_string() { Field::top(printed).to_string() } else { quoted(&printed.to_string()) };
                out.raise(19, &stated.at, format!("is {stated}, but the checker printed {printed}"));
            }
        }
    }
}

fn compare_summary(record: &Record<'_>, printed: &Aggregate, out: &mut Refusals) {
    let counts: Vec<_> = printed.counts.iter().map(|(kind, count)| format!("{kind}: {count}")).collect();
    let parts = [
        ("aggregate.line", json!(printed.line), quoted(&printed.line)),
        ("aggregate.total", json!(printed.total), printed.total.to_string()),
        ("aggregate.counts", json!(printed.counts), quoted(&counts.join(", "))),
    ];
    for (keys, _, shown) in parts.iter().filter(|(keys, printed, _)| record.get(keys).value != printed) {
        out.raise(19, keys, format!("differs from the checker's summary, which says {shown}"));
    }
}
