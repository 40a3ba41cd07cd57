use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn fixture(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name).canonicalize().unwrap().display().to_string()
}

/// An empty folder in which `porchlight` runs.
pub struct Workspace(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Workspace {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Workspace {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("porchlight"));
        command.args(args).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(args))
    }

    /// Without a browser, as JSON.
    pub fn scan(&self, target: &str, more: &[&str]) -> Run {
        self.run(&[&["scan", target, "--no-render", "--format", "json"], more].concat())
    }

    /// Against the baseline in this folder, as JSON.
    pub fn gate(&self, target: &str, more: &[&str]) -> Run {
        self.run(&[&["gate", target, "--format", "json"], more].concat())
    }
}

impl Run {
    pub fn of(mut command: Command) -> Self {
        let output = command.output().expect("the gate is built");
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let gate = serde_json::from_str::<Value>(&self.stdout)
            .map_or_else(|_| self.stdout.clone(), |report| report["gate"].to_string());
        assert_eq!(self.code, Some(code), "{gate}\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn check(&self, id: &str) -> Value {
        self.json()["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap().clone()
    }

    /// The ids under `regressions` or `warnings`, sorted and without repeats.
    pub fn checks_in(&self, list: &str) -> Vec<String> {
        let report = self.json();
        let ids =
            report["gate"][list].as_array().unwrap().iter().map(|change| change["check"].as_str().unwrap().to_owned());
        ids.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
