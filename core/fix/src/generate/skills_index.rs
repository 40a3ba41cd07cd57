//! The Agent Skills index (draft 0.2.0) of the skills that the site has. No skill is made up.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Draft;
use crate::file::decoded;
use crate::site::SKILLS_INDEX;
use crate::{Kind, Skill, Task, seal};

const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Serialize)]
struct Index<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    skills: Vec<Entry<'a>>,
    generator: &'static str,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: String,
    r#type: &'static str,
    description: String,
    url: &'a str,
    digest: String,
}

#[derive(Deserialize)]
struct FrontMatter {
    name: String,
    description: String,
}

pub(super) fn add(draft: &mut Draft<'_>) {
    if !draft.wants(SKILLS_INDEX) {
        return;
    }
    let mut skills = Vec::new();
    for skill in &draft.site.skills {
        match entry(skill, &skills) {
            Ok(entry) => skills.push(entry),
            Err(action) => draft.out.tasks.push(Task::new(
                "skill-front-matter",
                "A skill is left out of the skills index",
                decoded(skill.path.strip_prefix(draft.site.base.path()).unwrap_or(&skill.path)),
                action,
                "Run `porchlight fix` again: the index lists the skill.",
            )),
        }
    }
    let index = Some(Index { schema: SCHEMA, skills, generator: seal::BLANK }).filter(|index| !index.skills.is_empty());
    if let Some(Ok(text)) = index.as_ref().map(serde_json::to_string_pretty) {
        draft.offer(Kind::SkillsIndex, SKILLS_INDEX, text + "\n");
    }
}

/// The error says what to do.
fn entry<'a>(skill: &'a Skill, earlier: &[Entry<'_>]) -> Result<Entry<'a>, &'static str> {
    let text = String::from_utf8_lossy(&skill.bytes);
    let yaml = text.trim_start_matches('\u{feff}').strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let FrontMatter { name, description } = yaml.and_then(|(yaml, _)| serde_saphyr::from_str(yaml).ok()).ok_or(
        "Start the file with YAML front matter that has `name` and `description`. Quote a value that holds a colon.",
    )?;
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    let description = description.trim().to_owned();
    if name.len() > MAX_NAME_CHARS || !name.split('-').all(is_word) {
        Err("Give it a `name` of at most 64 lower-case letters, digits and single hyphens.")
    } else if earlier.iter().any(|entry| entry.name == name) {
        Err("Give it a `name` that no other skill has.")
    } else if !(1..=MAX_DESCRIPTION_CHARS).contains(&description.chars().count()) {
        Err("Give it a `description` of 1 to 1,024 characters.")
    } else {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&skill.bytes)));
        Ok(Entry { name, r#type: "skill-md", description, url: &skill.path, digest })
    }
}
