//! Starts Chromium cut off from the network, and sees to it that it ends with this program.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::sync::oneshot;
use url::Url;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_START_LOG_BYTES: u64 = 256 * 1024;

/// What is not intercepted (WebSockets, service workers, prefetching, Chromium's own traffic) goes to a proxy whose
/// name does not resolve. No other name or address resolves either, and WebRTC may not go around the proxy.
const WITHOUT_NETWORK: [&str; 6] = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://proxy.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
];

const QUIET: [&str; 18] = [
    "--headless",
    "--remote-debugging-port=0",
    "--no-startup-window",
    "--lang=en-US",
    "--no-first-run",
    "--mute-audio",
    "--block-new-web-contents",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--disable-features=MediaRouter,DialMediaRouteProvider,WebRtcHideLocalIpsWithMdns,OptimizationHints,Translate",
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Runs the browser until standard input closes, which it does however this program ends, even by SIGKILL.
/// The script has a process group of its own, so `kill 0` reaches only what it started.
#[cfg(unix)]
const WATCHDOG: &str = r#"
profile=$1; shift
"$@" </dev/null &
exec 2>/dev/null
read -r _
trap '' TERM
kill -KILL $!
kill -TERM 0
wait
rm -rf -- "$profile" || { sleep 1; rm -rf -- "$profile"; }
"#;

pub(super) struct Process {
    child: Child,
    _profile: TempDir,
}

impl Process {
    /// Also returns the address of its DevTools socket.
    pub async fn start(program: &Path) -> Result<(Self, Url), String> {
        let failed = |why: &dyn std::fmt::Display| format!("{} did not start: {why}", program.display());
        let profile = TempDir::with_prefix("porchlight-").map_err(|error| failed(&error))?;
        let mut command = command(program, profile.path());
        command.args(WITHOUT_NETWORK).args(QUIET).arg(format!("--user-data-dir={}", profile.path().display()));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = Self { child: command.spawn().map_err(|error| failed(&error))?, _profile: profile };
        let (log, (announce, announced)) = (process.child.stderr.take(), oneshot::channel());
        std::thread::spawn(move || log.map(|log| read_log(log, announce)));
        match tokio::time::timeout(START_TIMEOUT, announced).await {
            Ok(Ok(Ok(address))) => Ok((process, address)),
            Ok(Ok(Err(last_words))) => Err(failed(&last_words)),
            _ => Err(failed(&"no answer in time")),
        }
    }
}

#[cfg(unix)]
fn command(program: &Path, profile: &Path) -> Command {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    let mut command = Command::new("/bin/sh");
    command.args(["-c", WATCHDOG, "sh"]).arg(profile).arg(program).process_group(0);
    // Chromium puts sockets and crash reports outside its profile.
    command.envs(["TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|name| (name, profile)));
    // It refuses to run its sandbox as root. The new folder belongs to whoever runs this program.
    if profile.metadata().is_ok_and(|folder| folder.uid() == 0) {
        command.arg("--no-sandbox");
    }
    command
}

#[cfg(not(unix))]
fn command(program: &Path, _profile: &Path) -> Command {
    Command::new(program)
}

/// Announces the DevTools address, or else the most telling line before the browser ended.
fn read_log(log: ChildStderr, announce: oneshot::Sender<Result<Url, String>>) {
    let mut log = BufReader::new(log);
    let mut outcome = Err("it ended at once".to_owned());
    for line in log.by_ref().take(MAX_START_LOG_BYTES).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(address) = line.strip_prefix("DevTools listening on ").and_then(|rest| rest.trim().parse().ok()) {
            outcome = Ok(address);
            break;
        }
        if !line.trim().is_empty() && !outcome.as_ref().is_err_and(|kept| kept.contains("FATAL")) {
            outcome = Err(line.chars().take(300).collect());
        }
    }
    let _ = announce.send(outcome);
    // A full pipe would stall the browser.
    let _ = io::copy(&mut log, &mut io::sink());
}

impl Drop for Process {
    fn drop(&mut self) {
        if cfg!(not(unix)) {
            let _ = self.child.kill();
        }
        // Waiting closes standard input first, which is the watchdog's signal.
        let _ = self.child.wait();
    }
}
