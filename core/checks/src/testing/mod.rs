//! What the tests of this crate share.

use std::io::Write;
use std::path::PathBuf;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::conformance::outcome_of;
pub use crate::conformance::site::{AGENTS_MD, ORIGIN, Response, Site, page, prose, scope};
use crate::{Assessment, Baseline, Capture, Check, Comparison, Evidence, Outcome, Settings, Status};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn seeded_runner() -> TestRunner {
    TestRunner::new(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })
}

/// A file of the outside test data, which lies beside the repository.
pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PORCHLIGHT_TEST_DATA").expect("cargo sets it")).join(path)
}

pub fn shared_lines(path: &str) -> Vec<serde_json::Value> {
    std::fs::read_to_string(shared(path)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Response {
    pub fn capture(&self) -> Capture {
        Capture::new(&crate::Ask::Page, self.wire())
    }
}

impl Site {
    pub fn without(mut self, path: &str) -> Self {
        self.routes.remove(path);
        self
    }

    pub fn evidence_with(&self, adjust: impl FnOnce(&mut Settings)) -> Evidence {
        self.scan(None, adjust).unwrap()
    }

    pub fn baseline(&self) -> Baseline {
        Baseline::of(&Assessment::of(&self.evidence_with(|_| {})))
    }

    pub fn compared_with(&self, baseline: &Baseline, adjust: impl FnOnce(&mut Settings)) -> Comparison {
        Comparison::of(baseline, &Assessment::of(&self.scan(Some(baseline), adjust).unwrap()))
    }

    pub fn against(&self, before: &Self) -> Comparison {
        self.compared_with(&before.baseline(), |_| {})
    }

    pub fn outcome_with(&self, check: &Check, adjust: impl FnOnce(&mut Settings)) -> Outcome {
        outcome_of(check, &Assessment::of(&self.evidence_with(adjust))).clone()
    }
}

/// Holds a check to a table: a name, a site, the status, and the codes of the findings, separated by spaces.
pub fn assert_cases<'a>(check: &Check, cases: impl IntoIterator<Item = (&'a str, Site, Status, &'a str)>) {
    for (name, site, status, codes) in cases {
        let outcome = site.outcome_with(check, |_| {});
        let found: Vec<&str> = outcome.findings.iter().map(|finding| &*finding.code).collect();
        assert_eq!((outcome.status, found.join(" ").as_str()), (status, codes), "{name}: {}", outcome.reason);
    }
}

/// A healthy site whose home page is this markup.
pub fn home(html: &str) -> Site {
    Site::healthy().with("/", Response::html(html))
}
