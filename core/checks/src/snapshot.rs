//! What a browser made of a page.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The document after its scripts ran, with `hidden` on whatever the style sheets hide.
    pub html: String,
}
