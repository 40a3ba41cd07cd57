//! The site's name, its summary and its pages by section: what every index is written from.

use std::collections::{BTreeMap, HashMap};

use crate::file::decoded;
use crate::site::stem;
use crate::text::{one_line, openings};
use crate::{Page, Site};

const SEPARATORS: [&str; 7] = [" | ", " - ", " – ", " — ", " · ", " :: ", " » "];
const MAX_USES_OF_A_NOTE: usize = 2;

pub(super) struct Outline<'a> {
    pub name: String,
    pub summary: String,
    /// The entry page's section first, and translations last.
    pub sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    pub heading: String,
    /// Relative to the base, with a slash at its end. Empty for the pages at the top.
    pub folder: &'a str,
    pub is_translation: bool,
    pub entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    pub page: &'a Page,
    pub title: String,
    pub note: Option<String>,
}

impl<'a> Outline<'a> {
    pub fn of(site: &Site, pages: &'a [Page]) -> Self {
        let listed: Vec<&Page> = pages.iter().filter(|page| !page.is_copy).collect();
        let entry = listed.first().copied();
        let host = site.base.host_str().unwrap_or_default();
        let name = site.facts.name.clone().or_else(|| site.name.clone()).or_else(|| name_in_titles(&listed));
        let name = name.map(|name| one_line(&name)).filter(|name| !name.is_empty()).unwrap_or_else(|| host.to_owned());
        let summary = site.facts.summary.clone().or_else(|| descriptions(entry?).into_iter().next());
        let main_language = entry.and_then(language);

        let candidates: Vec<Vec<String>> = listed.iter().map(|page| descriptions(page)).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        candidates.iter().flatten().for_each(|text| *uses.entry(text).or_default() += 1);
        let relative = |page: &'a Page| page.path.strip_prefix(site.base.path()).unwrap_or("");
        let folder = |page: &'a Page| folder_of(relative(page), language(page));
        let folders: HashMap<&str, &str> = listed.iter().map(|page| (stem(folder(page)), folder(page))).collect();
        let mut groups: BTreeMap<(Option<&str>, &str), Vec<Entry<'a>>> = BTreeMap::new();
        for (page, texts) in listed.iter().zip(&candidates) {
            let own_language = language(page).filter(|own| main_language.is_some_and(|main| main != *own));
            // What a template puts on many pages says nothing about one of them.
            let note = texts.iter().find(|text| uses[text.as_str()] <= MAX_USES_OF_A_NOTE).cloned();
            let title = page.title.as_deref().map(|title| without_name(title, &name)).filter(|title| !title.is_empty());
            // The page that opens a section stands in it.
            let folder = folders.get(stem(relative(page))).copied().unwrap_or_else(|| folder(page));
            groups.entry((own_language, folder)).or_default().push(Entry {
                page,
                title: title.unwrap_or_else(|| decoded(&page.path)),
                note,
            });
        }

        let titles: HashMap<&str, String> =
            groups.values().flatten().map(|entry| (stem(relative(entry.page)), entry.title.clone())).collect();
        let section = |((language, folder), mut entries): ((Option<&str>, &'a str), Vec<Entry<'a>>)| {
            entries.sort_by_key(|own| (entry.is_none_or(|entry| entry.path != own.page.path), stem(&own.page.path)));
            let heading = match folder.trim_end_matches('/') {
                "" => "Pages".to_owned(),
                bare => titles.get(bare).cloned().unwrap_or_else(|| decoded(bare)),
            };
            let heading = language.map_or_else(|| heading.clone(), |language| format!("{heading} ({language})"));
            Section { heading, folder, is_translation: language.is_some(), entries }
        };
        Self {
            summary: summary
                .filter(|text| !text.trim().is_empty())
                .unwrap_or_else(|| format!("The pages of {}", site.base)),
            sections: groups.into_iter().map(section).collect(),
            name,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.sections.iter().flat_map(|section| &section.entries)
    }

    /// Whether agents would take the file `stem_path.md` for the twin of a page.
    pub fn has_page_at(&self, stem_path: &str) -> bool {
        self.entries().any(|entry| stem(&entry.page.path) == stem_path)
    }
}

/// What could describe a page, the best first.
fn descriptions(page: &Page) -> Vec<String> {
    let mut texts = page.body().map(openings).unwrap_or_default();
    texts.retain(|text| page.description.as_ref() != Some(text));
    texts.splice(..0, page.description.clone());
    texts
}

/// Without its region: `en` and `en-gb` are one language.
fn language(page: &Page) -> Option<&str> {
    page.language.as_deref()?.split(['-', '_']).next()
}

/// The first folder, or the first two when the first is the page's language. `a/` is a page beside `b`, not in `a`.
fn folder_of<'a>(relative: &'a str, language: Option<&str>) -> &'a str {
    let first = relative.split(['/', '-', '_']).next().unwrap_or("");
    let is_language = relative.contains('/') && language.is_some_and(|code| code.eq_ignore_ascii_case(first));
    let ends = stem(relative).match_indices('/').map(|(at, _)| at + 1).take(1 + usize::from(is_language));
    let own_folder = relative.find('/').filter(|_| is_language).map(|at| at + 1);
    &relative[..ends.last().or(own_folder).unwrap_or(0)]
}

/// The ending that most titles share, or else the entry page's title.
fn name_in_titles(pages: &[&Page]) -> Option<String> {
    let mut endings: BTreeMap<&str, usize> = BTreeMap::new();
    for title in pages.iter().filter_map(|page| page.title.as_deref()) {
        let last = SEPARATORS.iter().filter_map(|separator| Some(title.rsplit_once(separator)?.1));
        last.min_by_key(|ending| ending.len()).into_iter().for_each(|ending| *endings.entry(ending).or_default() += 1);
    }
    let shared = endings.into_iter().find(|(_, count)| *count > 1 && 2 * count > pages.len());
    shared
        .map(|(ending, _)| ending.to_owned())
        .or_else(|| Some(without_home(pages.first()?.title.as_deref()?).to_owned()))
}

fn without_home(title: &str) -> &str {
    let beside = |separator: &&str| title.strip_prefix("Home")?.strip_prefix(separator);
    let before = |separator: &&str| title.strip_suffix("Home")?.strip_suffix(separator);
    let bare = SEPARATORS.iter().find_map(beside).or_else(|| SEPARATORS.iter().find_map(before));
    bare.or_else(|| title.strip_suffix(" Home Page")).unwrap_or(title)
}

fn without_name(title: &str, name: &str) -> String {
    let title = one_line(title);
    let bare = SEPARATORS.iter().find_map(|separator| title.strip_suffix(name)?.strip_suffix(separator));
    bare.unwrap_or(&title).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_a_folder_or_a_folder_of_a_language() {
        #[rustfmt::skip]
        let cases = [
            ("", ""), ("about/", ""), ("about/index.html", ""), ("design", ""), ("teas/green/a", "teas/"),
            ("de/", "de/"), ("de/about/", "de/"), ("de-AT/teas/a", "de-AT/teas/"), ("go/mod/a", "go/"),
        ];
        for (path, folder) in cases {
            assert_eq!(folder_of(path, Some("de")), folder, "{path}");
        }
    }
}
