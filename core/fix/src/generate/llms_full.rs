//! llms-full.txt: the text of every page in the site's main language.

use porchlight_checks::counted;

use super::{Draft, MAX_FILE_BYTES, Outline};
use crate::text::{brief, escaped};
use crate::{Kind, seal};

/// Gives the file's size in tokens, if it is generated.
pub(super) fn add(draft: &mut Draft<'_>, outline: &Outline<'_>) -> Option<usize> {
    let path = draft.site.path("llms-full.txt");
    draft.free_name(&path)?;
    let originals = outline.sections.iter().filter(|section| !section.is_translation);
    let (mut body, mut held) = (String::new(), 0);
    for page in originals.flat_map(|section| &section.entries).map(|entry| entry.page) {
        if let Some(text) = page.body().filter(|text| body.len() + text.len() < MAX_FILE_BYTES) {
            body += &format!("---\n\nSource: <{}>\n\n{text}\n", draft.site.url(&page.path));
            held += 1;
        }
    }
    let extent = match (held, outline.entries().count()) {
        (0, _) => return None,
        (_, all) if held == all => format!("This file holds the text of {}.", counted(all, "page")),
        (_, all) => format!("This file holds the text of {held} of the site's {all} pages."),
    };
    let (name, summary) = (brief(&outline.name), escaped(&outline.summary));
    let text = format!("# {name}\n\n> {summary}\n\n{extent}\n\n{body}{}", seal::in_markup());
    let tokens = porchlight_markdown::tokens(&text);
    draft.offer(Kind::FullText, &path, text);
    Some(tokens)
}
