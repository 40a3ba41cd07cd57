//! `porchlight gate`: compares a site with a baseline or with another deployment.

use std::sync::Arc;

use porchlight_checks::{Assessment, Baseline, Comparison, Evidence, Render};
use porchlight_collect::SecretHeaders;
use porchlight_config::override_headers;
use porchlight_report::{Report, plain, without_secrets};

use crate::args::{OutputArgs, ReferenceArgs};
use crate::baseline_file;
use crate::error::{Exit, Failure};
use crate::job::Job;
use crate::progress::Progress;
use crate::site::Site;

struct Gated {
    baseline: Arc<Baseline>,
    evidence: Evidence,
    assessment: Assessment,
    comparison: Comparison,
}

pub async fn run(mut job: Job, reference: &ReferenceArgs, output: &OutputArgs) -> Result<Exit, Failure> {
    override_headers(&mut job.config.against_headers, &reference.against_headers);
    let progress = Progress::start();
    job.given_baseline.clone_from(&reference.baseline);
    let (site, mut gated) = match &reference.against {
        Some(base) => against_deployment(&job, base, &progress).await?,
        None => against_baseline(&job, &progress).await?,
    };
    if let Some(live) =
        reference.live.as_ref().or(job.config.live.as_ref()).filter(|_| !gated.comparison.regressions.is_empty())
    {
        discount_live(&job, live, &mut gated, &progress).await?;
    }
    drop(progress);
    site.finish_recording(&gated.assessment)?;
    // What the other side said is quoted too. Headers that cannot be read were never sent.
    let others = SecretHeaders::parse(&job.config.against_headers).map(|headers| headers.secrets()).unwrap_or_default();
    let secrets = [site.secrets(), others].concat();
    let mut report = Report::new(&site.label, &gated.assessment, Some(&gated.comparison));
    report.is_against_deployment = reference.against.is_some();
    output.finish(report, &job, &secrets)
}

async fn against_baseline(job: &Job, progress: &Progress) -> Result<(Site, Gated), Failure> {
    let baseline = Arc::new(baseline_file::load(&job.baseline(), job).await?);
    let mut site = Site::of_job(job, Render::EveryPage, true, progress).await?;
    baseline_file::impose(&baseline, job, &mut site.settings)?;
    site.record_to(job.save_evidence.as_deref())?;
    let mut scan = site.scan();
    let (assessment, comparison) = scan.compare(&baseline).await;
    let evidence = scan.evidence;
    Ok((site, Gated { baseline, evidence, assessment, comparison }))
}

async fn against_deployment(job: &Job, base: &str, progress: &Progress) -> Result<(Site, Gated), Failure> {
    let mut base = open_other(job, base, progress).await?;
    let mut head = Site::of_job(job, Render::EveryPage, true, progress).await?;
    // A folder is examined whole by default and a URL is not; the two sides need one size.
    let size = [base.settings.max_pages, head.settings.max_pages]
        .into_iter()
        .min_by_key(|size| size.count())
        .unwrap_or_default();
    (base.settings.max_pages, head.settings.max_pages, base.settings.render) = (size, size, head.settings.render);
    if !base.settings.is_stand_in() {
        head.settings.set_public_origin(base.settings.scope().public());
    }
    // The base commit's deployment is as much a preview as the pull request's.
    base.settings.preview |= head.settings.preview && job.config.preview == Some(true);
    head.record_to(job.save_evidence.as_deref())?;

    let (mut before, mut after) = (base.scan(), head.scan());
    tokio::join!(before.collect(), after.collect());
    before.evidence.require_pages_of(&after.evidence);
    let mut as_before = before.assess().await;
    if let Some(mut obstacle) = as_before.obstacle.take().filter(|_| after.evidence.obstacle().is_none()) {
        // The report is then about the side that could not be judged.
        obstacle.message = format!("the site to compare with, {}", obstacle.message);
        obstacle.name_header_flag("--against-header");
        as_before.obstacle = Some(obstacle);
        let baseline = Arc::new(Baseline::of(&as_before));
        let (evidence, comparison) = (after.evidence, Comparison::of(&baseline, &as_before));
        return Ok((head, Gated { baseline, evidence, assessment: as_before, comparison }));
    }
    let baseline = Arc::new(Baseline::of(&as_before));
    // Each side found the public address for itself. A change that names another one must not be believed.
    if let Some(origin) = baseline.public_origin().filter(|origin| *origin != after.evidence.scope().public()) {
        drop(after);
        head.settings.set_public_origin(origin);
        after = head.scan();
    }
    let (assessment, mut comparison) = after.compare(&baseline).await;
    comparison.mind_gaps_of(&as_before, &assessment);
    let evidence = after.evidence;
    Ok((head, Gated { baseline, evidence, assessment, comparison }))
}

async fn discount_live(job: &Job, live: &str, gated: &mut Gated, progress: &Progress) -> Result<(), Failure> {
    let mut live = open_other(job, live, progress).await?;
    gated.baseline.impose_on(&mut live.settings);
    let mut scan = live.scan();
    scan.evidence.expect(gated.baseline.clone());
    scan.collect().await;
    scan.evidence.require_pages_of(&gated.evidence);
    let assessment = scan.assess().await;
    if let Some(obstacle) = &assessment.obstacle {
        let message = plain(&without_secrets(obstacle.message.clone(), &live.secrets()));
        progress.warn(&format!("the live site could not be judged, so no regression is excused by it: {message}"));
    }
    gated.comparison.discount(&Comparison::of(&gated.baseline, &assessment));
    Ok(())
}

/// The other side has headers of its own, and is a preview only if its host name says so.
async fn open_other(job: &Job, target: &str, progress: &Progress) -> Result<Site, Failure> {
    let mut config = job.config.clone();
    (config.preview, config.owner) = (None, Some(true));
    Site::open(target, &config, &job.config.against_headers, progress).await
}
