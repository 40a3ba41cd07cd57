//! Whether what the site serves can be found and read without a browser.

pub(crate) mod llms_txt;
pub(crate) mod page_structure;
pub(crate) mod raw_content;
pub(crate) mod sitemap_found;
pub(crate) mod sitemap_usable;

use crate::Check;

pub(super) const CHECKS: &[Check] =
    &[llms_txt::CHECK, page_structure::CHECK, raw_content::CHECK, sitemap_found::CHECK, sitemap_usable::CHECK];
