//! The `_headers` file that Netlify and Cloudflare Pages read. It cannot negotiate.

use super::Wanted;
use crate::{Kind, seal};

pub(super) const STEP: &str = "Add these rules to the `_headers` file at the top of the folder that is published.";

pub(super) fn rules(wanted: &Wanted) -> String {
    let mut text =
        "# Netlify and Cloudflare Pages read these rules from `_headers`, at the top of the published folder.\n\n"
            .to_owned();
    // Cloudflare joins the values of all rules that match, so no two of them set the same header.
    if !wanted.headers.is_empty() {
        let lines: String = wanted.headers.iter().map(|(name, value)| format!("  {name}: {value}\n")).collect();
        text += &format!("{}*\n{lines}\n", wanted.base);
    }
    let markdown = (format!("{}*.md", wanted.base), Kind::Twin);
    for (path, kind) in wanted.typed.iter().chain([&markdown]) {
        text += &format!("{path}\n  Content-Type: {}\n\n", kind.media_type());
    }
    text + &seal::in_comment()
}
