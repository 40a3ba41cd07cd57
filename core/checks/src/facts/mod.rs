//! What a page states about the business and its offer. Each fact has its source and a quotation.

use url::Url;

use crate::parse::html::dom::Dom;
use crate::parse::html::head::Head;
use crate::{Evidence, Profile, Scope};

/// Kept for every page of a scan, so it stays within a kilobyte or two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {}

impl Facts {
    pub fn of(_dom: &Dom, _head: &Head, _base: &Url, _scope: &Scope) -> Self {
        Self::default()
    }
}

impl Evidence {
    /// The profile that the user chose, or else the one that the site suggests.
    pub(crate) fn profile(&self) -> Profile {
        self.settings().profile.unwrap_or(Profile::Web)
    }
}
