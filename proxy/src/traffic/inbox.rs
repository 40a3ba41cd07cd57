//! The only part of counting that runs on a visitor's request: one pass over its user agent, and then an atomic
//! addition or, for an agent, a note for later.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use http::header::{ACCEPT, CONTENT_TYPE, HOST, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue};
use pingora::http::{RequestHeader, ResponseHeader};
use porchlight_traffic::{AgentId, Agents, Claim, Hit, SignedRequest, Visitor};

use crate::lock;

/// Of the notes that wait. Past it an agent's request is still counted, but without its details.
const WAITING_BYTES: usize = 4 << 20;

pub struct Inbox {
    agents: Arc<Agents>,
    browsers: AtomicU64,
    programs: AtomicU64,
    waiting: Mutex<Waiting>,
    is_closed: AtomicBool,
}

#[derive(Default)]
pub(super) struct Waiting {
    pub notes: Vec<Note>,
    pub visits: HashMap<Visitor, u64>,
    bytes: usize,
}

/// What the relay knows of an agent's request besides its headers.
pub struct Exchange<'a> {
    pub response: Option<&'a ResponseHeader>,
    pub bytes: usize,
    pub arrived: Option<Instant>,
    pub answered: Option<Instant>,
    pub address: Option<IpAddr>,
    /// The peer is no trusted proxy, and yet names another client.
    pub is_relayed: bool,
    pub is_https: bool,
    /// The public origin's, where that is known.
    pub authority: Option<&'a str>,
}

/// It lives in memory only, until it is counted.
pub(super) struct Note {
    agent: AgentId,
    /// Without its texts, which are copied because sharing them would keep a connection's buffers alive.
    hit: Hit<'static>,
    /// The target, then `User-Agent`, `Accept`, `Content-Type` and `Retry-After`, each ending a line.
    texts: String,
    address: Option<IpAddr>,
    is_relayed: bool,
    signed: Option<Box<SignedRequest>>,
    pub bytes: usize,
}

impl Inbox {
    pub(super) fn new(agents: Arc<Agents>) -> Self {
        let (browsers, programs, waiting, is_closed) = Default::default();
        Self { agents, browsers, programs, waiting, is_closed }
    }

    /// Call once for each request that has ended. `exchange` is called only for an agent.
    pub fn count<'a>(&self, request: &RequestHeader, exchange: impl FnOnce() -> Exchange<'a>) {
        let target = request.uri.path_and_query().map_or("/", |target| target.as_str());
        let agent = match self.agents.identify(target, |name| find(&request.headers, name)) {
            Visitor::Agent(agent) => agent,
            Visitor::Browser => return add_one(&self.browsers),
            Visitor::Program => return add_one(&self.programs),
            other => return *lock(&self.waiting).visits.entry(other).or_default() += 1,
        };
        let note = Note::new(agent, target, request, &exchange());
        let mut waiting = lock(&self.waiting);
        if waiting.bytes + note.bytes > WAITING_BYTES {
            *waiting.visits.entry(Visitor::Agent(agent)).or_default() += 1;
        } else {
            waiting.bytes += note.bytes;
            waiting.notes.push(note);
        }
    }

    pub(super) fn take(&self) -> Waiting {
        let mut waiting = std::mem::take(&mut *lock(&self.waiting));
        waiting.visits.insert(Visitor::Browser, self.browsers.swap(0, Relaxed));
        waiting.visits.insert(Visitor::Program, self.programs.swap(0, Relaxed));
        waiting
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    /// The process is ending, so nothing may wait for a lookup.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }
}

fn add_one(counter: &AtomicU64) {
    counter.fetch_add(1, Relaxed);
}

/// Among a request's few headers, comparing names is quicker than parsing and hashing the one that is wanted.
fn find<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a [u8]> {
    headers.iter().find(|(own, _)| own.as_str() == name).map(|(_, value)| value.as_bytes())
}

fn text(value: Option<&HeaderValue>) -> &str {
    value.and_then(|value| value.to_str().ok()).unwrap_or("")
}

impl Note {
    fn new(agent: AgentId, target: &str, request: &RequestHeader, exchange: &Exchange<'_>) -> Self {
        let (now, now_us) = (Instant::now(), jiff::Timestamp::now().as_microsecond());
        let ms = |then: Option<Instant>| (now_us - then.map_or(0, |then| (now - then).as_micros() as i64)) / 1000;
        let answer = |name: HeaderName| text(exchange.response.and_then(|response| response.headers.get(name)));
        let asked = |name: HeaderName| text(request.headers.get(name));
        let texts = [target, asked(http::header::USER_AGENT), asked(ACCEPT), answer(CONTENT_TYPE), answer(RETRY_AFTER)];
        let texts = texts.join("\n");
        let hit = Hit {
            at_ms: ms(exchange.arrived),
            // A client nearby can come back within the same millisecond.
            answered_ms: ms(exchange.answered) - 1,
            status: exchange.response.map_or(0, |response| response.status.as_u16()),
            bytes: exchange.bytes as u64,
            is_challenge: exchange.response.is_some_and(|own| Hit::marks_challenge(|name| find(&own.headers, name))),
            has_credentials: ["cookie", "authorization"].iter().any(|name| find(&request.headers, name).is_some()),
            ..Hit::default()
        };
        let signed = find(&request.headers, "signature-input").map(|_| Box::new(signed(target, request, exchange)));
        let headers = signed.iter().flat_map(|signed| &signed.headers);
        let header_bytes: usize = headers.map(|own| size_of_val(own) + own.0.len() + own.1.len()).sum();
        let bytes = size_of::<Self>() + 2 * texts.len() + header_bytes;
        Self { agent, hit, texts, address: exchange.address, is_relayed: exchange.is_relayed, signed, bytes }
    }

    pub fn read(&self) -> (Claim<'_>, Hit<'_>) {
        let mut texts = self.texts.split('\n');
        let [target, user_agent, accept, content_type, retry_after] =
            std::array::from_fn(|_| texts.next().unwrap_or(""));
        let Self { agent, address, is_relayed, hit, .. } = *self;
        let claim = Claim { agent, user_agent, at_ms: hit.at_ms, address, is_relayed, signed: self.signed.as_deref() };
        (claim, Hit { target, accept, content_type, retry_after, ..hit })
    }
}

fn signed(target: &str, request: &RequestHeader, exchange: &Exchange<'_>) -> SignedRequest {
    let asked = request.uri.authority().map_or_else(|| text(request.headers.get(HOST)), |own| own.as_str());
    let bare = |authority: &str| authority.to_ascii_lowercase().trim_start_matches("www.").to_owned();
    // The listener takes any `Host`, so believing it would let in a signature that was made for another site.
    let assumed = exchange.authority.filter(|public| bare(public) != bare(asked));
    SignedRequest {
        method: request.method.to_string(),
        scheme: if exchange.is_https { "https" } else { "http" }.to_owned(),
        authority: assumed.unwrap_or(asked).to_owned(),
        is_authority_assumed: assumed.is_some(),
        target: target.to_owned(),
        headers: request.headers.iter().map(|(name, value)| (name.to_string(), text(Some(value)).to_owned())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exchange() -> Exchange<'static> {
        let (response, bytes, arrived, answered, address, is_relayed) = Default::default();
        let authority = Some("shop.example");
        Exchange { response, bytes, arrived, answered, address, is_relayed, is_https: true, authority }
    }

    #[test]
    fn a_full_inbox_still_counts_every_request() {
        let inbox = Inbox::new(Arc::default());
        let mut request = RequestHeader::build("GET", format!("/{}", "a".repeat(4000)).as_bytes(), None).unwrap();
        request.insert_header("user-agent", "GPTBot").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..500).for_each(|_| inbox.count(&request, exchange)));
            }
        });
        let waiting = inbox.take();
        assert!(waiting.bytes <= WAITING_BYTES && waiting.notes.len() < 2000);
        assert_eq!(waiting.notes.len() as u64 + waiting.visits.values().sum::<u64>(), 2000);
    }

    #[test]
    fn a_signature_is_held_to_this_sites_name() {
        for (host, expected) in [("www.shop.example", "www.shop.example"), ("blog.example", "shop.example")] {
            let mut request = RequestHeader::build("GET", b"/", None).unwrap();
            request.insert_header("host", host).unwrap();
            let signed = signed("/", &request, &exchange());
            assert_eq!((signed.authority.as_str(), signed.is_authority_assumed), (expected, host != expected));
        }
    }
}
