//! Whether the evidence that the grounds take on trust fits the rest of the record.

use std::collections::BTreeSet;

use super::Cautions;
use crate::digest;
use crate::error::Result;
use crate::ground::{self, Ground, Refusals};
use crate::grounds::{native, pins};
use crate::record::Record;
use crate::root::Root;

const UNSUPPORTED: &str = "unsupported-evidence";
const UNSOUND: &str = "unsound-observation";

/// A swapped artifact always breaks its own pin. It breaks one of the others only if it has that part to play too.
const OWN_PIN: Ground = 2;
const OTHER_PINS: [Ground; 5] = [19, 24, 25, 26, 28];

pub fn of_this_run(record: &Record<'_>, _: Option<&Root>, out: &mut Cautions) -> Result<()> {
    let output =
        record.observation(&record.get("native.cases")).and_then(|cases| match cases.get("carry").string()? {
            "carried" => cases.get("carried").string().map(digest::of),
            _ => cases.get("reference.sha256").digest().map(str::to_owned),
        });
    let is_output = |digest: Option<&str>| output.is_none() || digest.is_none() || digest == output.as_deref();
    let exit_code = record.get("native.process-status.exit-code").integer();
    for artifact in record.each("artifacts") {
        let (baseline, guards) = (artifact.get("evidence.baseline"), artifact.get("evidence.refused-by"));
        let exits = baseline.get("exit-code").integer().zip(exit_code);
        if !is_output(baseline.get("sha256").digest()) || exits.is_some_and(|(own, run)| own != run) {
            out.raise(UNSUPPORTED, &baseline.at, "is not the output and exit code of the recorded run");
        }
        let named: Vec<Ground> = guards.elements().filter_map(|name| ground::named(name.string()?)).collect();
        let can_guard = |ground: &Ground| *ground == OWN_PIN || OTHER_PINS.contains(ground);
        let is_plausible = named.contains(&OWN_PIN) && named.iter().all(can_guard);
        if !named.is_empty() && !is_plausible {
            out.raise(UNSUPPORTED, &guards.at, "is not what swapping a pinned artifact raises");
        }
    }
    let runs = record.get("replay-stability.runs");
    if runs.elements().next().is_some() && !runs.elements().any(|run| is_output(run.get("sha256").digest())) {
        out.raise(UNSUPPORTED, &runs.at, "none gave the output of the recorded run");
    }
    let mut seen = BTreeSet::new();
    for process in runs.elements().map(|run| run.get("process")) {
        if process.text().is_some_and(|name| !seen.insert(name)) {
            out.raise(UNSUPPORTED, &process.at, format!("is {process}, like that of an earlier run"));
        }
    }
    Ok(())
}

pub fn observations_hold(record: &Record<'_>, root: Option<&Root>, out: &mut Cautions) -> Result<()> {
    let opened = ["native.cases", "native.summary"].map(|name| Some(record.observation(&record.get(name))?.at));
    for observation in record.each("observations") {
        let (carry, reference) = (observation.get("carry"), observation.get("reference"));
        if carry.is("carried") && observation.value.get("carried").is_some_and(|content| content.is_null()) {
            out.raise(UNSOUND, &observation.at, "carries null");
        }
        if let Some(root) =
            root.filter(|_| carry.is("referenced") && !opened.iter().flatten().any(|at| *at == observation.at))
            && let Some(reason) = pins::mismatch(&reference, root)?
        {
            out.raise(UNSOUND, &reference.at, reason);
        }
    }
    // With a root, the same comparison is a ground.
    if root.is_none() {
        let mut differences = Refusals::default();
        native::transcribed(record, None, &mut differences)?;
        for cause in differences.0.into_values().flat_map(|group| group.shown) {
            out.raise(UNSOUND, &cause.at, cause.reason);
        }
    }
    Ok(())
}
