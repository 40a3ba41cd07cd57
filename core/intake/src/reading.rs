//! Reads one record, and says what was found.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::causes::Group;
use crate::cautions::{self, Cautions, WRONG_KEY};
use crate::error::{Error, Result};
use crate::field::Field;
use crate::ground::{self, Refusals};
use crate::record::Record;
use crate::root::{Root, read_document};
use crate::{grounds, json};

const NEED_FILES: &str = "grounds 003, 008, 023, 024 and 028, and parts of 002, 019, 025, 026 and 033";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder that the record's paths start from. Without one, no file is checked.
    pub root: Option<PathBuf>,
    /// The file is a member of the reference corpus, which wraps a record and may name its root.
    pub is_member: bool,
    /// Any caution fails the record.
    pub is_strict: bool,
    /// The SHA-256 of the key file that must have signed the digest list.
    pub trusted_key: Option<String>,
}

/// The grounds and the cautions that one record draws.
#[derive(Debug)]
pub struct Reading {
    root: Option<PathBuf>,
    is_strict: bool,
    looks_like_a_member: bool,
    refusals: Refusals,
    cautions: Cautions,
}

impl Reading {
    /// # Errors
    /// If the file is not JSON, the root is no folder, a file cannot be read, or a limit is passed.
    pub fn of(file: &Path, options: &Options) -> Result<Self> {
        let bytes = read_document(file, File::open(file).map_err(|error| Error::reading(file, &error))?)?;
        let document = json::require(&file.to_string_lossy(), &bytes)?;
        let (folder, root) = match &options.root {
            Some(folder) => Some((folder.clone(), Root::open(folder)?)),
            None if options.is_member => root_of_member(file, &Field::top(&document).get("root"))?,
            None => None,
        }
        .unzip();
        let record = Record::new(if options.is_member { &document["record"] } else { &document });
        Ok(Self {
            root: folder,
            is_strict: options.is_strict,
            looks_like_a_member: record.value["format"].is_null() && record.value["record"].is_object(),
            refusals: grounds::raised(&record, root.as_ref())?,
            cautions: cautions::raised(&record, root.as_ref(), options.trusted_key.as_deref()),
        })
    }

    /// It is admitted, and draws no caution that the options forbid.
    pub fn passes(&self) -> bool {
        self.refusals.0.is_empty() && self.failing_cautions().is_empty()
    }

    fn failing_cautions(&self) -> Vec<&'static str> {
        self.cautions.0.keys().copied().filter(|name| self.is_strict || *name == WRONG_KEY).collect()
    }

    pub fn text(&self) -> String {
        let mut lines = vec![match &self.root {
            Some(root) => format!("files: read under {root:?}, for {NEED_FILES}"),
            None => format!("files: none read; --root would test {NEED_FILES}"),
        }];
        let mut describe = |label: String, group: &Group| {
            lines.extend(group.shown.iter().map(|cause| format!("{label}: {}: {}", cause.at, cause.reason)));
            lines.extend((group.omitted > 0).then(|| format!("{label}: and {} more", group.omitted)));
        };
        self.refusals.0.iter().for_each(|(ground, group)| describe(format!("REFUSE {}", ground::id(*ground)), group));
        self.cautions.0.iter().for_each(|(name, group)| describe(format!("CAUTION {name}"), group));
        if self.looks_like_a_member {
            lines.push("help: this file wraps a record, as the members of a corpus do; add --member".to_owned());
        }
        lines.push(match (self.refusals.ids().join(", "), self.failing_cautions().join(", ")) {
            (grounds, _) if !grounds.is_empty() => format!("verdict: refused under [{grounds}]"),
            (_, cautions) if !cautions.is_empty() => format!("verdict: fails the cautions [{cautions}], but no ground"),
            _ if self.root.is_none() => "verdict: admitted, but no file was checked".to_owned(),
            _ => "verdict: admitted".to_owned(),
        });
        lines.join("\n") + "\n"
    }

    pub fn json(&self) -> String {
        let grounds = self.refusals.0.iter().map(|(ground, Group { shown, omitted })| {
            let (criterion, title) = ground::about(*ground);
            json!({"id": ground::id(*ground), "criterion": criterion, "title": title, "causes": shown, "omitted": omitted})
        });
        let cautions = self.cautions.0.iter();
        let cautions =
            cautions.map(|(id, Group { shown, omitted })| json!({"id": id, "causes": shown, "omitted": omitted}));
        json::pretty(json!({
            "schema": "porchlight.intake/1",
            "verdict": if self.refusals.0.is_empty() { "admitted" } else { "refused" },
            "passes": self.passes(),
            "root": self.root.as_deref().map(Path::to_string_lossy),
            "grounds": grounds.collect::<Value>(),
            "cautions": cautions.collect::<Value>(),
        }))
    }
}

/// A member lies in a folder of the corpus, and names its root from the corpus.
fn root_of_member(file: &Path, name: &Field<'_>) -> Result<Option<(PathBuf, Root)>> {
    if name.value.is_null() {
        return Ok(None);
    }
    let folder = file.parent().unwrap_or(Path::new(""));
    let corpus = folder.join("..").canonicalize().map_err(|error| Error::reading(folder, &error))?;
    let path = name.string().unwrap_or("");
    let root = Root::open(&corpus)?.below(path)?.ok_or_else(|| {
        Error::new(format!("the member's root is {name}, which is no folder under {corpus:?}"), "name one with --root")
    })?;
    Ok(Some((corpus.join(path), root)))
}
