//! agents.md: what the site is, and the files through which an agent can use it.

use url::Url;

use super::{Draft, Outline};
use crate::site::{API_CATALOG, SECURITY_TXT, SKILLS_INDEX};
use crate::text::{brief, code, escaped, link};
use crate::{Kind, seal};

pub(super) fn add(draft: &mut Draft<'_>, outline: &Outline<'_>, sitemaps: &[Url]) {
    let site = draft.site;
    let Some(entry) = outline.entries().next().filter(|_| !outline.has_page_at(&site.path("agents"))) else { return };
    let usage = [
        ("Home page", Some(site.url(&entry.page.path)), "where a visit to the site starts"),
        ("llms.txt", draft.served(&site.path("llms.txt")), "an index of the pages"),
        ("llms-full.txt", draft.served(&site.path("llms-full.txt")), "the pages' text in one file"),
        ("Sitemap", sitemaps.first().cloned(), "the pages' addresses"),
        ("API catalog", draft.served(API_CATALOG), "the site's APIs"),
        ("Skills", draft.served(SKILLS_INDEX), "the site's agent skills"),
    ];
    let contact = [
        ("Contact", site.facts.contact().cloned(), "for questions"),
        ("security.txt", draft.served(SECURITY_TXT), "for reports of vulnerabilities"),
    ];
    let (name, summary) = (brief(&outline.name), escaped(&outline.summary));
    let text = format!("# {name}\n\n{summary}\n\n{}{}", section("Usage", &usage), section("Contact", &contact));
    draft.offer(Kind::AgentsMd, &site.path("agents.md"), text + &seal::in_markup());
}

fn section(heading: &str, items: &[(&str, Option<Url>, &str)]) -> String {
    let line = |(name, url, note): &(&str, Option<Url>, &str)| {
        let url = url.as_ref()?;
        // The convention allows no other links.
        let is_bare = url.scheme() != "http" && url.query().is_none() && url.fragment().is_none();
        let named = if is_bare { link(name, url) } else { format!("{name}, at {}", code(url)) };
        Some(format!("- {named}: {note}\n"))
    };
    let lines: String = items.iter().filter_map(line).collect();
    if lines.is_empty() { lines } else { format!("## {heading}\n\n{lines}\n") }
}
