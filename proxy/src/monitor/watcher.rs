//! The monitor's loop: what to do next, and what to record of it.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use jiff::Timestamp;
use porchlight_checks::{Baseline, Change, ObstacleKind, Place, Verdict};
use porchlight_collect::Options;
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, sleep_until};

use super::allowance::Allowance;
use super::incidents::Incidents;
use super::prober::{Interrupted, Prober, Round};
use super::suspicions::Suspicions;
use super::wording::{Wording, describe};
use super::{Board, Command, Judgement, Watch};
use crate::history::{Entry, Fault, Incident};
use crate::observer::Served;
use crate::{alerts, counted, lock};

/// Pages of open incidents that every scan examines, and places that a look between scans fetches again.
const TROUBLED_PAGES: usize = 100;
const RECHECKED_PLACES: usize = 24;
/// The pause before looking again while something is wrong. It doubles while nothing changes.
const FIRST_PAUSE: Duration = Duration::from_millis(1500);
const LONGEST_PAUSE_WHILE_DOWN: Duration = Duration::from_secs(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// When one page has changed, a whole scan finds out how many more have, but no sooner than this after the last.
const BETWEEN_SCANS: Duration = Duration::from_secs(15);
/// The share of one core that judging served responses may take, and the seconds that it may take at once.
const JUDGING_SHARE: (f64, f64) = (0.02, 2.0);
const MAX_INTERRUPTIONS: u32 = 3;
const SCORE_EVERY: jiff::SignedDuration = jiff::SignedDuration::from_hours(1);

pub struct Watcher {
    watch: Watch,
    board: Arc<Board>,
    prober: Prober,
    suspicions: Suspicions,
    incidents: Incidents,
    judging: Allowance,
    last_scan: Instant,
    next_scan: Instant,
    next_recheck: Option<Instant>,
    pause: Duration,
    /// Rounds in a row in which the site stopped answering.
    interruptions: u32,
    /// A person has asked for the next scan.
    is_scan_ordered: bool,
}

enum Step {
    Scan,
    Recheck,
    Confirm,
    Consider(Served),
    Obey(Command),
}

impl Watcher {
    pub fn new(watch: Watch, options: Options, board: Arc<Board>) -> Self {
        Self {
            prober: Prober::new(watch.clone(), options, board.clone()),
            suspicions: Suspicions::new(),
            incidents: Incidents::new(watch.outage_after),
            judging: Allowance::new(JUDGING_SHARE.0, JUDGING_SHARE.1),
            last_scan: Instant::now(),
            next_scan: Instant::now(),
            next_recheck: None,
            pause: FIRST_PAUSE,
            interruptions: 0,
            is_scan_ordered: false,
            watch,
            board,
        }
    }

    pub async fn run(mut self, served: &mut Receiver<Served>, commands: &mut Receiver<Command>) {
        loop {
            let confirm = self.suspicions.due().filter(|_| self.prober.evidence.is_some());
            let step = tokio::select! {
                biased;
                Some(command) = commands.recv() => Step::Obey(command),
                () = sleep_until(self.next_scan) => Step::Scan,
                () = sleep_until(confirm.unwrap_or(self.next_scan)) => Step::Confirm,
                () = sleep_until(self.next_recheck.unwrap_or(self.next_scan)) => Step::Recheck,
                Some(response) = served.recv() => Step::Consider(response),
            };
            let is_probing = !matches!(step, Step::Consider(_));
            if !survives(self.take(step)).await {
                self.board.counters.panics.fetch_add(1, Relaxed);
                let (what, fix) =
                    ("a check failed with a bug in Porchlight", "please report it, with the panic on standard error");
                log::error!("{}: {what}; {fix}", self.board.name);
                if is_probing {
                    self.prober.evidence = None;
                    survives(self.withhold_verdict(what, fix)).await;
                    self.scan_after_a_pause(Duration::MAX);
                }
            }
        }
    }

    async fn take(&mut self, step: Step) {
        match step {
            Step::Scan => self.scan().await,
            Step::Consider(served) => self.consider(&served),
            Step::Confirm => {
                let ((places, are_suspects), before) =
                    (self.suspicions.take(), self.board.counters.probe_requests.load(Relaxed));
                self.look_at(&places).await;
                self.suspicions.charge(self.board.counters.probe_requests.load(Relaxed) - before, are_suspects);
            }
            Step::Recheck => {
                let unavailable = self.board.latest.load_full().map(|latest| latest.comparison.unavailable.clone());
                let faults = self.open_faults();
                let places =
                    unavailable.iter().flatten().map(|gap| &gap.place).chain(faults.iter().flat_map(Fault::places));
                self.next_recheck = None;
                self.look_at(&places.take(RECHECKED_PLACES).cloned().collect()).await;
            }
            Step::Obey(Command::Scan) => (self.next_scan, self.is_scan_ordered) = (Instant::now(), true),
            Step::Obey(Command::Accept(id, answer)) => drop(answer.send(self.accept(id).await)),
        }
    }

    fn consider(&mut self, served: &Served) {
        let (started, counters) = (Instant::now(), &self.board.counters);
        counters.observations.fetch_add(1, Relaxed);
        lock(&self.board.sightings).entry(served.place.clone()).and_modify(|seen| seen.served = Some(Timestamp::now()));
        counters.suspicions.fetch_add(self.suspicions.consider(served, &self.prober).into(), Relaxed);
        self.judging.spend(started.elapsed().as_secs_f64(), started);
        self.board.observer.pause(self.judging.wait(Instant::now()));
    }

    fn accepted(&self) -> Option<Arc<Baseline>> {
        self.board.journal.history().accepted.clone().filter(|accepted| self.prober.can_compare_with(accepted))
    }

    fn wording(&self) -> Wording<'_> {
        Wording { board: &self.board, evidence: self.prober.evidence.as_ref() }
    }

    fn open_faults(&self) -> Vec<Fault> {
        self.board.journal.history().open_incidents().flat_map(|incident| incident.faults.clone()).collect()
    }

    async fn scan(&mut self) {
        let round = match self.accepted() {
            None => Ok(self.prober.first_scan().await),
            Some(accepted) => {
                let pages = self.open_faults().into_iter().filter(|fault| fault.is_on_page).map(|fault| fault.page);
                let troubled = pages.collect::<BTreeSet<_>>().into_iter().take(TROUBLED_PAGES);
                let troubled = troubled.chain(self.board.traffic.favourites()).collect();
                let rotation = self.board.journal.history().rotation.clone();
                self.prober.scan(&accepted, &troubled, rotation.as_ref()).await
            }
        };
        self.suspicions.start_afresh();
        self.last_scan = Instant::now();
        (self.next_scan, self.next_recheck) = (self.last_scan + self.watch.probe_every, None);
        // The first report already says what is the proxy's doing. Later, no alert waits for that.
        if let Some(round) = round.as_ref().ok().filter(|_| self.board.latest_sound.load().is_none()) {
            self.credit_the_proxy(&round.judgement, round.accepted.as_ref()).await;
        }
        self.conclude(round).await;
        if let Some(latest) = self.board.latest.load_full() {
            self.credit_the_proxy(&latest, self.accepted().as_deref()).await;
        }
        self.board.counters.last_scan.store(Timestamp::now().as_second().unsigned_abs(), Relaxed);
        self.board.counters.scans.fetch_add(1, Relaxed);
    }

    async fn credit_the_proxy(&mut self, Judgement { assessment, .. }: &Judgement, accepted: Option<&Baseline>) {
        let holds = self.board.unaided.load().as_ref().is_some_and(|known| known.still_holds_beside(assessment));
        if assessment.obstacle.is_none() && (std::mem::take(&mut self.is_scan_ordered) || !holds) {
            self.board.unaided.store(self.prober.scan_unaided(assessment, accepted).await.map(Arc::new));
        }
    }

    async fn look_at(&mut self, places: &BTreeSet<Place>) {
        let Some(accepted) = self.accepted() else { return };
        let round = self.prober.look_at(places, &accepted).await;
        if self.conclude(round).await {
            self.next_scan = self.next_scan.min(self.last_scan + BETWEEN_SCANS).max(Instant::now() + FIRST_PAUSE);
        }
    }

    fn next_pause(&mut self, longest: Duration) -> Duration {
        let pause = self.pause.min(longest);
        self.pause = 2 * pause;
        pause
    }

    fn scan_after_a_pause(&mut self, longest: Duration) {
        (self.next_scan, self.next_recheck) =
            (Instant::now() + self.next_pause(longest.min(self.watch.probe_every)), None);
    }

    /// While no round comes to an end, the last verdict must not stand, here or at another replica.
    async fn withhold_verdict(&mut self, what: &str, fix: &str) {
        *lock(&self.board.hindrance) = Some(format!("{what}; {fix}"));
        let findings = self.wording().hindrance(&Place::path(self.watch.target.path()), what, fix);
        let changed = self.incidents.update(&self.board.journal.history(), findings, Timestamp::now());
        self.record(Vec::new(), Vec::new(), changed).await;
        self.board.traffic.learn_findings(&self.board);
    }

    async fn note_interruption(&mut self) {
        self.interruptions += 1;
        if self.interruptions < MAX_INTERRUPTIONS {
            return self.scan_after_a_pause(LONGEST_PAUSE_WHILE_DOWN);
        }
        let (what, fix) =
            ("the site stops answering during each scan", "let the probes past its rate limit, or lower max_pages");
        log::warn!("{}: {what}; {fix}", self.board.name);
        self.withhold_verdict(what, fix).await;
        self.scan_after_a_pause(Duration::MAX);
    }

    /// Records and shows what a round found. True if its regressions are not those of the round before.
    async fn conclude(&mut self, round: Result<Round, Interrupted>) -> bool {
        let Ok(round) = round else {
            self.note_interruption().await;
            return false;
        };
        self.interruptions = 0;
        let (board, has_state) = (self.board.clone(), round.accepted.is_some());
        let (entries, events) = (self.entries_of(&round), self.events_of(&round));
        let (judgement, earlier) = (Arc::new(round.judgement), board.latest.load_full());
        let findings = self.wording().findings(&judgement);
        let obstacle = findings.unjudged.first().filter(|_| findings.is_obstructed);
        let hindrance = obstacle.filter(|_| !has_state).map(|fault| format!("{}; {}", fault.message, fault.fix));
        let changed = self.incidents.update(&board.journal.history(), findings, judgement.at);
        self.record(entries, events, changed).await;

        let regressed = |judgement: &Judgement| judgement.comparison.suspects();
        let has_changed = earlier.as_deref().map(regressed).unwrap_or_default() != regressed(&judgement);
        if has_changed || earlier.is_some_and(|earlier| earlier.comparison.verdict() != judgement.comparison.verdict())
        {
            (self.pause, self.next_recheck) = (FIRST_PAUSE, None);
        }
        self.plan_next_look(&judgement);
        if judgement.assessment.obstacle.is_none() {
            board.latest_sound.store(Some(judgement.clone()));
        }
        board.latest.store(has_state.then_some(judgement));
        // Only now, or the verdict from before a hindrance would show for a moment.
        if std::mem::replace(&mut *lock(&board.hindrance), hindrance.clone()) != hindrance {
            hindrance.iter().for_each(|why| log::warn!("{}: no complete scan yet: {why}", board.name));
        }
        board.traffic.learn_findings(&board);
        has_changed
    }

    /// What a round changes in the history, apart from incidents and events.
    fn entries_of(&self, Round { judgement, accepted, rotation, .. }: &Round) -> Vec<Entry> {
        let (before, now, score) = (self.accepted(), judgement.at, judgement.assessment.score.value);
        let history = self.board.journal.history();
        let is_on_record =
            |(at, last): (&Timestamp, &Option<f64>)| *last == score && now.duration_since(*at) < SCORE_EVERY;
        let is_score_due = accepted.is_some() && !history.scores.last_key_value().is_some_and(is_on_record);
        let newly_accepted = accepted.as_ref().filter(|accepted| Some(*accepted) != before.as_deref());
        let entries = [
            rotation.clone().map(Entry::Rotation),
            newly_accepted.map(|accepted| Entry::Accepted(Arc::new(accepted.clone()))),
            is_score_due.then_some(Entry::Score(now, score)),
            now.checked_sub(self.watch.retention).ok().and_then(|before| history.expiry(before)),
        ];
        entries.into_iter().flatten().collect()
    }

    fn events_of(&self, round: &Round) -> Vec<String> {
        let mut events: Vec<String> = round.gains.iter().flat_map(describe).collect();
        if round.accepted.is_some() && self.accepted().is_none() {
            let why = match self.board.journal.history().accepted {
                None => "The first complete scan",
                Some(_) => "The public origin, profile or rendering changed, so this scan",
            };
            let pages = counted(round.judgement.assessment.pages.len(), "page");
            events.push(format!("{why} is the accepted state: {pages}"));
        }
        events
    }

    fn plan_next_look(&mut self, Judgement { assessment, comparison, .. }: &Judgement) {
        let verdict = comparison.verdict();
        let is_well = verdict == Verdict::Pass && self.board.journal.history().open_incidents().next().is_none();
        match assessment.obstacle.as_ref().map(|obstacle| &obstacle.kind) {
            // A site without a readable entry page is still scanned whole, which is too much to repeat at once.
            Some(ObstacleKind::NoPage) => self.scan_after_a_pause(Duration::MAX),
            Some(_) => self.scan_after_a_pause(LONGEST_PAUSE_WHILE_DOWN),
            None if is_well => (self.pause, self.next_recheck) = (FIRST_PAUSE, None),
            None if self.next_recheck.is_some() => {}
            None => {
                let is_pending = self.incidents.is_clearing() || verdict == Verdict::CouldNotJudge;
                let pause = self.next_pause(if is_pending { 2 * LONGEST_PAUSE_WHILE_DOWN } else { LONGEST_PAUSE });
                self.next_recheck = Some(Instant::now() + pause);
            }
        }
    }

    /// An incident and its alert are committed together, so a crash neither loses the alert nor repeats the incident.
    async fn record(&self, mut entries: Vec<Entry>, mut events: Vec<String>, incidents: Vec<(Incident, bool)>) {
        let (board, mut news) = (&self.board, Vec::new());
        for (incident, is_news) in incidents {
            if is_news {
                events.push(format!("{} (incident {}): {}", incident.headline(), incident.id, incident.summary()));
                news.extend(self.watch.webhook.as_ref().map(|_| incident.alert(&board.label)));
            }
            entries.push(Entry::Incident(incident));
        }
        entries.extend((!news.is_empty()).then(|| alerts::enqueue(board.journal.history().outbox.clone(), news)));
        let now = Timestamp::now();
        for (order, event) in (0..).zip(events) {
            log::info!("{}: {event}", board.name);
            entries.push(Entry::Event(now + Duration::from_nanos(order), event));
        }
        board.journal.record(entries).await;
        board.has_alerts.notify_one();
    }

    async fn accept(&mut self, id: Option<u64>) -> Result<usize, &'static str> {
        let latest = self.board.latest.load_full().filter(|_| self.prober.evidence.is_some());
        let (accepted, latest) =
            self.accepted().zip(latest).ok_or("the site cannot be judged now, so there is nothing to accept")?;
        let is_chosen = |open: &&Incident| !open.is_outage && id.is_none_or(|id| id == open.id);
        let chosen: Vec<Incident> = self.board.journal.history().open_incidents().filter(is_chosen).cloned().collect();
        if chosen.is_empty() {
            return Err("no such regression is open");
        }
        let is_covered = |change: &&Change| {
            let fault = self.wording().fault(change.check, &change.finding);
            chosen.iter().any(|incident| incident.covers(&fault))
        };
        let unstable = latest.comparison.warnings.iter().filter(|change| change.is_unstable());
        let mut accepted = Baseline::clone(&accepted);
        accepted.accept_changes(
            &latest.assessment,
            latest.comparison.regressions.iter().chain(unstable).filter(is_covered),
        );
        let count = chosen.len();
        let end = |incident| (Incident { ended: Some(Timestamp::now()), was_accepted: true, ..incident }, true);
        self.record(vec![Entry::Accepted(Arc::new(accepted))], Vec::new(), chosen.into_iter().map(end).collect()).await;
        self.look_at(&BTreeSet::new()).await;
        Ok(count)
    }
}

/// False if the work panicked.
async fn survives(work: impl Future<Output = ()>) -> bool {
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|context| match catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context))) {
        Ok(poll) => poll.map(|()| true),
        Err(_) => Poll::Ready(false),
    })
    .await
}
