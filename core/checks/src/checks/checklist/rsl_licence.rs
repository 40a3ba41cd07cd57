use std::collections::BTreeSet;

use url::Url;

use super::{Note, Tally};
use crate::check::Run;
use crate::parse::rsl;
use crate::{Check, Evidence, Gap, Level};

pub const CHECK: Check = Check {
    id: "rsl-licence",
    revision: 1,
    level: Level::Warn,
    title: "A declared RSL licence can be fetched and read",
    why: "Terms that a crawler cannot read bind nobody, and earn nothing.",
    fix: "Name the licence by its whole URL, and give it an <rsl> root with <content url> elements that each hold a <license>.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const POINT: &str = "valid";
const MAX_LICENCES: usize = 4;

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::new("no RSL licence is declared; only a price or a condition needs one");
    tally.attempt(&[POINT], |tally| read(evidence, tally));
    tally
}

fn read(evidence: &Evidence, tally: &mut Tally) -> Result<(), Gap> {
    let mut places = BTreeSet::from_iter(
        evidence.advertised(|link| link.is("license") && link.media_type.starts_with("application/rsl+xml")),
    );
    let extensions = evidence.robots()?.into_iter().flat_map(|robots| &robots.extensions);
    // A `License:` line may also name an ordinary licence, such as `CC-BY-4.0` or its web page.
    for line in extensions.filter(|extension| extension.name == "license").map(|extension| &extension.line) {
        match Url::parse(&line.value) {
            Ok(url) => places.extend(evidence.scope().resolve(&url, &line.value)),
            Err(_) if line.value.ends_with(".xml") => {
                let note = Note::required(POINT, false, "robots.txt names the licence without a whole URL");
                tally.add(&Evidence::robots_place(), note.showing(line.quoted()));
            }
            Err(_) => {}
        }
    }
    if places.len() > MAX_LICENCES {
        tally.undecided(POINT, format!("only {MAX_LICENCES} licences were read"));
    }
    for place in places.iter().take(MAX_LICENCES) {
        let fault = match evidence.linked_file(place)? {
            Ok(file) => rsl::fault(file.text()?),
            Err(fault) if fault.ends_with("an HTML page") && place.extension().as_deref() != Some("xml") => continue,
            Err(fault) => Some(format!("it {fault}")),
        };
        tally.add(
            place,
            Note::required(POINT, fault.is_none(), "the RSL licence cannot be used").showing(fault.unwrap_or_default()),
        );
    }
    Ok(())
}
