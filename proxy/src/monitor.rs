//! Scans the site on a schedule, and again when a served response is not what the last scan saw.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use porchlight_checks::{Ask, Assessment, Baseline, Capture, Evidence, Settings, Wire};
use porchlight_collect::{Collector, Options};
use porchlight_report::{Format, Report};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout_at};

use crate::observer::{Observation, Observer};

pub async fn run(
    settings: impl Fn() -> Settings,
    every: Duration,
    state: Option<PathBuf>,
    observer: Arc<Observer>,
    mut observations: mpsc::Receiver<Observation>,
    publish: watch::Sender<Option<String>>,
) {
    let file = state.map(|folder| folder.join("accepted.json"));
    let kept = file.as_ref().and_then(|file| Baseline::from_json(&std::fs::read_to_string(file).ok()?).ok());
    let mut accepted = kept.map(Arc::new);
    loop {
        let settings = settings();
        let (collector, mut evidence) = (Collector::new(&settings, Options::default()), Evidence::new(settings));
        let Some(baseline) = accepted.clone() else {
            collector.collect(&mut evidence).await;
            let assessment = Assessment::of(&evidence);
            accepted = assessment.obstacle.is_none().then(|| Arc::new(Baseline::of(&assessment)));
            match (&accepted, &file) {
                (None, _) => sleep(Duration::from_secs(1)).await,
                (Some(first), Some(file)) => {
                    keep(first, file).unwrap_or_else(|error| eprintln!("cannot write {}: {error}", file.display()))
                }
                (Some(_), None) => {}
            }
            continue;
        };
        let (assessment, comparison) = collector.compare(baseline, &mut evidence).await;
        observer.watch(assessment.pages.iter().map(|page| &page.place));
        let report = Report::new(evidence.scope().public().as_str(), &assessment, Some(&comparison));
        publish.send_replace(Some(Format::Json.render(&report)));
        let next_scan = Instant::now() + every;
        while let Ok(Some(Observation { place, status, headers, body })) =
            timeout_at(next_scan, observations.recv()).await
        {
            let wire = Wire {
                url: evidence.scope().public_url(&place),
                status,
                headers,
                body: body.into(),
                redirects: Vec::new(),
                cut: None,
            };
            if evidence.is_surprised_by(&place, &Capture::new(&Ask::Page, wire)) {
                sleep(Duration::from_secs(1)).await;
                break;
            }
        }
    }
}

fn keep(baseline: &Baseline, file: &Path) -> std::io::Result<()> {
    let draft = file.with_extension("new");
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(&draft, baseline.to_json())?;
    std::fs::rename(draft, file)
}
