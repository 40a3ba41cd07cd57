use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use porchlight_checks::Verdict;
use porchlight_tests::Server;

use super::*;

fn until(what: &str, holds: impl Fn() -> bool) {
    let has_come = (0..2400).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    });
    assert!(has_come, "never: {what}");
}

#[test]
fn a_panic_in_a_check_is_no_pass_and_the_monitor_goes_on() {
    let (site, is_buggy) = (Server::healthy(), Arc::new(AtomicBool::new(false)));
    let mut watch = Watch::new("site", site.url.parse().unwrap());
    watch.probe_every = Duration::from_millis(200);
    // This runs where answers are parsed, inside a scan.
    let (mut options, switch) = (Options::default(), is_buggy.clone());
    options.on_answer = Some(Arc::new(move |_, _| assert!(!switch.load(Relaxed), "a bug in a check")));
    let monitor = Monitor::start_with(watch, options).unwrap();

    for (has_bug, verdict) in [(false, Verdict::Pass), (true, Verdict::CouldNotJudge), (false, Verdict::Pass)] {
        is_buggy.store(has_bug, Relaxed);
        until("the verdict follows", || monitor.0.verdict() == Some(verdict));
        assert!(!has_bug || monitor.report().is_none());
    }
    assert!(monitor.0.counters.panics.load(Relaxed) > 0);
}
