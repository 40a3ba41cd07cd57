//! Words an incident for a webhook, and delivers the outbox in order, at least once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use porchlight_checks::is_loopback;
use porchlight_report::plain;
use serde_json::json;
use url::Url;

use crate::history::{Alert, Entry, Incident};
use crate::monitor::Board;
use crate::{counted, lock};

const MAX_WAITING: usize = 200;
const MAX_AGE: SignedDuration = SignedDuration::from_hours(72);
const MAX_LISTED: usize = 50;
const TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

impl Incident {
    /// One line: the leading fault, and how far it reaches.
    pub fn summary(&self) -> String {
        let Some(first) = self.faults.first() else { return String::new() };
        if self.is_outage {
            return first.message.clone();
        }
        let further = Some(self.faults.len() - 1).filter(|count| *count > 0);
        let further = further.map(|count| format!(" (and {})", counted(count, "more finding"))).unwrap_or_default();
        format!("{} on {}: {}{further}", first.check, first.page, first.message)
    }

    pub fn headline(&self) -> &'static str {
        match self.ended {
            None if self.is_outage => "Could not judge",
            None => "Regressed",
            Some(_) if self.was_accepted => "Accepted",
            Some(_) => "Recovered",
        }
    }

    /// Of its opening or, once it has ended, of that.
    pub fn alert(&self, site: &str) -> Alert {
        let (event, at) = self.ended.map_or(("regressed", self.first_seen), |ended| ("recovered", ended));
        let mut text = format!("{}: {site}: {}", self.headline(), plain(&self.summary()));
        if let Some(first) = self.faults.first().filter(|_| self.ended.is_none()) {
            text.extend(first.observed.iter().map(|observed| format!("\nSeen: {}", plain(observed))));
            text.push_str(&format!("\nFix: {}", plain(&first.fix)));
        }
        let listed = self.faults.iter().take(MAX_LISTED);
        let json = json!({
            "event": event,
            // Slack reads `<!channel>` and `<url|label>` as commands.
            "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            "regressions": listed.map(|one| json!({"check": one.check, "page": one.page, "message": one.message})).collect::<Vec<_>>(),
            "site": site,
            "incident": self.id,
            "outage": self.is_outage,
            "accepted": self.was_accepted,
            "at": format!("{at:.0}"),
        });
        Alert { at, json: json.to_string() }
    }
}

/// The outbox with these alerts at its end. When it is full, the oldest go.
pub fn enqueue(mut outbox: Vec<Alert>, alerts: Vec<Alert>) -> Entry {
    outbox.extend(alerts);
    outbox.drain(..outbox.len().saturating_sub(MAX_WAITING));
    Entry::Outbox(outbox)
}

pub async fn deliver(webhook: &Url, board: &Board) {
    let mut pause = FIRST_RETRY;
    loop {
        let Some(alert) = board.journal.history().outbox.first().cloned() else {
            board.has_alerts.notified().await;
            continue;
        };
        if board.traffic.is_replica() {
            board.journal.shared_with_all().await;
        }
        if Timestamp::now().duration_since(alert.at) > MAX_AGE {
            log::error!("an alert of {:.0} was never taken by the webhook, and is given up", alert.at);
        } else if let Err(why) = post(webhook, &alert).await {
            if lock(&board.webhook_fault).replace(why.clone()).is_none() {
                log::warn!("the webhook did not take an alert, which will be sent again: {why}");
            }
            tokio::time::sleep(pause).await;
            pause = (2 * pause).min(SLOWEST_RETRY);
            continue;
        }
        (pause, *lock(&board.webhook_fault)) = (FIRST_RETRY, None);
        let rest = board.journal.history().outbox.iter().filter(|other| **other != alert).cloned().collect();
        board.journal.record(vec![Entry::Outbox(rest)]).await;
    }
}

/// The error never holds the webhook's address, which is its credential.
async fn post(webhook: &Url, alert: &Alert) -> Result<(), String> {
    pingora::tls::install_default_crypto_provider();
    let mut client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
    if is_loopback(webhook) {
        client = client.no_proxy();
    }
    let describe = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        causes.last().map(ToString::to_string).unwrap_or_default()
    };
    let request = client.build().map_err(describe)?.post(webhook.clone()).header("content-type", "application/json");
    let status = request.body(alert.json.clone()).send().await.map_err(describe)?.status();
    if status.is_success() { Ok(()) } else { Err(format!("it answers HTTP {status}")) }
}
