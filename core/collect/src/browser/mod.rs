//! Renders pages in a real Chromium.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use porchlight_checks::snapshot::Snapshot;
use porchlight_checks::{Cause, Place, Scope};

use crate::fetcher::Fetcher;

/// The browser to use: the one that the user named, or else one on the `PATH` or in a usual place.
pub fn find_browser(named: Option<&Path>) -> Option<PathBuf> {
    named.map(Path::to_owned)
}

/// One browser, started by the first render and ended on drop.
///
/// Drop is how a scan ends on SIGINT and SIGTERM too: the gate drops the scan's future and then its runtime.
#[derive(Debug)]
pub(crate) struct Browser {}

impl Browser {
    /// `fetcher` is the browser's own, metered apart from the scan's. Its `exchange` gives one URL's response without
    /// following redirects, sends the user's headers to the target alone, and refuses what may not be asked.
    pub fn new(_program: Option<PathBuf>, _fetcher: Arc<Fetcher>) -> Self {
        Self {}
    }

    /// Called concurrently, from tokio tasks.
    pub async fn render(&self, _place: &Place, _scope: &Scope) -> Result<Snapshot, Cause> {
        Err(Cause::NotRendered)
    }
}
