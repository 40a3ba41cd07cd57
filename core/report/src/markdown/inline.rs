//! Keeps site text from being Markdown.
//!
//! Backslashes are not enough on GitHub, which finds mentions, issue numbers and addresses in the text after it has
//! removed them. It leaves code spans alone, so every word that could mean something goes into one.

use crate::plain;
use crate::site_text::shortened;

const MAX_CHARS: usize = 1000;

/// All of the text as one code span.
pub fn code(text: &str) -> String {
    let text = plain(&shortened(text, MAX_CHARS));
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A sentence that may quote the site. It must not start a line, where a dash or a number would start a list.
pub fn prose(text: &str) -> String {
    let text = plain(&shortened(text, MAX_CHARS));
    let mut pieces = Vec::new();
    let mut words = text.split(' ').filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        if is_inert(word) {
            pieces.push(word.to_owned());
            continue;
        }
        // A tag, and what our own wording puts in backticks, stay together.
        let mut run = word.to_owned();
        let is_open = |run: &str| {
            run.starts_with('`') && run.matches('`').count() == 1 || run.starts_with('<') && !run.contains('>')
        };
        while let Some(next) = words.next_if(|_| is_open(&run)) {
            run = format!("{run} {next}");
        }
        let (body, punctuation) = run.split_at(run.trim_end_matches(['.', ',', ';', ':']).len());
        let unquoted = body.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|rest| !rest.is_empty());
        pieces.push(code(unquoted.unwrap_or(body)) + punctuation);
    }
    pieces.join(" ")
}

fn is_inert(word: &str) -> bool {
    let word = word.trim_end_matches([':', '.', ',', ';', ')']).to_ascii_lowercase();
    let is_plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || ".,;'\"()-/%?!=+".contains(c);
    let is_commit = |part: &str| part.len() >= 7 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    // `GH-7`, and whatever prefixes a repository has set up for its tracker.
    let is_ticket =
        word.as_bytes().windows(3).any(|at| at[0].is_ascii_alphabetic() && at[1] == b'-' && at[2].is_ascii_digit());
    word.chars().all(is_plain)
        && !word.contains("www.")
        && !is_ticket
        && !word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_could_act_become_code() {
        for (text, expected) in [
            ("the page (2 of 3) is 40% text: fine.", "the page (2 of 3) is 40% text: fine."),
            ("ask @team, see #12 or GH-7.", "ask `@team`, see `#12` or `GH-7`."),
            ("www.a.example https://a.example a@b.example", "`www.a.example` `https://a.example` `a@b.example`"),
            ("![x](y) <img> a|b :tada: $x$ 3f9a1c7", "`![x](y)` `<img>` `a|b` `:tada`: `$x$` `3f9a1c7`"),
            ("run `porchlight accept`, then", "run `porchlight accept`, then"),
            ("a ` @b", "a `` ` @b ``"),
            ("`a``@b` é*", "``` a``@b ``` `é*`"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }
}
