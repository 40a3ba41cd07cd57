//! Why there is no verdict.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// Something could not be read or run, so nothing was admitted or refused.
#[derive(Debug, thiserror::Error)]
#[error("{cause}\nhelp: {help}")]
pub struct Error {
    pub(crate) cause: String,
    help: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(cause: impl Display, help: impl Display) -> Self {
        Self { cause: cause.to_string(), help: help.to_string() }
    }

    pub(crate) fn reading(path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot read {path:?}: {error}"), "check the path and its permissions")
    }

    pub(crate) fn past_limit(cause: impl Display) -> Self {
        Self::new(cause, "this is past a limit of the reader; a suite this large needs a record for each part")
    }
}
