//! Intake records: one JSON document that says which bytes a conformance suite tested, with which checker, and with
//! what result.
//!
//! [`Reading::of`] holds a record to the 48 grounds for refusal, [`Judgement::of`] runs a corpus, and
//! [`Publication::generate`] makes the record of such a run. Nothing that a record names is ever run or fetched.

mod causes;
mod cautions;
mod digest;
mod digest_list;
mod error;
mod field;
mod generate;
mod ground;
mod grounds;
mod json;
mod judge;
mod limits;
mod native;
mod reading;
mod record;
mod root;

pub use error::Error;
pub use generate::{Generated, Publication};
pub use judge::{Member, Suite};
pub use native::Judgement;
pub use reading::{Options, Reading};
