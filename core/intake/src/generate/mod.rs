//! Makes the record of a corpus by running its checker. Everything happens in scratch copies of the files.

mod fields;
mod scratch;
mod swap;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use self::scratch::{Files, Run, Scratch};
use crate::error::{Error, Result};
use crate::field::quoted;
use crate::judge::{Corpus, MANIFEST, Suite};
use crate::native::{Aggregate, Judgement};
use crate::root::{Root, join};
use crate::{digest_list, json};

const RECORD: &str = "record.json";
const CASES: &str = "cases.json";
const SUMMARY: &str = "summary.txt";
const DEPENDENCIES: &str = "dependencies.txt";
const LIST: &str = "DIGESTS.txt";
const SIGNATURE: &str = "DIGESTS.txt.sig";
const KEY: &str = "key.pub";

/// A corpus, and the checker that is its own reference. Paths start from `root`.
pub struct Publication<'a> {
    pub root: &'a Path,
    pub suite: &'a Suite,
    pub corpus: &'a str,
    /// The folder for the record and what it refers to. It must lie outside the corpus and the sources.
    pub output: &'a str,
    /// Run as `PROGRAM intake judge CORPUS`, with no shell.
    pub program: &'a Path,
    pub build_command: &'a str,
    /// The compiler that built `program`.
    pub rust_version: &'a str,
    /// The files and folders that decide the results. They include `routine_file`.
    pub sources: &'a [&'a str],
    /// Where the corpus digest is computed.
    pub routine_file: &'a str,
    /// A list of the libraries that the sources are built with.
    pub dependencies: &'a str,
    /// What the run does not show, besides what the generator can tell for itself.
    pub leaves_open: &'a [&'a str],
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The record, the manifest and the checker's output, by their paths from the root.
    pub files: BTreeMap<String, String>,
    /// An honest record of a failing run is admitted too, so ask this whether the run held.
    pub judgement: Judgement,
}

/// What the runs of the checker gave.
struct Measured {
    first: Run,
    /// From another process, in another copy of the files.
    replay: Run,
    summary: String,
    judgement: Judgement,
    aggregate: Aggregate,
}

impl Publication<'_> {
    /// The record's file in a publication's `output` folder.
    pub fn record_in(output: &str) -> String {
        join(output, RECORD)
    }

    /// Runs the checker three times, and once more for each file of the corpus that is no member. Writes nothing.
    ///
    /// # Errors
    /// If a file cannot be read, or the runs give nothing that an honest record could be made of.
    pub fn generate(&self) -> Result<Generated> {
        let root = Root::open(self.root)?;
        let mut files = Files::copied(&root, &[&[self.corpus], self.sources].concat())?;
        let folder = root.below(self.corpus)?.ok_or_else(|| abort(format!("{} is no folder", quoted(self.corpus))))?;
        let corpus = Corpus::read(self.suite, &folder)?;
        let manifest = json::pretty(corpus.manifest());
        files.insert(self.manifest(), &manifest);

        let measured = self.measure(&files, &corpus)?;
        // A shorter name is allowed, but readers that predate that rule would refuse it.
        let list = digest_list::line(&corpus.digest(), &self.manifest(), self.suite.name, corpus.entries.len());
        if let (Some(key), Some(signature)) = (root.read(&self.out(KEY))?, root.read(&self.out(SIGNATURE))?)
            && digest_list::verify(list.as_bytes(), &key, &signature).is_ok()
        {
            files.insert(self.out(KEY), key);
            files.insert(self.out(SIGNATURE), signature);
        }
        let mut written = BTreeMap::from([
            (self.manifest(), manifest),
            (self.out(CASES), measured.first.text()?),
            (self.out(SUMMARY), measured.summary.clone()),
            (self.out(DEPENDENCIES), self.dependencies.to_owned()),
            (self.out(LIST), list),
        ]);
        written.iter().for_each(|(path, text)| files.insert(path.clone(), text));

        let artifacts = swap::artifacts(self, &files, &corpus, &measured.replay)?;
        let mut record = fields::record(self, &files, &corpus, &measured, artifacts);
        swap::find_guards(&mut record, &files)?;
        require_admitted(&record, &files)?;
        written.insert(self.out(RECORD), json::pretty(record));
        Ok(Generated { files: written, judgement: measured.judgement })
    }

    fn measure(&self, files: &Files, corpus: &Corpus) -> Result<Measured> {
        let scratch = Scratch::with(files)?;
        let first = scratch.run(self.program, &self.arguments("json"))?.without_complaint()?;
        let judgement: Judgement = serde_json::from_slice(&first.stdout)
            .map_err(|error| abort(format!("the checker's output is not a list of results: {error}")))?;
        if let Some(finding) = judgement.findings.first() {
            return Err(abort(format!("the checker found fault with the corpus: {}", quoted(finding))));
        }
        if !judgement.members.iter().map(|member| member.id.as_str()).eq(corpus.ids()) {
            return Err(abort("the checker's results are not those of the manifest's members"));
        }
        let replay = Scratch::with(files)?.run(self.program, &self.arguments("json"))?.without_complaint()?;
        if replay.result() != first.result() {
            return Err(abort("two runs of the checker gave different results"));
        }
        let summary = scratch.run(self.program, &self.arguments("text"))?.without_complaint()?.text()?;
        let aggregate =
            Aggregate::of_summary(summary.as_bytes()).ok_or_else(|| abort("the checker printed no summary"))?;
        Ok(Measured { first, replay, summary, judgement, aggregate })
    }

    fn arguments<'a>(&'a self, format: &'a str) -> [&'a str; 5] {
        ["intake", "judge", self.corpus, "--format", format]
    }

    fn manifest(&self) -> String {
        join(self.corpus, MANIFEST)
    }

    fn out(&self, name: &str) -> String {
        join(self.output, name)
    }
}

fn require_admitted(record: &Value, files: &Files) -> Result<()> {
    let refusals = Scratch::with(files)?.read(record)?;
    let Some(cause) = refusals.0.values().flat_map(|group| &group.shown).next() else { return Ok(()) };
    Err(abort(format!("the record would be refused under {:?}: {}: {}", refusals.ids(), cause.at, cause.reason)))
}

fn abort(cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("no record was made: {cause}"),
        "run `porchlight intake judge` on the corpus, and mend what it shows",
    )
}
