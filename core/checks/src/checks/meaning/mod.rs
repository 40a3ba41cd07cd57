//! Whether the facts that a customer needs are stated, and agree wherever they appear.

use crate::Check;

pub(super) const CHECKS: &[Check] = &[];
