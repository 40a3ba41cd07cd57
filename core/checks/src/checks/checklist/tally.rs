//! A check made of named points. Unlike findings alone, it also records what was looked at and found in order.

use std::collections::BTreeMap;

use crate::checklist::{ChecklistItem, ItemStatus};
use crate::finding::{counted, quote};
use crate::{Evidence, Finding, Gap, Outcome, Place, Severity};

/// A status, and the reason for any but `Done`.
pub(crate) type Decision = (ItemStatus, Option<String>);

/// What one look at one point showed. The point's name is the code of its finding.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    point: &'static str,
    flaw: Option<Flaw>,
}

#[derive(Clone, Debug)]
struct Flaw {
    /// `None` for an extra that the site is free to leave out: the checklist shows it, and no report of problems does.
    severity: Option<Severity>,
    message: &'static str,
    observed: Box<str>,
}

impl Note {
    fn new(point: &'static str, holds: bool, severity: Option<Severity>, message: &'static str) -> Self {
        Self { point, flaw: (!holds).then(|| Flaw { severity, message, observed: Box::default() }) }
    }

    /// `message` says what is wrong if the point does not hold.
    pub fn extra(point: &'static str, holds: bool, message: &'static str) -> Self {
        Self::new(point, holds, None, message)
    }

    pub fn advised(point: &'static str, holds: bool, message: &'static str) -> Self {
        Self::new(point, holds, Some(Severity::Advice), message)
    }

    pub fn required(point: &'static str, holds: bool, message: &'static str) -> Self {
        Self::new(point, holds, Some(Severity::Failure), message)
    }

    pub fn showing(mut self, observed: impl AsRef<str>) -> Self {
        self.flaw.iter_mut().for_each(|flaw| flaw.observed = quote(observed.as_ref()).into());
        self
    }
}

#[derive(Debug, Default)]
struct Point {
    held: usize,
    /// Every failure, and the first of each milder kind.
    flaws: Vec<(Place, Flaw)>,
    flawed: usize,
    unknown: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Tally {
    points: BTreeMap<&'static str, Point>,
    gaps: Vec<Gap>,
    /// Why no point can be called done, if there is such a reason.
    all_unknown: Option<String>,
    /// Why a point that was never looked at does not apply.
    otherwise: &'static str,
}

impl Tally {
    pub fn new(otherwise: &'static str) -> Self {
        Self { points: BTreeMap::new(), gaps: Vec::new(), all_unknown: None, otherwise }
    }

    /// For a check whose evidence the user has not supplied. `how` says how to.
    pub fn not_supplied(how: &'static str) -> Self {
        Self { all_unknown: Some(how.to_owned()), ..Self::new(how) }
    }

    /// The notes that were taken of each page while it was open.
    pub fn of_pages(
        evidence: &Evidence,
        otherwise: &'static str,
        notes: fn(&super::PageNotes) -> Result<&[Note], Gap>,
    ) -> Self {
        let mut tally = Self::new(otherwise);
        for page in evidence.pages() {
            match page.checklist.as_ref().map_err(Gap::clone).and_then(|all| notes(all)) {
                Ok(notes) => notes.iter().for_each(|note| tally.add(&page.place, note.clone())),
                Err(gap) => tally.unseen(&[], gap),
            }
        }
        evidence.unseen_pages().for_each(|gap| tally.unseen(&[], gap));
        if evidence.pages().next().is_none() {
            tally.all_unknown.get_or_insert_with(|| "no page was examined".to_owned());
        }
        tally
    }

    pub fn add(&mut self, place: &Place, note: Note) {
        let point = self.points.entry(note.point).or_default();
        let Some(flaw) = note.flaw else { return point.held += 1 };
        point.flawed += 1;
        if flaw.severity == Some(Severity::Failure) || point.flaws.iter().all(|(_, own)| own.severity != flaw.severity)
        {
            point.flaws.push((place.clone(), flaw));
        }
    }

    /// Points that cannot hold, since what they are about is not there.
    pub fn lacks(&mut self, place: &Place, points: &[&'static str], message: &'static str) {
        points.iter().for_each(|point| self.add(place, Note::extra(point, false, message)));
    }

    /// Evidence is missing for these points, or for all if none is named.
    pub fn unseen(&mut self, points: &[&'static str], gap: Gap) {
        if points.is_empty() {
            self.all_unknown.get_or_insert_with(|| gap.to_string());
        }
        points.iter().for_each(|point| self.undecided(point, gap.to_string()));
        self.gaps.push(gap);
    }

    /// Runs the part of a check that decides these points, so that its gap leaves the others standing.
    pub fn attempt(&mut self, points: &[&'static str], part: impl FnOnce(&mut Self) -> Result<(), Gap>) {
        if let Err(gap) = part(self) {
            self.unseen(points, gap);
        }
    }

    /// The evidence is all there, but does not settle an extra.
    pub fn undecided(&mut self, point: &'static str, why: impl Into<String>) {
        self.points.entry(point).or_default().unknown.get_or_insert_with(|| why.into());
    }

    pub fn decide(&self, name: &str) -> Decision {
        let unlooked = Point::default();
        let point = self.points.get(name).unwrap_or(&unlooked);
        match (point.flaws.first(), point.unknown.as_ref().or(self.all_unknown.as_ref())) {
            (Some((place, flaw)), _) => {
                let shown = if flaw.observed.is_empty() { String::new() } else { format!(" ({})", flaw.observed) };
                (ItemStatus::NotDone, Some(format!("{place}: {}{shown}{}", flaw.message, point.extent())))
            }
            (None, Some(why)) => (ItemStatus::Unknown, Some(why.clone())),
            (None, None) if point.held > 0 => (ItemStatus::Done, None),
            (None, None) => (ItemStatus::NotApplicable, Some(self.otherwise.to_owned())),
        }
    }

    pub fn outcome(self, check: &str) -> Outcome {
        let flaws = self.points.iter().flat_map(|(name, point)| point.flaws.iter().map(move |flaw| (*name, flaw)));
        let findings = flaws.clone().filter_map(|(name, (place, flaw))| {
            let finding = Finding::new(flaw.severity?, place, name, flaw.message).observed(&flaw.observed);
            Some(ChecklistItem::step_for(check, name).into_iter().fold(finding, Finding::fix))
        });
        let lacking = self.points.values().filter(|point| point.flawed > 0).count();
        let is_there = self.points.values().any(|point| point.held > 0) || findings.clone().next().is_some();
        let outcome = match flaws.clone().next() {
            Some(_) if is_there => Outcome::pass(format!(
                "nothing is broken; `porchlight checklist` shows {} left to do",
                counted(lacking, "point")
            )),
            None if is_there => Outcome::pass("every point that was judged holds"),
            Some((_, (place, flaw))) => Outcome::absent(place, flaw.message),
            None => Outcome::not_applicable(self.otherwise),
        };
        outcome.unless(findings).despite(self.gaps)
    }
}

impl Point {
    fn extent(&self) -> String {
        if self.flawed > 1 { format!(", and {} more", self.flawed - 1) } else { String::new() }
    }
}
