//! The documents by which a site offers its APIs, agents and commerce to programs.

use crate::Check;

pub(super) const CHECKS: &[Check] = &[];
