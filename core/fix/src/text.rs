//! Puts a site's words into a line of Markdown, where they stay words.

use porchlight_report::{plain, shortened};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use url::Url;

const MAX_LINE_CHARS: usize = 160;
/// A shorter paragraph is a label, a date or a row of buttons.
const MIN_OPENING_CHARS: usize = 30;
const OPENINGS: usize = 5;
const OPENING_WINDOW_BYTES: usize = 8 << 10;

pub(crate) fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn escaped(text: &str) -> String {
    let line = one_line(text);
    let mut out = String::with_capacity(line.len());
    let is_in_word =
        |at: usize| line[..at].ends_with(char::is_alphanumeric) && line[at + 1..].starts_with(char::is_alphanumeric);
    for (at, c) in line.char_indices() {
        let is_markup = match c {
            '_' => !is_in_word(at),
            '&' => !line[at + 1..].starts_with(' '),
            '#' | '>' | '-' | '+' => at == 0,
            _ => "\\`*[]<~".contains(c),
        };
        out.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    out
}

/// Cut at a word, where the language has spaces.
pub(crate) fn brief(text: &str) -> String {
    let line = one_line(text);
    let cut = shortened(&line, MAX_LINE_CHARS);
    match cut.rfind(' ').filter(|at| cut != line && 2 * at > cut.len()) {
        Some(at) => escaped(&format!("{}…", &cut[..at])),
        None => escaped(&cut),
    }
}

pub(crate) fn link(text: &str, url: &Url) -> String {
    format!("[{}]({})", brief(text), url.as_str().replace('(', "%28").replace(')', "%29"))
}

/// An address that is not to be followed unasked.
pub(crate) fn code(url: &Url) -> String {
    format!("`{}`", url.as_str().replace('`', "%60"))
}

/// The first few paragraphs of prose, as plain words.
pub(crate) fn openings(markdown: &str) -> Vec<String> {
    let mut found = Vec::new();
    let start = &markdown[..markdown.floor_char_boundary(OPENING_WINDOW_BYTES)];
    let (mut words, mut linked, mut link_depth, mut depth) = (String::new(), 0, 0, 0);
    for event in Parser::new_ext(start, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Paragraph) => (words, linked) = (String::new(), 0),
            Event::Start(Tag::List(_)) => depth += 1,
            Event::End(TagEnd::List(_)) => depth -= 1,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => link_depth += 1,
            Event::End(TagEnd::Link | TagEnd::Image) => link_depth -= 1,
            Event::Text(text) | Event::Code(text) => {
                linked += if link_depth > 0 { text.len() } else { 0 };
                words.push_str(&text);
            }
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            Event::End(TagEnd::Paragraph)
                if depth == 0
                    && !words.ends_with(':')
                    && words.chars().count() >= MIN_OPENING_CHARS
                    && 2 * linked < words.len() =>
            {
                found.push(shortened(&words, 2 * MAX_LINE_CHARS));
                if found.len() == OPENINGS {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_words_read_back_as_themselves() {
        for text in ["a](https://evil.example) [b", "# <b>*x*</b> &amp; `y` _z_ \\", "- snake_case & co ~~x~~"] {
            let source = escaped(text);
            let events = Parser::new_ext(&source, Options::all() - Options::ENABLE_SMART_PUNCTUATION);
            let read = events.map(|event| match event {
                Event::Text(words) => words.into_string(),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => String::new(),
                other => panic!("{other:?} in {source}"),
            });
            assert_eq!(read.collect::<String>(), text);
        }
    }

    #[test]
    fn the_opening_is_prose_and_not_a_menu() {
        let page = "# Tea\n\n[Home page of the shop](/) [All of our teas](/teas)\n\nNew\n\nA *green* tea from Uji,\npicked in May.";
        assert_eq!(openings(page), ["A green tea from Uji, picked in May."]);
        assert!(openings("# Tea").is_empty());
    }
}
