//! A Markdown copy of each page, beside it.

use super::Draft;
use crate::{Kind, Page, seal};

/// Settles where each page's Markdown is, before anything links to it. Gives the name of each that is to be generated.
pub(super) fn claim(draft: &mut Draft<'_>, pages: &mut [Page]) -> Vec<Option<String>> {
    let claim_one = |page: &mut Page| {
        let path = page.twin.as_deref().filter(|path| page.markdown.is_some() && !draft.site.has(path))?;
        // A folder with the name of a generated file would stand in that file's way.
        let is_in_odd_folder = [".md/", ".txt/", ".xml/"].iter().any(|ending| path.contains(ending));
        let name = draft.free_name(path).filter(|_| path.starts_with(draft.site.base.path()) && !is_in_odd_folder);
        match &name {
            Some(name) => _ = draft.names.insert(name.clone()),
            None => page.twin = None,
        }
        name
    };
    pages.iter_mut().map(claim_one).collect()
}

/// Each page is dropped as its twin is made, so that a large site is in memory once.
pub(super) fn add(draft: &mut Draft<'_>, pages: Vec<Page>, names: &[Option<String>]) {
    let index = draft.served(&draft.site.path("llms.txt"));
    for (page, name) in pages.into_iter().zip(names) {
        if let (Some(name), Some(mut markdown)) = (name, page.markdown) {
            (markdown.url, markdown.llms_txt) = (draft.site.url(&page.path), index.clone());
            let text = format!("{}\n{}", markdown.document(), seal::in_markup());
            draft.add(Kind::Twin, page.twin.as_deref(), name.clone(), text);
        }
    }
}
