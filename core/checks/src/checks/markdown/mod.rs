//! Whether pages are also offered as Markdown, faithfully and without confusing caches.

mod cache_safety;
mod fidelity;
mod lightweight_version;
mod markdown_parity;
mod markdown_representation;

use crate::Check;

pub(super) const CHECKS: &[Check] =
    &[cache_safety::CHECK, lightweight_version::CHECK, markdown_parity::CHECK, markdown_representation::CHECK];
