//! Tells a generated file from one that a person wrote or edited since.
//!
//! Each generated file ends with a digest of its own name and text. So the answer needs no state, and holds in a
//! fresh checkout, on another machine, and for the copy that a site serves.

use sha2::{Digest, Sha256};

const LABEL: &str = "porchlight.seal/1 ";
/// What a generator writes where the seal goes: after all of the site's text, within [`TAIL_BYTES`] of the end.
pub(crate) const BLANK: &str = "porchlight.seal/1 0000000000000000";
const DIGITS: usize = BLANK.len() - LABEL.len();
pub(crate) const TAIL_BYTES: usize = 512;

/// Where the digits stand, and what they must be. Carriage returns do not count, since Git may add them.
fn expected(name: &str, text: &str) -> Option<(usize, String)> {
    let at = text.rfind(LABEL)? + LABEL.len();
    let mut digest = Sha256::new().chain_update(name).chain_update("\n");
    [&text[..at], text.get(at + DIGITS..)?].iter().flat_map(|part| part.split('\r')).for_each(|run| digest.update(run));
    Some((at, hex::encode(&digest.finalize()[..DIGITS / 2])))
}

pub(crate) fn sealed(name: &str, mut text: String) -> String {
    if let Some((at, digits)) = expected(name, &text) {
        text.replace_range(at..at + DIGITS, &digits);
    }
    text.shrink_to_fit();
    text
}

/// Whether this is a generated file, unchanged and under its own name.
pub(crate) fn is_intact(name: &str, bytes: &[u8]) -> bool {
    let holds = |text: &str| expected(name, text).is_some_and(|(at, digits)| text[at..].starts_with(&digits));
    is_marked(bytes) && std::str::from_utf8(bytes).is_ok_and(holds)
}

/// Whether it ends as generated files do, edited or not.
pub(crate) fn is_marked(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]).contains(LABEL)
}

/// The last line of a Markdown or XML file.
pub(crate) fn in_markup() -> String {
    format!("<!-- {BLANK} -->\n")
}

/// The last line of a file whose comments start with `#`.
pub(crate) fn in_comment() -> String {
    format!("# Generated; once edited, it is left alone. {BLANK}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_or_another_name_breaks_the_seal_but_line_endings_do_not() {
        let text = sealed("a.md", format!("# Tea\n\nIt quotes {BLANK}.\n{}", in_markup()));
        assert!(is_intact("a.md", text.as_bytes()) && is_intact("a.md", text.replace('\n', "\r\n").as_bytes()));
        assert!(!is_intact("b.md", text.as_bytes()));
        let cut_in_a_character = format!("{LABEL}a{}", "é".repeat(20));
        for edited in [text.replace("Tea", "Tee"), format!("{text}\n"), LABEL.to_owned(), cut_in_a_character] {
            assert!(!is_intact("a.md", edited.as_bytes()), "{edited}");
        }
    }
}
