//! Reads a text or TOML file however an editor saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    #[error("cannot read {path}: {source}\nhelp: check the path that --config gives")]
    Unreadable { path: String, source: io::Error },
    #[error("{path}:{line}: {message}\nhelp: {help}")]
    Invalid { path: String, line: usize, message: String, help: String },
}

/// UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it. A larger file than `max_bytes` is an error.
pub fn read_text(path: &Path, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// `T` should deny unknown fields: the error for one then names the nearest known key.
pub fn parse<T: DeserializeOwned>(path: &Path) -> Result<T, ConfigError> {
    let name = path.display().to_string();
    let text = read_text(path, 4 << 20).map_err(|source| ConfigError::Unreadable { path: name.clone(), source })?;
    parse_text(&text, name)
}

/// The error never quotes the line, which may hold a header's secret.
pub(crate) fn parse_text<T: DeserializeOwned>(text: &str, path: String) -> Result<T, ConfigError> {
    toml::from_str(text).map_err(|error| {
        let line =
            text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
        let (message, help) = explain(error.message().trim());
        let is_pasted = text.lines().nth(line - 1).is_some_and(|line| line.contains(['\u{a0}', '“', '”', '‘', '’']));
        let help = if is_pasted && text.parse::<toml::Table>().is_err() {
            "the line holds a no-break space or a curly quote; type it again with plain ones".to_owned()
        } else {
            help
        };
        ConfigError::Invalid { path, line, message, help }
    })
}

fn explain(message: &str) -> (String, String) {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let kind = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    if let (Some((_, kind)), Some(written)) = (kind, quoted.next()) {
        let known: Vec<&str> = quoted.collect();
        let help = match nearest(written, known.iter().copied()) {
            Some(meant) if kind == "key" => format!("the nearest known key is `{meant}`"),
            _ => format!("write one of: {}", known.join(", ")),
        };
        return (format!("unknown {kind} `{}`", written.escape_debug()), help);
    }
    let unquoted = match message.strip_prefix("invalid type: string \"").and_then(|rest| rest.rsplit_once("\", ")) {
        Some((_, expected)) => format!("invalid type: a string, {expected}"),
        None => message.to_owned(),
    };
    match unquoted.split_once("\nhelp: ") {
        Some((message, help)) => (message.to_owned(), help.to_owned()),
        None => (unquoted, "docs/config.md lists every key with an example".to_owned()),
    }
}

/// The known word that a mistyped one most likely means.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |word: &str| strsim::jaro_winkler(&written.to_lowercase(), &word.to_lowercase());
    known.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}
