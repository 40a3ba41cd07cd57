//! The access log, in the combined format, written by a thread of its own.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::net::IpAddr;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use http::header::{REFERER, USER_AGENT};
use pingora::http::RequestHeader;

const QUEUED_LINES: usize = 8192;
const FIELD_BYTES: usize = 1024;
/// Lines are gathered for this long, so that a busy site pays for few writes.
pub const GATHERING: Duration = Duration::from_millis(20);

pub struct AccessLog {
    queue: SyncSender<String>,
    /// With addresses, queries and referrers.
    is_full: bool,
    dropped: Arc<AtomicU64>,
}

impl AccessLog {
    pub fn start(path: PathBuf, is_full: bool) -> Self {
        let ((queue, lines), dropped) = (sync_channel(QUEUED_LINES), Arc::<AtomicU64>::default());
        let log = Self { queue, is_full, dropped: dropped.clone() };
        std::thread::spawn(move || write_lines(&path, &lines, &dropped));
        log
    }

    pub fn add(&self, request: &RequestHeader, visitor: impl FnOnce() -> Option<IpAddr>, status: u16, bytes: usize) {
        let field = |bytes: &[u8]| bytes[..bytes.len().min(FIELD_BYTES)].escape_ascii().to_string().replace("\\'", "'");
        let header = |name| request.headers.get(name).map_or_else(|| "-".to_owned(), |value| field(value.as_bytes()));
        let (address, target, referrer) = match self.is_full {
            true => {
                (visitor().map_or_else(|| "-".to_owned(), |ip| ip.to_string()), request.raw_path(), header(REFERER))
            }
            false => ("-".to_owned(), request.uri.path().as_bytes(), "-".to_owned()),
        };
        let (time, method, version) =
            (jiff::Timestamp::now().strftime("%d/%b/%Y:%H:%M:%S +0000"), &request.method, request.version);
        let (target, agent) = (field(target), header(USER_AGENT));
        let line = format!(
            "{address} - - [{time}] \"{method} {target} {version:?}\" {status} {bytes} \"{referrer}\" \"{agent}\"\n"
        );
        if self.queue.try_send(line).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }
}

fn write_lines(path: &Path, lines: &Receiver<String>, dropped: &AtomicU64) {
    let (mut file, mut is_failing) = (None, false);
    while let Ok(first) = lines.recv() {
        std::thread::sleep(GATHERING);
        let batch: Vec<String> = std::iter::once(first).chain(lines.try_iter().take(QUEUED_LINES)).collect();
        let result = append(path, &mut file, &batch.concat());
        if let Err(error) = &result {
            dropped.fetch_add(batch.len() as u64, Relaxed);
            if !is_failing {
                log::error!(
                    "cannot write the access log {}: {error}; its lines are dropped until it can be",
                    path.display()
                );
            }
        }
        is_failing = result.is_err();
    }
}

/// A file that was rotated away is replaced by a new one, without a signal.
fn append(path: &Path, file: &mut Option<File>, text: &str) -> io::Result<()> {
    if path.as_os_str() == "-" {
        return io::stdout().write_all(text.as_bytes());
    }
    let is_at_path =
        |file: &File| file.metadata().is_ok_and(|own| path.metadata().is_ok_and(|named| own.ino() == named.ino()));
    let open = match file.take().filter(is_at_path) {
        Some(open) => open,
        None => OpenOptions::new().append(true).create(true).mode(0o640).open(path)?,
    };
    file.insert(open).write_all(text.as_bytes())
}
