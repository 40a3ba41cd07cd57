//! Whether an agent can operate the page: its controls, forms and whatever stands in their way.

use crate::Check;

pub(super) const CHECKS: &[Check] = &[];
