//! Criterion 4: the result is carried whole, recounts, and explains each refusal.

use std::collections::{BTreeMap, BTreeSet};

use crate::field::Shape::{Array, Counts, Integer, OneOf, Text};
use crate::field::{SOME_TEXTS, STATE, TEXTS, quoted};
use crate::ground::Refusals;
use crate::native::tally;
use crate::record::Record;

pub fn recounted(record: &Record<'_>, out: &mut Refusals) {
    let shapes = [
        ("aggregate.line", Text),
        ("aggregate.total", Integer),
        ("aggregate.counts", Counts),
        ("exit-code", Integer),
        ("exit-rule", OneOf(&["zero-iff-every-check-passes", "undeclared"])),
    ];
    let checks_are_whole = out.require_each(13, record, "checks", &[("check", Text), ("state", STATE)]);
    if !(out.require(13, record, &shapes) && checks_are_whole) {
        return;
    }
    totals(record, out);
    let not_passing = record.each("checks").filter(|check| !check.get("state").is("pass")).count();
    let (exit_code, state) = (record.get("exit-code"), record.get("state"));
    let recount = format!("the number of checks that do not pass is {not_passing}");
    if !record.get("exit-rule").is("undeclared") && exit_code.is_count(0) != (not_passing == 0) {
        out.raise(14, &exit_code.at, format!("is {exit_code}, but {recount}"));
    }
    let due = if not_passing == 0 { "pass" } else { "fail" };
    if !state.is(due) {
        out.raise(15, &state.at, format!("is {state}, and must be {due:?}: {recount}"));
    }
    for check in record.each("checks") {
        let (state, reasons) = (check.get("state"), check.get("native.reasons").value.as_array());
        if let Some(reasons) = reasons.filter(|reasons| reasons.is_empty() != state.is("pass")) {
            let given = if reasons.is_empty() { "no reason" } else { "reasons against it" };
            out.raise(15, &state.at, format!("is {state}, but the checker gave {given}"));
        }
    }
}

fn totals(record: &Record<'_>, out: &mut Refusals) {
    let (total, checks) = (record.get("aggregate.total"), record.each("checks").count());
    if !total.is_count(checks) {
        out.raise(14, &total.at, format!("states {total}, but the checks recount to {checks}"));
    }
    let counts = record.get("aggregate.counts");
    let recount = tally(record.each("checks").filter_map(|check| check.get("native.verdict").text()));
    let stated_kinds = counts.value.as_object().into_iter().flat_map(|counts| counts.keys().map(String::as_str));
    for kind in stated_kinds.chain(recount.keys().copied()).collect::<BTreeSet<_>>() {
        let (stated, found) = (counts.value[kind].as_i64(), recount.get(kind).map(|count| *count as i64));
        if stated != found {
            let [stated, found] =
                [stated, found].map(|count| count.map_or("no entry".into(), |count| count.to_string()));
            out.raise(
                14,
                &counts.at,
                format!("states {stated} for {}, but the checks recount to {found}", quoted(kind)),
            );
        }
    }
}

pub fn refusals_explained(record: &Record<'_>, out: &mut Refusals) {
    if !out.require(16, record, &[("refusal-verdicts", TEXTS), ("refusals", Array)]) {
        return;
    }
    let refusing: BTreeSet<&str> = record.get("refusal-verdicts").texts().into_iter().flatten().collect();
    let members: BTreeSet<&str> = record.member_ids.iter().copied().collect();
    let mut last_entries = BTreeMap::new();
    last_entries.extend(record.each("refusals").filter_map(|entry| Some((entry.get("check").text()?, entry))));
    let refused = record.named_checks.iter().filter(|(_, check)| {
        check.get("state").is("fail") || check.get("native.verdict").text().is_some_and(|kind| refusing.contains(kind))
    });
    for id in refused.map(|(id, _)| *id).collect::<BTreeSet<_>>() {
        let Some(entry) = last_entries.get(id) else {
            out.raise(16, "refusals", format!("has no entry for {}, which is a refusal", quoted(id)));
            continue;
        };
        if !out.require(16, entry, &[("rule", Text), ("inputs", SOME_TEXTS)]) {
            continue;
        }
        for input in entry.each("inputs") {
            let is_held = match input.string().and_then(|input| input.split_once(':')) {
                Some(("member", id)) => members.contains(id),
                Some(("check", id)) => record.returned_ids.contains(id),
                _ => input.is("aggregate") || input.is("exit-code"),
            };
            if !is_held {
                let allowed = "`aggregate`, `exit-code`, or the `member:ID` or `check:ID` of one in this record";
                out.raise(17, &input.at, format!("is {input}, and must be {allowed}"));
            }
        }
    }
}
