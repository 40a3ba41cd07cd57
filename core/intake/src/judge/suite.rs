//! A corpus whose members the caller can read and run. Its manifest is derived from its files.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::digest;
use crate::error::{Error, Result};
use crate::field::{Field, quoted};
use crate::native::{Judgement, MemberResult, tally};
use crate::root::Root;

pub struct Suite {
    pub name: &'static str,
    /// Of the files that hold members. They lie directly in the corpus's folder.
    pub suffix: &'static str,
    /// The kinds of member that the checker must refuse.
    pub refusing_kinds: &'static [&'static str],
    /// The members in a file, from its name without the suffix and its text; or what is wrong with it.
    pub read: fn(&str, &str) -> std::result::Result<Vec<Member>, String>,
}

pub struct Member {
    pub id: String,
    pub kind: &'static str,
    /// What the checker must give, in words.
    pub expected: String,
    /// Fails with what it gave instead.
    pub run: Box<dyn Fn() -> std::result::Result<(), String> + Sync>,
}

pub struct Entry {
    pub member: Member,
    /// From the corpus's folder.
    pub file: String,
    pub file_digest: String,
}

pub struct Corpus {
    name: &'static str,
    pub entries: Vec<Entry>,
}

impl Corpus {
    pub fn read(suite: &Suite, folder: &Root) -> Result<Self> {
        let (mut entries, mut ids) = (Vec::new(), BTreeSet::new());
        for file in folder.list("", false)? {
            let Some(stem) = file.strip_suffix(suite.suffix) else { continue };
            let broken = |fault: &str| {
                Error::new(format!("{}: {}", quoted(&file), fault.trim_end()), "mend that file of the corpus")
            };
            let bytes = folder.read(&file)?.ok_or_else(|| broken(folder.why_unresolved(&file)))?;
            let text = str::from_utf8(&bytes).map_err(|error| broken(&error.to_string()))?;
            let (members, file_digest) = ((suite.read)(stem, text).map_err(|error| broken(&error))?, digest::of(text));
            if members.is_empty() {
                return Err(broken("it holds no member"));
            }
            for member in members {
                if !ids.insert(member.id.clone()) {
                    return Err(broken(&format!("two members have the id {}", quoted(&member.id))));
                }
                entries.push(Entry { member, file: file.clone(), file_digest: file_digest.clone() });
            }
        }
        Ok(Self { name: suite.name, entries })
    }

    pub fn ids(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.member.id.as_str()).collect()
    }

    pub fn digest(&self) -> String {
        digest::of_corpus(self.entries.iter().map(|entry| (&entry.file, &entry.file_digest)))
    }

    pub fn manifest(&self) -> Value {
        let vectors = self.entries.iter().map(|Entry { member, file, .. }| {
            json!({"id": member.id, "file": file, "kind": member.kind, "expected": member.expected})
        });
        json!({
            "schema": "porchlight.corpus/1",
            "suite": self.name,
            "corpusDigest": self.digest(),
            "counts": tally(self.entries.iter().map(|entry| entry.member.kind)),
            "vectors": vectors.collect::<Value>(),
        })
    }

    pub fn judge(&self, manifest: &Field<'_>, out: &mut Judgement) {
        let declared: BTreeSet<&str> = manifest.each("vectors").filter_map(|entry| entry.get("id").text()).collect();
        for id in declared.symmetric_difference(&self.ids().into_iter().collect()) {
            let place =
                if declared.contains(id) { "the manifest, but in no file" } else { "a file, but not in the manifest" };
            out.findings.push(format!("{} is in {place}", quoted(id)));
        }
        let derived = self.manifest();
        let differing =
            ["corpusDigest", "counts", "vectors"].into_iter().filter(|key| manifest.value[key] != derived[key]);
        out.findings.extend(differing.map(|key| format!("the manifest's `{key}` is not what the files give")));
        out.members = self.run();
    }

    /// On every core, with the results in the members' order.
    fn run(&self) -> Vec<MemberResult> {
        let jobs: Vec<_> = self.entries.iter().map(|entry| (&entry.member, OnceLock::new())).collect();
        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
                scope.spawn(|| {
                    while let Some((member, result)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                        result.get_or_init(&member.run);
                    }
                });
            }
        });
        let results = jobs.iter().map(|(member, result)| MemberResult {
            id: member.id.clone(),
            kind: member.kind.to_owned(),
            findings: result.get_or_init(&member.run).clone().err().into_iter().collect(),
        });
        results.collect()
    }
}
