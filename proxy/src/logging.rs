//! Messages for the operator, on standard error. A reader that stalls loses messages and delays nobody.

use std::io::Write;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use log::{LevelFilter, Log, Metadata, Record};
use porchlight_report::plain;

const QUEUED_LINES: usize = 1024;

enum Message {
    Line(String),
    Flush(SyncSender<()>),
}

struct Logger {
    queue: SyncSender<Message>,
    /// Pingora's own messages hold visitors' addresses and queries, so they are shown only on request.
    is_verbose: bool,
}

pub fn start(is_verbose: bool) {
    let (queue, messages) = sync_channel(QUEUED_LINES);
    std::thread::spawn(move || {
        for message in messages {
            match message {
                Message::Line(line) => drop(std::io::stderr().write_all(line.as_bytes())),
                Message::Flush(done) => drop(done.try_send(())),
            }
        }
    });
    if log::set_logger(Box::leak(Box::new(Logger { queue, is_verbose }))).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        self.is_verbose || metadata.target().starts_with("porchlight")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let (now, text) = (jiff::Timestamp::now(), plain(&record.args().to_string()));
            let _ = self.queue.try_send(Message::Line(format!("{now:.0} {} {text}\n", record.level())));
        }
    }

    fn flush(&self) {
        let (done, flushed) = sync_channel(1);
        if self.queue.try_send(Message::Flush(done)).is_ok() {
            let _ = flushed.recv_timeout(Duration::from_secs(1));
        }
    }
}
