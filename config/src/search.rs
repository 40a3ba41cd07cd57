//! The `[search]` table: what `porchlight search` asks, and of whom.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::values::Time;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default, transform = all_optional)]
#[non_exhaustive]
pub struct SearchConfig {
    /// A URL under one of these cites the site. The host of `public_origin`, when not set.
    pub domains: Vec<String>,
    /// The brand's names, which an answer may mention without a link.
    pub names: Vec<String>,
    /// Where the assistants are asked from. It is recorded, and given to each command as PORCHLIGHT_REGION.
    pub region: Option<String>,
    /// How long one answer may take. "120s", when not set.
    #[schemars(with = "Option<String>")]
    timeout: Option<Time>,
    /// Lists of queries, each under a name of your choice, such as brand or category.
    queries: BTreeMap<String, Vec<String>>,
    /// For each assistant, a program and its arguments. The query comes on standard input, or as the argument "{query}".
    pub assistants: BTreeMap<String, Vec<String>>,
}

impl SearchConfig {
    /// Each with the name of its list.
    pub fn queries(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.queries.iter().flat_map(|(kind, list)| list.iter().map(move |query| (&**kind, query.trim())));
        all.filter(|(_, query)| !query.is_empty())
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.as_ref().map_or(Duration::from_secs(120), |time| time.0)
    }
}

/// `!default` hides from schemars that every key is optional.
pub(crate) fn all_optional(schema: &mut schemars::Schema) {
    schema.remove("required");
}
