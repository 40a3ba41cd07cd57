//! Measurements beyond one scan: many sites side by side, and one site as assistants' searches find it.

pub mod batch;
pub mod search;
mod sheet;

use std::fmt::Display;
use std::path::Path;

/// Input that cannot be used: the cause, and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{cause}\nhelp: {help}")]
pub struct InputError {
    cause: String,
    help: String,
}

impl InputError {
    fn new(cause: impl Display, help: impl Display) -> Self {
        Self { cause: cause.to_string(), help: help.to_string() }
    }

    fn in_file(path: &Path, cause: impl Display, help: impl Display) -> Self {
        Self::new(format_args!("cannot use {}: {cause}", path.display()), help)
    }
}

/// Someone else's text, on one line of bounded length.
fn excerpt(text: &str, chars: usize) -> String {
    let start: String = text.trim().chars().take(chars).collect();
    porchlight_report::plain(&start).split_whitespace().collect::<Vec<_>>().join(" ")
}
