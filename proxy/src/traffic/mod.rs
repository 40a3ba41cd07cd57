//! Counts one site's visitors: which agents come, whether they are genuine, and what they get.
//!
//! The request path only fills the [`Inbox`]. One thread verifies and counts, and another keeps the books, so that
//! neither a slow lookup nor a slow store holds anything else up.

mod books;
mod bulletin;
mod counting;
mod inbox;
mod ledger;
mod overview;

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arc_swap::ArcSwap;
use porchlight_traffic::Agents;
use tokio::sync::{mpsc, oneshot};

pub use self::bulletin::{Bulletin, Ranked};
pub use self::inbox::{Exchange, Inbox};
pub use self::overview::Overview;
use crate::monitor::Command;
use crate::{Watch, lock};

/// The days that the dashboard, the ranking and by default the API speak of.
pub const WINDOW_DAYS: u16 = 30;
/// For the last counts to reach the store when the process ends.
const CLOSING_TIME: Duration = Duration::from_secs(5);

/// Its threads end when it is dropped.
pub struct Traffic {
    shared: Arc<Shared>,
    flushes: mpsc::Sender<oneshot::Sender<()>>,
    questions: SyncSender<books::Question>,
}

struct Shared {
    agents: Arc<Agents>,
    inbox: Inbox,
    site: ArcSwap<bulletin::Site>,
    bulletin: ArcSwap<Bulletin>,
    /// The bulletin, until the other replicas can read it.
    unposted: Mutex<Option<Arc<Bulletin>>>,
    unsent: Mutex<books::Unsent>,
    /// Of the last [`WINDOW_DAYS`], and a little behind.
    overview: ArcSwap<Overview>,
    /// By measure and token, since the start.
    totals: Mutex<std::collections::BTreeMap<(&'static str, String), u64>>,
    is_replica: bool,
}

impl Traffic {
    /// `commands` lets it ask for a scan when agents take to a page that the last one left out.
    pub fn start(watch: &Watch, commands: mpsc::Sender<Command>) -> std::io::Result<Self> {
        let agents = Arc::new(Agents::new(&watch.checks.traffic));
        let shared = Arc::new(Shared {
            inbox: Inbox::new(agents.clone()),
            site: ArcSwap::default(),
            bulletin: ArcSwap::default(),
            unposted: Mutex::default(),
            unsent: Mutex::default(),
            overview: ArcSwap::from_pointee(Overview::new(Vec::new(), &agents, WINDOW_DAYS)),
            totals: Mutex::default(),
            is_replica: watch.database.is_some(),
            agents,
        });
        let ((flushes, flushed), (questions, asked)) = (mpsc::channel(16), sync_channel(16));
        let counter = counting::Counter::new(shared.clone(), watch);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("traffic".to_owned()).spawn(move || runtime.block_on(counter.run(flushed)))?;
        let books = books::Books::new(shared.clone(), watch, commands);
        std::thread::Builder::new().name("traffic-store".to_owned()).spawn(move || books.run(&asked))?;
        Ok(Self { shared, flushes, questions })
    }

    pub fn inbox(&self) -> &Inbox {
        &self.shared.inbox
    }

    pub fn is_replica(&self) -> bool {
        self.shared.is_replica
    }

    /// What the probing replica last found.
    pub fn bulletin(&self) -> Arc<Bulletin> {
        self.shared.bulletin.load_full()
    }

    pub fn overview(&self) -> Arc<Overview> {
        self.shared.overview.load_full()
    }

    /// With every request that this process has answered. `None` while too many are asking.
    pub async fn overview_now(&self, days: u16) -> Option<Arc<Overview>> {
        let ((done, flushed), (answer, answered)) = (oneshot::channel(), oneshot::channel());
        self.flushes.send(done).await.ok()?;
        flushed.await.ok()?;
        self.questions.try_send(books::Question { days, answer }).ok()?;
        answered.await.ok()
    }

    /// Stores what has been counted.
    pub async fn close(&self) {
        self.shared.inbox.close();
        let _ = tokio::time::timeout(CLOSING_TIME, self.overview_now(1)).await;
    }

    /// Measure, token and count since the start. The tokens are those of the table.
    pub fn totals(&self) -> Vec<(&'static str, String, u64)> {
        lock(&self.shared.totals).iter().map(|((measure, token), count)| (*measure, token.clone(), *count)).collect()
    }
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Days since 1970, in UTC.
fn today() -> i64 {
    now_ms() / 86_400_000
}
