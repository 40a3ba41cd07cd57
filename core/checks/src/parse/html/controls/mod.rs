//! What can be operated on a page: buttons, links, fields and forms.

use super::dom::Dom;

#[derive(Clone, Debug, Default)]
pub(crate) struct Controls {}

impl Controls {
    pub(super) fn of(_dom: &Dom) -> Self {
        Self::default()
    }
}
