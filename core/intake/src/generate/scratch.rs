//! Copies of a package that hold no link to the real files, and runs of the checker in them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::abort;
use crate::error::{Error, Result};
use crate::field::quoted;
use crate::ground::Refusals;
use crate::limits::RUN_TIME;
use crate::record::Record;
use crate::root::{Root, read_document, within};
use crate::{digest, grounds};

/// By their paths from the root.
#[derive(Clone, Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn copied(root: &Root, paths: &[&str]) -> Result<Self> {
        let unusable = |path: &str| {
            let cause = format!("{} {}", quoted(path), root.why_unresolved(path));
            Error::new(cause, "the corpus and the checker's sources must be regular files with plain names")
        };
        let mut files = Self::default();
        for (path, _) in root.listing(paths)?.map_err(|path| unusable(&path))? {
            let bytes = root.read(&path)?.ok_or_else(|| unusable(&path))?;
            files.insert(path, bytes);
        }
        Ok(files)
    }

    pub fn insert(&mut self, path: String, bytes: impl AsRef<[u8]>) {
        self.0.insert(path, bytes.as_ref().to_vec());
    }

    pub fn digest(&self, path: &str) -> Option<String> {
        self.0.get(path).map(digest::of)
    }

    /// The file at `place`, or those below it.
    pub fn at<'a>(&'a self, place: &'a str) -> impl Iterator<Item = (&'a String, &'a Vec<u8>)> {
        self.0.iter().filter(move |(path, _)| *path == place || within(place, path).is_some())
    }
}

pub struct Scratch(TempDir);

pub struct Run {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub exit_code: i32,
}

impl Scratch {
    pub fn with(files: &Files) -> Result<Self> {
        let copy = || {
            let folder = tempfile::Builder::new().prefix("porchlight-intake-").tempdir()?;
            for (path, bytes) in &files.0 {
                let place = folder.path().join(path);
                place.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(place, bytes)?;
            }
            Ok(Self(folder))
        };
        copy().map_err(|error: io::Error| {
            Error::new(format!("cannot make a scratch copy: {error}"), "check the temporary folder and its free space")
        })
    }

    pub fn read(&self, record: &Value) -> Result<Refusals> {
        grounds::raised(&Record::new(record), Some(&Root::open(self.0.path())?))
    }

    pub fn run(&self, program: &Path, arguments: &[&str]) -> Result<Run> {
        let (status, [stdout, stderr]) =
            self.wait_for(program, arguments).map_err(|error| abort(format!("cannot run {program:?}: {error}")))?;
        Ok(Run {
            exit_code: status.code().ok_or_else(|| abort(format!("the checker ended with {status}")))?,
            stdout: read_document(Path::new("the checker's output"), stdout)?,
            stderr: read_document(Path::new("the checker's errors"), stderr)?,
        })
    }

    /// Output goes to files, which unlike pipes never fill up while nobody reads them.
    fn wait_for(&self, program: &Path, arguments: &[&str]) -> io::Result<(std::process::ExitStatus, [File; 2])> {
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0).stdin(Stdio::null());
        let (mut child, start) =
            (command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?, Instant::now());
        while child.try_wait()?.is_none() {
            if start.elapsed() > RUN_TIME {
                child.kill().and_then(|()| child.wait())?;
                return Err(io::Error::other(format!("it took more than {} minutes", RUN_TIME.as_secs() / 60)));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        stdout.rewind().and_then(|()| stderr.rewind())?;
        Ok((child.wait()?, [stdout, stderr]))
    }
}

impl Run {
    pub fn without_complaint(self) -> Result<Self> {
        match self.stderr.is_empty() {
            true => Ok(self),
            false => Err(abort(format!("the checker complained: {}", quoted(&String::from_utf8_lossy(&self.stderr))))),
        }
    }

    pub fn text(&self) -> Result<String> {
        String::from_utf8(self.stdout.clone()).map_err(|error| abort(format!("the checker's output: {error}")))
    }

    /// The complete native result.
    pub fn result(&self) -> Value {
        json!({"sha256": digest::of(&self.stdout), "exit-code": self.exit_code})
    }
}
