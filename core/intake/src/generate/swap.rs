//! The swap-and-re-pin test: can a file of the package that is no member change the result?

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::scratch::{Files, Run, Scratch};
use super::{Publication, abort};
use crate::digest;
use crate::error::Result;
use crate::field::quoted;
use crate::judge::Corpus;
use crate::root::join;

/// Each such file with its evidence, save for the grounds that guard it.
pub fn artifacts(publication: &Publication<'_>, files: &Files, corpus: &Corpus, baseline: &Run) -> Result<Vec<Value>> {
    let members: BTreeSet<&str> = corpus.entries.iter().map(|entry| entry.file.as_str()).collect();
    let mut others: BTreeSet<String> = members.iter().map(|file| join(publication.corpus, file)).collect();
    others.insert(publication.manifest());
    let test = |(path, bytes): (&String, &Vec<u8>)| {
        let mut copy = swapped(files, path);
        let (old, new) = (digest::of(bytes), copy.digest(path).unwrap_or_default());
        let package = files.at(publication.corpus).map(|(other, _)| other).filter(|other| *other != path);
        let moved: Vec<&String> = package.filter(|other| replace(&mut copy, other, &old, &new)).collect();
        let pins =
            members.iter().filter_map(|file| Some(((*file).to_owned(), copy.digest(&join(publication.corpus, file))?)));
        let (before, after) = (corpus.digest(), digest::of_corpus(pins));
        replace(&mut copy, &publication.manifest(), &before, &after);
        let result = Scratch::with(&copy)?.run(publication.program, &publication.arguments("json"))?.result();
        Ok(json!({
            "path": path,
            "sha256": old,
            "serialization": "bytes",
            "consumed": if result == baseline.result() { "unconsumed" } else { "consumed" },
            "evidence": {
                "test": "swap-and-re-pin",
                "baseline": baseline.result(),
                "swapped": result,
                "swapped-in": new,
                "pins-moved": moved,
                "corpus-digest": if before == after { "unchanged" } else { "recomputed" },
            },
        }))
    };
    files.at(publication.corpus).filter(|(path, _)| !others.contains(*path)).map(test).collect()
}

/// Swaps each unconsumed artifact again with no pin moved, and notes what the reader then raises.
pub fn find_guards(record: &mut Value, files: &Files) -> Result<()> {
    let artifacts = record["artifacts"].as_array().into_iter().flatten().enumerate();
    let unconsumed = artifacts.filter(|(_, artifact)| artifact["consumed"] == "unconsumed");
    let unconsumed: Vec<_> =
        unconsumed.filter_map(|(index, artifact)| Some((index, artifact["path"].as_str()?.to_owned()))).collect();
    // Until it has been measured, the field needs a value that raises no ground of its own.
    for (index, _) in &unconsumed {
        record["artifacts"][index]["evidence"]["refused-by"] = json!(["W3C-I-002"]);
    }
    for (index, path) in &unconsumed {
        let raised = Scratch::with(&swapped(files, path))?.read(record)?.ids();
        if raised.is_empty() {
            return Err(abort(format!("no ground notices when {} is replaced", quoted(path))));
        }
        record["artifacts"][index]["evidence"]["refused-by"] = json!(raised);
    }
    Ok(())
}

fn swapped(files: &Files, path: &str) -> Files {
    let (mut copy, mut line) = (files.clone(), format!("This stands in for {path}.\n"));
    if files.digest(path) == Some(digest::of(&line)) {
        line.insert(0, '!');
    }
    copy.insert(path.to_owned(), line);
    copy
}

/// Whether the file held the digest `old`.
fn replace(files: &mut Files, path: &str, old: &str, new: &str) -> bool {
    let Some(bytes) = files.0.get_mut(path) else { return false };
    let starts: Vec<usize> = memchr::memmem::find_iter(bytes, old).collect();
    starts.iter().for_each(|start| bytes[*start..][..new.len()].copy_from_slice(new.as_bytes()));
    !starts.is_empty()
}
