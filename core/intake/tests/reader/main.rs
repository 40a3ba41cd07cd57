//! The reader and the judge, on packages that the tests make.

mod cautions;
mod files;
#[cfg(unix)]
mod generator;
mod grounds;
mod input;
mod judge;
mod package;
