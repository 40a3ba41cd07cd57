//! The steps that raise grounds. A step that stops ends only itself: every other one still runs.

pub mod anchor;
mod artifacts;
mod checker;
mod encodings;
mod experiments;
pub mod native;
pub mod pins;
mod population;
mod results;
pub mod scope;

use crate::error::Result;
use crate::field::Shape::OneOf;
use crate::ground::{self, Refusals};
use crate::record::{FORMAT, Record};
use crate::root::Root;

const ON_THE_RECORD: &[fn(&Record<'_>, &mut Refusals)] = &[
    pins::members_pinned,
    pins::corpus_digest,
    pins::boundary_declared,
    population::manifest_closed,
    population::selected_and_returned,
    results::recounted,
    results::refusals_explained,
    native::declared,
    artifacts::observations,
    artifacts::consumed_states,
    anchor::declared,
    checker::declared,
    checker::relationships,
    encodings::declared,
    experiments::replay,
    experiments::faults,
    experiments::controls,
    scope::stated,
];

type StepOnFiles = fn(&Record<'_>, &Root, &mut Refusals) -> Result<()>;

const ON_THE_FILES: &[StepOnFiles] = &[
    pins::files_match,
    pins::no_unexpected_member,
    |record, root, out| native::transcribed(record, Some(root), out),
    anchor::verified,
    encodings::routine_present,
    checker::files_match,
];

pub fn raised(record: &Record<'_>, root: Option<&Root>) -> Result<Refusals> {
    let mut out = Refusals::default();
    if !record.get("format").is(FORMAT) {
        for ground in ground::all() {
            out.require(ground, record, &[("format", OneOf(&[FORMAT]))]);
        }
        return Ok(out);
    }
    ON_THE_RECORD.iter().for_each(|step| step(record, &mut out));
    if let Some(root) = root {
        ON_THE_FILES.iter().try_for_each(|step| step(record, root, &mut out))?;
    }
    Ok(out)
}
