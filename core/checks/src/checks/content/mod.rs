//! Whether what the site serves can be found and read without a browser.

pub(crate) mod canonical;
pub(crate) mod dns_aid;
pub(crate) mod encoding;
pub(crate) mod llms_txt;
pub(crate) mod own_origin;
pub(crate) mod page_size;
pub(crate) mod page_structure;
pub(crate) mod raw_content;
pub(crate) mod sitemap_found;
pub(crate) mod sitemap_usable;

use crate::Check;

pub(super) const CHECKS: &[Check] = &[
    canonical::CHECK,
    dns_aid::CHECK,
    encoding::CHECK,
    llms_txt::CHECK,
    own_origin::CHECK,
    page_size::CHECK,
    page_structure::CHECK,
    raw_content::CHECK,
    sitemap_found::CHECK,
    sitemap_usable::CHECK,
];
