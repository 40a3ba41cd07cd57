//! Rules for nginx. They match no page with a `location`, which would lift it out of the owner's access rules.

use super::{ASKS_FOR_MARKDOWN, PLAIN_PATH, REVALIDATE, Wanted};
use crate::{Kind, seal};

pub(super) const STEP: &str = "Copy the file beside nginx's config, and `include` it in the site's `server` block. Its first lines say what to watch for.";

const HEAD: &str = "\
# Include this in the site's `server` block, which must set `root` itself and must not set `charset`.
# nginx inherits `add_header` only into a block that has none of its own. So repeat in `server` those that
# stand in `http`, and repeat the ones below in each `location` that has any.

include mime.types;
";

pub(super) fn rules(wanted: &Wanted) -> String {
    let mut text = HEAD.to_owned();
    text += if wanted.is_utf8 {
        "types { text/markdown md; }\ncharset utf-8;\ncharset_types text/markdown text/plain;\n\n"
    } else {
        // `charset` would apply to the HTML too.
        "types { \"text/markdown; charset=utf-8\" md; \"text/plain; charset=utf-8\" txt; }\n\n"
    };
    text.extend(wanted.headers.iter().map(|(name, value)| format!("add_header {name} \"{value}\";\n")));
    if wanted.has_twins {
        text += &negotiation();
    }
    text += &format!(
        r#"
set $porchlight_cache "";
if ($uri ~ "(\.md|/llms(-full)?\.txt)$") {{ set $porchlight_cache "{REVALIDATE}"; }}
add_header Cache-Control $porchlight_cache;

"#
    );
    for (path, kind) in wanted.typed.iter().filter(|(_, kind)| *kind == Kind::ApiCatalog) {
        text += &format!("location = {path} {{ default_type {}; }}\n\n", kind.media_type());
    }
    text + &seal::in_comment()
}

fn negotiation() -> String {
    format!(
        r#"
# Find the page's Markdown twin.
set $porchlight_stem $uri;
if ($uri ~ "^(?<porchlight_page>.*)\.html$") {{ set $porchlight_stem $porchlight_page; }}
if ($uri ~ "/$") {{ set $porchlight_stem "${{uri}}index"; }}
set $porchlight_twin "";
if (-f "$document_root$uri/index.md") {{ set $porchlight_twin "$uri/index.md"; }}
if (-f "$document_root$porchlight_stem.md") {{ set $porchlight_twin "$porchlight_stem.md"; }}
if (-f "$document_root$uri.md") {{ set $porchlight_twin "$uri.md"; }}

# Announce it, and serve it to whoever asks for Markdown.
set $porchlight_vary "";
set $porchlight_link "";
set $porchlight_chosen "";
if ($porchlight_twin) {{ set $porchlight_vary Accept; }}
if ($porchlight_twin ~ "{PLAIN_PATH}") {{ set $porchlight_link '<$porchlight_twin>; rel=alternate; type="text/markdown"'; }}
if ($http_accept ~* "{ASKS_FOR_MARKDOWN}") {{ set $porchlight_chosen $porchlight_twin; }}
if ($porchlight_chosen) {{ rewrite ^ $porchlight_chosen; }}
add_header Vary $porchlight_vary;
add_header Link $porchlight_link;
"#
    )
}
