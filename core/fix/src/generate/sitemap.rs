//! sitemap.xml: one file, or an index of parts.

use quick_xml::escape::escape;
use url::Url;

use super::{Draft, MAX_FILE_BYTES, Outline};
use crate::{Kind, Page, seal};

/// The protocol's limit for one file.
const MAX_ENTRIES: usize = 50_000;

/// Gives the sitemaps that the site then has.
pub(super) fn add(draft: &mut Draft<'_>, outline: &Outline<'_>) -> Vec<Url> {
    let site = draft.site;
    let path = site.path("sitemap.xml");
    if !site.sitemaps.is_empty() {
        return site.sitemaps.clone();
    }
    if draft.wants(&path) && !outline.sections.is_empty() {
        let entry = |page: &Page| {
            let day = page.modified.map(|day| format!("<lastmod>{day}</lastmod>")).unwrap_or_default();
            format!("<url><loc>{}</loc>{day}</url>\n", escape(site.url(&page.path).as_str()))
        };
        let entries: Vec<String> = outline.entries().map(|listed| entry(listed.page)).collect();
        let longest = entries.iter().map(String::len).max().unwrap_or(1);
        let fits = entries.len() <= MAX_ENTRIES && entries.iter().map(String::len).sum::<usize>() <= MAX_FILE_BYTES;
        let text = if fits {
            document("urlset", &entries)
        } else {
            index(draft, entries.chunks(MAX_ENTRIES.min(MAX_FILE_BYTES / longest).max(1)))
        };
        draft.offer(Kind::Sitemap, &path, text);
    }
    draft.served(&path).into_iter().collect()
}

fn index<'a>(draft: &mut Draft<'_>, parts: impl Iterator<Item = &'a [String]>) -> String {
    let mut entries = Vec::new();
    for (at, part) in parts.enumerate() {
        let path = draft.site.path(&format!("sitemap-part-{}.xml", at + 1));
        draft.offer(Kind::SitemapPart, &path, document("urlset", part));
        entries
            .extend(draft.served(&path).map(|url| format!("<sitemap><loc>{}</loc></sitemap>\n", escape(url.as_str()))));
    }
    document("sitemapindex", &entries)
}

fn document(root: &str, entries: &[String]) -> String {
    let opening = format!("<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">");
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{opening}\n{}</{root}>\n{}",
        entries.concat(),
        seal::in_markup()
    )
}
