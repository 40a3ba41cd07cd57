//! Follows the links of a document under review.

use super::FOLLOWED_LINKS;
use super::review::Review;
use crate::evidence::{Lookup, Reach, Resource};
use crate::{Ask, Cause, Evidence, Finding, Gap, Place};

const CATCH_ALL: &str = "is answered by the site's catch-all page";

impl<'a> Review<'a> {
    /// Counts a link against the document's allowance.
    pub fn may_follow(&mut self) -> bool {
        self.followed += 1;
        if self.followed == FOLLOWED_LINKS + 1 {
            self.unsettled(&self.file.place, format!("only the first {FOLLOWED_LINKS} of its links were followed"));
        }
        self.followed <= FOLLOWED_LINKS
    }

    pub fn dead_link(&mut self, target: &Place, fault: &str) {
        let message = format!("{} names {}, which {fault}", self.name, target.without_query());
        let finding = Finding::failure(&self.file.place, "dead-link", message).about(subject_of(target));
        self.add(finding.caused_by(target).fix("Restore what it names, or correct the address."));
    }

    /// A linked file that is read. What became of it otherwise is noted.
    pub fn fetch(&mut self, target: &Place) -> Option<&'a Resource> {
        match self.may_follow().then(|| self.evidence.linked_file(target))? {
            Ok(Ok(file)) => return Some(file),
            Ok(Err(fault)) => self.dead_link(target, &fault),
            Err(gap) => self.gaps.push(gap),
        }
        None
    }

    /// A link that only has to answer.
    pub fn probe(&mut self, target: &Place) {
        match self.may_follow().then(|| self.evidence.linked_place(target)) {
            Some(Ok(Reach::Dead(fault))) => self.dead_link(target, &fault),
            Some(Err(gap)) => self.gaps.push(gap),
            _ => {}
        }
    }

    /// Evidence that is asked for, but that a scan may leave out by design. Only a request that failed leaves a gap.
    pub fn if_available<T>(&mut self, evidence: Result<T, Gap>) -> Option<T> {
        let will_be_fetched = |gap: &Gap| gap.request().is_some() && !self.evidence.settings().budget.is_strict();
        self.gaps.extend(evidence.as_ref().err().filter(|gap| will_be_fetched(gap) || gap.cause.may_pass()).cloned());
        evidence.ok()
    }
}

/// A subject holds no host.
pub(crate) fn subject_of(target: &Place) -> String {
    url::Url::parse(target.as_str()).map_or_else(|_| target.as_subject(), |url| Place::path(url.path()).as_subject())
}

impl Evidence {
    /// A file that is not HTML, or else what is wrong, as in "answers HTTP 404".
    pub(crate) fn linked_file(&self, target: &Place) -> Result<Result<&Resource, String>, Gap> {
        let fault = match self.document(Ask::Document, target)? {
            Lookup::Found(file) => return file.whole().map(|_| Ok(file)),
            _ if self.needs_the_real_host(target) => return Err(not_in_the_folder(target)),
            Lookup::Absent(answer) if self.is_answer_to_anything(answer) && answer.is_success() => CATCH_ALL.to_owned(),
            Lookup::Absent(answer) if answer.is_success() => "is an HTML page".to_owned(),
            Lookup::Absent(answer) | Lookup::Broken(answer) => answer.fault(),
        };
        Ok(Err(fault))
    }

    /// A page or a file. An application may draw real pages in its catch-all, but no file comes from there.
    pub(crate) fn linked_place(&self, target: &Place) -> Result<Reach<'_>, Gap> {
        let is_file = !target.could_be_page() || target.as_str().starts_with("/.well-known/");
        match self.reach(target)? {
            Reach::Dead(_) if self.needs_the_real_host(target) => Err(not_in_the_folder(target)),
            Reach::Alive(answer) if is_file && answer.is_success() && self.is_answer_to_anything(answer) => {
                Ok(if answer.is_html { Reach::Dead(CATCH_ALL.to_owned()) } else { Reach::Alive(answer) })
            }
            reach => Ok(reach),
        }
    }

    /// An address that programs POST to. A GET shows only whether something listens there.
    pub(crate) fn endpoint(&self, target: &Place) -> Result<Reach<'_>, Gap> {
        match self.reach(target)? {
            Reach::Dead(_) if self.is_folder() => Err(not_in_the_folder(target)),
            Reach::Alive(answer) if self.is_answer_to_anything(answer) => {
                if answer.is_success() && answer.is_html {
                    return Ok(Reach::Dead(CATCH_ALL.to_owned()));
                }
                let why = format!("it answers HTTP {}, as any unknown path does", answer.status);
                Err(Gap::new(target, Cause::Unsettled(why)))
            }
            // What a server says to a method that it does not implement.
            Reach::Dead(fault) => Ok(match self.answer(Ask::Link, target) {
                Ok(answer) if answer.status == 501 => Reach::Alive(answer),
                _ => Reach::Dead(fault),
            }),
            reach => Ok(reach),
        }
    }

    /// A catch-all page may carry a nonce, so HTML is not compared byte by byte.
    fn is_answer_to_anything(&self, answer: &Resource) -> bool {
        answer.place.is_on_site()
            && self.answer(Ask::Document, &self.unknown_place()).is_ok_and(|unknown| {
                (unknown.status, &unknown.media_type) == (answer.status, &answer.media_type)
                    && (answer.is_html || !answer.is_success() || unknown.fingerprint == answer.fingerprint)
            })
    }
}

fn not_in_the_folder(target: &Place) -> Gap {
    Gap::new(target, Cause::Unsettled("it is no file in the folder, and only the real host can answer for it".into()))
}
