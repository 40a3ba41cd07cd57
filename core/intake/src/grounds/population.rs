//! Criteria 2 and 3: the results are those of exactly the members that were declared and selected.

use std::collections::BTreeSet;

use crate::field::Shape::{AnyString, Integer, OneOf};
use crate::field::{TEXTS, quoted};
use crate::ground::Refusals;
use crate::native::tally;
use crate::record::Record;

fn repeats<'a>(ids: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = String> {
    tally(ids)
        .into_iter()
        .filter(|(_, times)| *times > 1)
        .map(|(id, times)| format!("has {} {times} times", quoted(id)))
}

pub fn manifest_closed(record: &Record<'_>, out: &mut Refusals) {
    let closed = record.get("manifest.closed");
    if closed.value != true {
        out.raise(4, &closed.at, format!("is {closed}, and must be true"));
    }
    out.require(4, record, &[("manifest.ids", TEXTS)]);
    repeats(record.member_ids.iter().copied()).for_each(|reason| out.raise(4, "members", reason));
    let Some(ids) = &record.manifest_ids else { return };
    repeats(ids.iter().copied()).for_each(|reason| out.raise(4, "manifest.ids", reason));
    let listed: BTreeSet<_> = ids.iter().collect();
    for id in record.member_ids.iter().filter(|id| !listed.contains(id)) {
        out.raise(4, "manifest.ids", format!("lacks the member {}", quoted(id)));
    }
}

pub fn selected_and_returned(record: &Record<'_>, out: &mut Refusals) {
    let Some(declared) = matches(record, out).or_else(|| record.manifest_ids.clone()) else { return };
    let declared = BTreeSet::from_iter(declared);
    for id in declared.difference(&record.returned_ids) {
        out.raise(5, "checks", format!("has no result for {}", quoted(id)));
    }
    repeats(record.named_checks.iter().map(|(id, _)| *id)).for_each(|reason| out.raise(6, "checks", reason));
    for (id, check) in record.named_checks.iter().filter(|(id, _)| !declared.contains(id)) {
        out.raise(7, &check.at, format!("is a result for {}, which is not among the selected members", quoted(id)));
    }
}

/// The manifest's ids that the selector matches, if both can be read.
fn matches<'a>(record: &Record<'a>, out: &mut Refusals) -> Option<Vec<&'a str>> {
    let selector = record.get("selector");
    let shapes = [
        ("language", OneOf(&["id-glob"])),
        ("expression", AnyString),
        ("require", OneOf(&["exactly-one", "at-least-one"])),
        ("selected", TEXTS),
        ("matched", Integer),
    ];
    out.require(10, &selector, &shapes).then_some(())?;
    let (expression, selected, matched) =
        (selector.get("expression"), selector.get("selected").texts()?, selector.get("matched"));
    let glob = Glob::new(expression.string()?);
    let matches: Vec<&str> = record.manifest_ids.as_ref()?.iter().copied().filter(|id| glob.fits(id)).collect();
    let (found, stated) = (tally(matches.iter().copied()), tally(selected.iter().copied()));
    if let Some(id) = found.keys().chain(stated.keys()).find(|id| found.get(*id) != stated.get(*id)) {
        out.raise(10, "selector.selected", format!("differs from what {expression} matches, first in {}", quoted(id)));
    }
    if !matched.is_count(selected.len()) {
        out.raise(10, &matched.at, format!("is {matched}, but {} are selected", selected.len()));
    }
    if matches.is_empty() {
        out.raise(11, &expression.at, format!("{expression} matches no id of the manifest"));
    }
    if matches.len() > 1 && selector.get("require").is("exactly-one") {
        out.raise(12, &expression.at, format!("{expression} matches {} ids, and must match one", matches.len()));
    }
    Some(matches)
}

/// Only `*` is special, which no glob library offers.
struct Glob<'a> {
    start: &'a str,
    middle: Vec<&'a str>,
    /// `None` without a star.
    end: Option<&'a str>,
}

impl<'a> Glob<'a> {
    fn new(expression: &'a str) -> Self {
        let mut parts = expression.split('*');
        let (start, end) = (parts.next().unwrap_or(""), parts.next_back());
        Self { start, end, middle: parts.filter(|part| !part.is_empty()).collect() }
    }

    fn fits(&self, id: &str) -> bool {
        let Some(end) = self.end else { return id == self.start };
        // A search costs as much as its needle is long, however short the id.
        let after = |rest: &'_ str, part: &str| if part.len() > rest.len() { None } else { rest.find(part) };
        let inner = id.strip_prefix(self.start).and_then(|rest| rest.strip_suffix(end));
        inner
            .and_then(|inner| {
                self.middle.iter().try_fold(inner, |rest, part| Some(&rest[after(rest, part)? + part.len()..]))
            })
            .is_some()
    }
}

#[test]
fn a_glob_matches_the_whole_id_and_only_the_star_is_special() {
    for (expression, id) in [("*", "a/b"), ("a*", "a"), ("a**b*b", "abb"), ("*é*", "thé"), ("[?\\", "[?\\")] {
        assert!(Glob::new(expression).fits(id), "{expression} {id}");
    }
    for (expression, id) in [("", "a"), ("a", "ab"), ("a*a", "a"), ("*b*a*", "ab"), ("?", "a"), ("[a]", "a")] {
        assert!(!Glob::new(expression).fits(id), "{expression} {id}");
    }
}
