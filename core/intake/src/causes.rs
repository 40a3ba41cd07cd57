//! What is wrong and where, grouped by ground or by caution.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Serialize;

use crate::field::{Field, Shape};
use crate::limits::CAUSES_SHOWN;

#[derive(Debug, Serialize)]
pub struct Cause {
    /// A field of the record, as in `members[2].id`.
    pub at: String,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Group {
    pub shown: Vec<Cause>,
    pub omitted: usize,
}

#[derive(Debug)]
pub struct Causes<Key>(pub BTreeMap<Key, Group>);

impl<Key> Default for Causes<Key> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Key: Ord + Copy> Causes<Key> {
    pub fn raise(&mut self, key: Key, at: &str, reason: impl Display) {
        let group = self.0.entry(key).or_default();
        if group.shown.len() < CAUSES_SHOWN {
            group.shown.push(Cause { at: at.to_owned(), reason: reason.to_string() });
        } else {
            group.omitted += 1;
        }
    }

    /// Raises `key` for each field below `parent` that lacks its shape, and says whether all have theirs.
    pub fn require(&mut self, key: Key, parent: &Field<'_>, shapes: &[(&str, Shape)]) -> bool {
        let misfits = shapes.iter().filter_map(|(keys, shape)| shape.misfit(&parent.get(keys)));
        misfits.map(|(at, reason)| self.raise(key, &at, reason)).count() == 0
    }

    /// The same for an array, which may be empty, and for each of its elements.
    pub fn require_each(&mut self, key: Key, parent: &Field<'_>, array: &str, shapes: &[(&str, Shape)]) -> bool {
        let misfits = parent.each(array).filter(|element| !self.require(key, element, shapes)).count();
        self.require(key, parent, &[(array, Shape::Array)]) && misfits == 0
    }
}
