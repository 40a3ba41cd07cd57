//! A record, and the values that many steps derive from it. Each skips what is malformed, so that one defect seldom
//! raises more than one ground.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde_json::Value;

use crate::digest;
use crate::field::Field;

pub const FORMAT: &str = "public-agent-conformance/intake-record/v2";

pub struct Record<'a> {
    top: Field<'a>,
    /// `None` when `manifest.ids` is not a list of texts.
    pub manifest_ids: Option<Vec<&'a str>>,
    pub member_ids: Vec<&'a str>,
    pub member_pins: Vec<Pin<'a>>,
    pub artifact_pins: Vec<Pin<'a>>,
    pub manifest_pin: Option<Pin<'a>>,
    pub named_checks: Vec<(&'a str, Field<'a>)>,
    pub returned_ids: BTreeSet<&'a str>,
}

pub struct Pin<'a> {
    pub path: &'a str,
    pub digest: &'a str,
    pub field: Field<'a>,
}

impl<'a> Pin<'a> {
    fn of(field: Field<'a>) -> Option<Self> {
        Some(Self { path: field.get("path").text()?, digest: field.get("sha256").digest()?, field })
    }
}

impl<'a> Record<'a> {
    pub fn new(value: &'a Value) -> Self {
        let top = Field::top(value);
        let artifacts = top.each("artifacts").filter(|artifact| artifact.get("path").safe_path().is_some());
        let named_checks: Vec<_> =
            top.each("checks").filter_map(|check| Some((check.get("check").text()?, check))).collect();
        Self {
            manifest_ids: top.get("manifest.ids").texts(),
            member_ids: top.each("members").filter_map(|member| member.get("id").text()).collect(),
            member_pins: top.each("members").flat_map(|member| member.each("files")).filter_map(Pin::of).collect(),
            artifact_pins: artifacts.filter_map(Pin::of).collect(),
            manifest_pin: Pin::of(top.get("manifest")),
            returned_ids: named_checks.iter().map(|(id, _)| *id).collect(),
            named_checks,
            top,
        }
    }

    /// Of the members, the artifacts and the manifest.
    pub fn pins(&self) -> impl Iterator<Item = &Pin<'a>> {
        self.member_pins.iter().chain(&self.artifact_pins).chain(&self.manifest_pin)
    }

    /// What `corpus-digest.sha256` must be.
    pub fn listing_digest(&self) -> String {
        digest::of_listing(self.pins().map(|pin| (pin.path, pin.digest)))
    }

    pub fn member_paths(&self) -> BTreeSet<&'a str> {
        self.member_pins.iter().map(|pin| pin.path).collect()
    }

    /// The first one with the id that `name` holds.
    pub fn observation(&self, name: &Field<'_>) -> Option<Field<'a>> {
        let id = name.string()?;
        self.each("observations").find(|observation| observation.get("id").is(id))
    }
}

impl<'a> Deref for Record<'a> {
    type Target = Field<'a>;

    fn deref(&self) -> &Field<'a> {
        &self.top
    }
}
