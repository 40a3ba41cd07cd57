//! Copies a few served responses, without ever waiting.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use pingora::http::{RequestHeader, ResponseHeader};
use porchlight_checks::{Headers, Place};
use tokio::sync::mpsc;

const BODY_BYTES: usize = 2 << 20;
const PAUSE: Duration = Duration::from_secs(2);

pub struct Observer {
    /// The public pages, and when each is next looked at.
    due: Mutex<HashMap<String, Instant>>,
    queue: mpsc::Sender<Observation>,
}

pub struct Observation {
    pub place: Place,
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Observer {
    pub fn new() -> (Arc<Self>, mpsc::Receiver<Observation>) {
        let (queue, observations) = mpsc::channel(8);
        (Arc::new(Self { due: Mutex::default(), queue }), observations)
    }

    pub fn watch<'a>(&self, pages: impl Iterator<Item = &'a Place>) {
        let pages = pages.map(|page| (page.to_string(), Instant::now())).collect();
        if let Ok(mut due) = self.due.lock() {
            *due = pages;
        }
    }

    pub fn begin(&self, request: &RequestHeader, response: &ResponseHeader) -> Option<Observation> {
        let is_private = ["cookie", "authorization", "range"].iter().any(|name| request.headers.contains_key(*name));
        let is_probe = request
            .headers
            .get("user-agent")
            .and_then(|name| name.to_str().ok())
            .is_some_and(|name| name.contains("Porchlight/"));
        if request.method != http::Method::GET || is_private || is_probe || request.uri.query().is_some() {
            return None;
        }
        let now = Instant::now();
        *self.due.try_lock().ok()?.get_mut(request.uri.path()).filter(|due| **due <= now)? = now + PAUSE;
        let headers = Headers::new(response.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
        Some(Observation {
            place: Place::path(request.uri.path()),
            status: response.status.as_u16(),
            headers,
            body: Vec::new(),
        })
    }

    pub fn finish(&self, observation: Observation) {
        let _ = self.queue.try_send(observation);
    }
}

impl Observation {
    /// `None` once the body is too large to look at.
    pub fn with(mut self, chunk: &Bytes) -> Option<Self> {
        self.body.extend_from_slice(chunk);
        (self.body.len() <= BODY_BYTES).then_some(self)
    }
}
