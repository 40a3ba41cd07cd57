//! Criteria 10 and 11: what is claimed of replays, injected faults and relaxed controls follows from their results.

use std::collections::BTreeSet;

use crate::field::Shape::{Array, Digest, Integer, OneOf, Text};
use crate::field::{STATE, TEXTS};
use crate::ground::Refusals;
use crate::native::tally;
use crate::record::Record;

pub fn replay(record: &Record<'_>, out: &mut Refusals) {
    let (replay, pins) = (record.get("replay-stability"), record.get("byte-identity.pins"));
    let (state, runs) = (replay.get("state"), replay.each("runs").count());
    if out.require(34, record, &[(&pins.at, Integer)]) && !pins.is_count(record.member_pins.len()) {
        out.raise(34, &pins.at, format!("is {pins}, but the members have {} pins", record.member_pins.len()));
    }
    let has_state = out.require(34, &replay, &[("state", OneOf(&["stable", "varies", "not-measured"]))]);
    let has_runs = out.require_each(34, &replay, "runs", &[("process", Text), ("sha256", Digest)]);
    if has_state && has_runs && runs < 2 && !state.is("not-measured") {
        out.raise(34, &state.at, format!("is {state}, which takes two runs or more, not {runs}"));
    }
    if out.0.contains_key(&34) || runs == 0 {
        return;
    }
    out.require(35, &replay, &[("ordering", OneOf(&["emission-order", "sorted", "hash-order"]))]);
    if replay.get("ordering").is("hash-order") {
        out.require(35, &replay, &[("seed", Text)]);
    }
    let outputs = replay.each("runs").map(|run| run.get("sha256").string()).collect::<BTreeSet<_>>().len();
    if outputs > 1 && state.is("stable") {
        out.raise(36, &state.at, format!("is {state}, but the runs gave {outputs} different outputs"));
    } else if outputs > 1 && state.is("varies") {
        out.require(37, &replay, &[("cause", Text)]);
    }
}

pub fn faults(record: &Record<'_>, out: &mut Refusals) {
    out.require(38, record, &[("exposure", OneOf(&["visible", "hidden"]))]);
    out.require_each(39, record, "faults", &[("id", Text), ("injected", Text)]);
    for fault in record.each("faults") {
        let id = fault.get("id");
        if id.text().is_some_and(|id| record.returned_ids.contains(id)) {
            out.raise(39, &id.at, format!("is {id}, which is also the id of a check"));
        }
        out.require(40, &fault, &[("result.state", STATE)]);
    }
}

pub fn controls(record: &Record<'_>, out: &mut Refusals) {
    let shapes = [
        ("relaxed-check", Text),
        ("baseline.state", STATE),
        ("baseline.grounds", TEXTS),
        ("relaxed.state", STATE),
        ("relaxed.grounds", TEXTS),
    ];
    out.require(41, record, &[("relaxed-controls", Array)]);
    for control in record.each("relaxed-controls") {
        if !out.require(41, &control, &shapes) {
            continue;
        }
        let [baseline, relaxed] = ["baseline", "relaxed"]
            .map(|side| control.get(side))
            .map(|side| (side.get("state").string(), tally(side.get("grounds").texts().unwrap_or_default())));
        let isolates = relaxed.0 == Some("pass") && relaxed.1.is_empty();
        let claims = [
            (42, "native-claim", if baseline == relaxed { "unchanged" } else { "changed" }),
            (43, "isolation-claim", if isolates { "isolates" } else { "does-not-isolate" }),
        ];
        for (ground, key, due) in claims {
            let claim = control.get(key);
            if !claim.is(due) {
                out.raise(ground, &claim.at, format!("is {claim}, but the two results say {due:?}"));
            }
        }
    }
}
