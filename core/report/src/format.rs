//! The formats, by name.

use std::str::FromStr;

use crate::{Report, json, terminal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// With colour codes: write it through a stream that strips them where they are not wanted.
    #[default]
    Text,
    Json,
}

impl Format {
    const NAMED: &[(&str, Self)] = &[("text", Self::Text), ("json", Self::Json)];

    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::NAMED.iter().map(|(name, _)| *name)
    }

    pub fn render(self, report: &Report<'_>) -> String {
        match self {
            Self::Text => terminal::render(report),
            Self::Json => json::render(report),
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::NAMED.iter().find(|(own, _)| *own == name).map(|(_, format)| *format);
        known.ok_or_else(|| format!("the formats are {}", Self::names().collect::<Vec<_>>().join(", ")))
    }
}
