//! sitemap.md: every page by its title, under the site's sections.

use super::{Draft, MAX_FILE_BYTES, Outline};
use crate::text::{brief, link};
use crate::{Kind, seal};

pub(super) fn add(draft: &mut Draft<'_>, outline: &Outline<'_>) {
    let site = draft.site;
    if outline.sections.is_empty() || outline.has_page_at(&site.path("sitemap")) {
        return;
    }
    let mut text = format!("# {}: sitemap\n\n", brief(&outline.name));
    for section in &outline.sections {
        let lines =
            section.entries.iter().map(|entry| format!("- {}\n", link(&entry.title, &site.url(&entry.page.path))));
        text += &format!("## {}\n\n{}\n", brief(&section.heading), lines.collect::<String>());
    }
    if text.len() <= MAX_FILE_BYTES {
        draft.offer(Kind::MarkdownSitemap, &site.path("sitemap.md"), text + &seal::in_markup());
    }
}
