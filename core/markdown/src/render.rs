//! Plain HTML to Markdown, with `htmd`.

use std::sync::LazyLock;

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use url::Url;

use crate::ConvertError;

/// `htmd` escapes these wherever they stand, and an agent would copy `site\_name` or `\$14`. Where CommonMark gives
/// them no meaning they travel as Unicode noncharacters, which exist for such private use.
const SHIELDS: [(char, char); 4] = [('$', '\u{fdd0}'), ('_', '\u{fdd1}'), ('&', '\u{fdd2}'), ('.', '\u{fdd3}')];

static CONVERTER: LazyLock<HtmlToMarkdown> = LazyLock::new(|| {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    HtmlToMarkdown::builder()
        .options(options)
        .add_handler(vec!["table"], table)
        .add_handler(vec!["del"], struck)
        .add_handler(vec!["samp"], literal)
        .add_handler(vec!["wbr"], |_: &dyn Handlers, _: &Element| Some("<br>".into()))
        .build()
});

pub(crate) fn markdown(plain_html: &str) -> Result<String, ConvertError> {
    let shielded = CONVERTER.convert(plain_html).map_err(|error| ConvertError::TooComplex(error.to_string()))?;
    let unshield = |own| SHIELDS.iter().find(|(_, shield)| *shield == own).map_or(own, |(character, _)| *character);
    Ok(shielded.chars().map(unshield).chain(['\n']).collect())
}

/// What never passes from a page: a shield, or a control character, which could drive a terminal.
pub(crate) fn is_reserved(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t') || ('\u{fdd0}'..='\u{fdef}').contains(&character)
}

/// Appends text to HTML. At the start of a line, `1.` would open a list.
pub(crate) fn shield(html: &mut String, text: &str, starts_line: bool) {
    let is_word = |character: char| character.is_alphanumeric();
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_harmless = match character {
            '$' => true,
            '_' => before.ends_with(is_word) && after.starts_with(is_word),
            '&' => !after.trim_start_matches(|own| is_word(own) || own == '#').starts_with(';'),
            '.' => !starts_line,
            _ => false,
        };
        match character {
            _ if is_harmless => {
                html.extend(SHIELDS.iter().find(|(own, _)| *own == character).map(|(_, shield)| shield))
            }
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '"' => html.push_str("&quot;"),
            _ if is_reserved(character) => {}
            _ => html.push(character),
        }
    }
}

pub(crate) fn shielded_url(url: &Url) -> String {
    let mut shielded = String::new();
    shield(&mut shielded, url.as_str(), true);
    shielded
}

/// `htmd`'s own pads cells with spaces, which cost tokens, and needs a header.
fn table(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let body = table.node.first_child()?;
    let mut rows = Vec::new();
    for row in body.children().iter() {
        let cell = |cell| handlers.walk_children_content(&cell, Context::INLINE).trim().replace('|', "\\|");
        rows.push(row.children().iter().map(cell).collect::<Vec<_>>());
    }
    let columns = rows.iter().map(Vec::len).max()?;
    let is_blank = |row: &Vec<String>| row.iter().all(String::is_empty);
    if rows.iter().all(is_blank) {
        return None;
    }
    // Only the header must have every column.
    rows[0].resize(columns, String::new());
    let line = |row: &Vec<String>| format!("| {} |\n", row.join(" | "));
    let lines: String = rows[1..].iter().filter(|row| !is_blank(row)).map(line).collect();
    Some(format!("\n\n{}{}|\n{lines}\n", line(&rows[0]), "|---".repeat(columns)).into())
}

fn struck(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(format!("~~{}~~", handlers.walk_children_content(element.node, Context::INLINE)).into())
}

fn literal(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(handlers.walk_children(element.node, Context { literal: true, ..Context::INLINE }))
}
