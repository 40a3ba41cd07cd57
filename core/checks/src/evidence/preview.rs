//! What a host does on purpose to keep a preview away from crawlers.

use url::Url;

use super::sample::is_tool_page;
use super::{Evidence, PageRecord};
use crate::parse::noindex::Noindex;
use crate::parse::robots::Robots;

/// Whether a host name is one that a platform gives only to previews. Their production names share the same domains.
pub(crate) fn is_preview_host(url: &Url) -> bool {
    let Some((first, rest)) = url.domain().and_then(|name| name.split_once('.')) else { return false };
    let mut words = first.split('-');
    match rest {
        "vercel.app" => {
            let is_deployment_id = |word: &str| word.len() == 9 && word.contains(|c: char| c.is_ascii_digit());
            words.next_back();
            words.skip(1).any(|word| word == "git" || is_deployment_id(word))
        }
        "netlify.app" => first.contains("--"),
        "onrender.com" => first.rsplit_once("-pr-").is_some_and(|(_, number)| number.parse::<u32>().is_ok()),
        _ if rest.ends_with(".workers.dev") => {
            words.next().is_some_and(|id| id.len() == 8 && u32::from_str_radix(id, 16).is_ok())
        }
        _ => rest.ends_with(".pages.dev"),
    }
}

/// The ways in which every page of a preview is `noindex`. One that only some pages have is the site's own doing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PreviewNoindex {
    by_header: bool,
    by_meta: bool,
}

impl PreviewNoindex {
    pub fn is_in_force(self) -> bool {
        self.by_header || self.by_meta
    }

    /// Whether the page itself tells that it is not for crawlers: by its own `noindex`, or as a basket or a search.
    pub fn keeps_to_itself(self, page: &PageRecord) -> bool {
        self.own_directive(&page.noindex).is_some() || is_tool_page(&page.place)
    }

    /// The page's directive, unless it is the preview's.
    pub fn own_directive(self, page: &Noindex) -> Option<&str> {
        page.header.as_deref().filter(|_| !self.by_header).or(page.meta.as_deref().filter(|_| !self.by_meta))
    }
}

impl Evidence {
    pub(crate) fn noindex_by_preview(&self) -> PreviewNoindex {
        let on_every_page = |has: fn(&Noindex) -> bool| {
            self.settings.preview && self.pages().all(|page| page.gap.is_some() || has(&page.noindex))
        };
        PreviewNoindex {
            by_header: on_every_page(|page| page.header.is_some()),
            by_meta: on_every_page(|page| page.meta.is_some()),
        }
    }

    /// A file whose only rule shuts everyone out.
    pub(super) fn is_preview_robots(&self, robots: &Robots) -> bool {
        let mut rules = robots.groups.iter().flat_map(|group| &group.rules);
        let closes_everything = rules.all(|rule| !rule.allow && matches!(rule.pattern.as_str(), "/" | "/*" | "*"));
        self.settings.preview && closes_everything && !robots.allows("*", "/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preview_names_are_told_from_production_names() {
        let previews = "shop-git-fix-team.vercel.app shop-k3j9x0a1b-team.vercel.app deploy-preview-7--shop.netlify.app \
            fix.shop.pages.dev 0a1b2c3d-shop.team.workers.dev shop-pr-12.onrender.com";
        let production = "shop.vercel.app git-tools.vercel.app shop.netlify.app shop.pages.dev shop.team.workers.dev shop.onrender.com a.github.io";
        for (hosts, expected) in [(previews, true), (production, false)] {
            for host in hosts.split_whitespace() {
                assert_eq!(is_preview_host(&format!("https://{host}").parse().unwrap()), expected, "{host}");
            }
        }
    }
}
