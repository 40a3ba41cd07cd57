//! `porchlight intake`: checks a record of a conformance run, judges a corpus, or records our own.

mod conformance;
mod dependencies;
mod record;

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use porchlight_intake::{Judgement, Options, Reading};

use crate::error::{Exit, Failure};
use crate::output;

const EXIT_CODES: &str = "Exit codes:
  0  admitted, or the corpus holds
  1  refused, out of date, or the corpus does not hold
  2  unreadable, or past a limit";

#[derive(Debug, Subcommand)]
pub enum IntakeCommand {
    /// Hold a record to the 48 grounds for refusal
    #[command(after_help = EXIT_CODES)]
    Check {
        /// The record's JSON file
        record: PathBuf,
        /// The folder that the record's paths start from; without it, no file is checked
        #[arg(long, value_name = "DIR")]
        root: Option<PathBuf>,
        /// Fail on any of Porchlight's own cautions too
        #[arg(long)]
        strict: bool,
        /// Fail unless the key file with this SHA-256 signed the digest list
        #[arg(long, value_name = "SHA256", value_parser = key_digest)]
        trusted_key: Option<String>,
        /// The file is a member of a corpus, and wraps the record
        #[arg(long)]
        member: bool,
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// Run every member of a corpus of intake records, or of Porchlight's conformance corpus
    #[command(after_help = EXIT_CODES)]
    Judge {
        /// The folder that holds MANIFEST.json
        corpus: PathBuf,
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// In Porchlight's own repository: run the conformance corpus, and write its record
    #[command(after_help = EXIT_CODES)]
    Record {
        /// Write nothing, and fail unless the record on disk is what a run gives now
        #[arg(long)]
        check: bool,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub async fn run(command: IntakeCommand) -> Result<Exit, Failure> {
    // On a thread of its own, so that a signal is still heard.
    tokio::task::spawn_blocking(|| command.run()).await.map_err(Failure::unjudged)?
}

impl IntakeCommand {
    fn run(self) -> Result<Exit, Failure> {
        match self {
            Self::Check { record, root, strict, trusted_key, member, format } => {
                let mut options = Options::default();
                (options.root, options.is_member) = (root, member);
                (options.is_strict, options.trusted_key) = (strict, trusted_key);
                let reading = Reading::of(&record, &options)?;
                format.print(|| reading.text(), || reading.json()).map(|()| exit(reading.passes()))
            }
            Self::Judge { corpus, format } => {
                let judgement = Judgement::of(&corpus, &conformance::SUITE)?;
                format.print(|| judgement.text(), || judgement.json()).map(|()| exit(judgement.holds()))
            }
            Self::Record { check: false } => record::write(),
            Self::Record { check: true } => record::check(),
        }
    }
}

impl Format {
    fn print(self, text: impl FnOnce() -> String, json: impl FnOnce() -> String) -> Result<(), Failure> {
        match self {
            Self::Text => print_plain(&text()),
            Self::Json => output::print(&json(), false),
        }
    }
}

fn print_plain(text: &str) -> Result<(), Failure> {
    output::print(&text.lines().map(|line| porchlight_report::plain(line) + "\n").collect::<String>(), false)
}

fn exit(holds: bool) -> Exit {
    if holds { Exit::Pass } else { Exit::Regressed }
}

fn key_digest(text: &str) -> Result<String, String> {
    let is_digest = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest
        .then(|| text.to_owned())
        .ok_or_else(|| "give the 64 hex digits that `sha256sum KEY_FILE` prints".to_owned())
}

impl From<porchlight_intake::Error> for Failure {
    fn from(error: porchlight_intake::Error) -> Self {
        Self::input(error)
    }
}
