//! Requests to the origin on a visitor's behalf, and the answer that the visitor gets in the end.
//!
//! Pingora's own loop sends a response's head before its body is known, and asks once. This one calls the same phases
//! of the relay, so servers are chosen, requests stamped and responses observed as for any other request.

use std::time::Duration;

use bytes::Bytes;
use http::header::{
    ACCEPT, AUTHORIZATION, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, HOST, RANGE, TRANSFER_ENCODING,
};
use http::{HeaderMap, HeaderName, Method, Version};
use pingora::connectors::http::Connector;
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::protocols::http::client::HttpSession;
use pingora::proxy::{ProxyHttp, Session};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorType, Result};

use super::{accept, headers};
use crate::relay::MAX_TRIES;

const MAX_INTERIM_RESPONSES: usize = 8;
/// An unwanted body is read to its end, to keep the connection, if that takes no more than this.
const DRAINED: (usize, Duration) = (64 << 10, Duration::from_millis(100));
/// Those that Pingora's own loop keeps from the origin.
#[rustfmt::skip]
const HOP_BY_HOP: [&str; 10] = [
    "connection", "http2-settings", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te",
    "trailer", "transfer-encoding", "upgrade",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    /// As the visitor did.
    Same,
    /// For the page's own Markdown, or else its HTML.
    Page,
    /// Without the visitor's credentials, so that the answer holds for everyone.
    Anonymously,
}

pub struct Origin<'a, P: ProxyHttp> {
    pub relay: &'a P,
    pub visit: &'a mut P::CTX,
    pub session: &'a mut Session,
    pub connector: &'a Connector,
    /// Whether the visitor came by HTTPS, as the last request told the origin.
    pub is_https: bool,
}

pub struct Response {
    pub head: ResponseHeader,
    /// What has been read of the body.
    pub start: Bytes,
    rest: Rest,
}

enum Rest {
    Nothing,
    Unread(Box<(HttpSession, Box<HttpPeer>)>),
    Broken(Box<Error>),
}

impl Response {
    pub fn whole(head: ResponseHeader, body: Bytes) -> Self {
        Self { head, start: body, rest: Rest::Nothing }
    }

    pub fn status(&self) -> u16 {
        self.head.status.as_u16()
    }

    /// `None` at the body's end, and where it breaks off.
    pub async fn next_chunk(&mut self, connector: &Connector) -> Option<Bytes> {
        let Rest::Unread(upstream) = &mut self.rest else { return None };
        match upstream.0.read_response_body().await {
            Ok(Some(chunk)) => return Some(chunk),
            Err(error) => self.rest = Rest::Broken(error.into_up()),
            Ok(None) => {
                if let Rest::Unread(upstream) = std::mem::replace(&mut self.rest, Rest::Nothing) {
                    let (http, peer) = *upstream;
                    connector.release_http_session(http, &*peer, peer.options.idle_timeout).await;
                }
            }
        }
        None
    }

    pub fn is_whole(&self) -> bool {
        matches!(self.rest, Rest::Nothing)
    }

    pub async fn discard(mut self, connector: &Connector) {
        let drain = async {
            let mut bytes = 0;
            while let Some(chunk) = self.next_chunk(connector).await.filter(|_| bytes < DRAINED.0) {
                bytes += chunk.len();
            }
        };
        let _ = tokio::time::timeout(DRAINED.1, drain).await;
    }
}

impl<P: ProxyHttp<CTX: Send + Sync> + Sync> Origin<'_, P> {
    /// Always an unconditional GET for the whole: the visitor's validators may be those of another variant.
    pub async fn get(&mut self, target: &str, asking: Asking) -> Result<Response> {
        let mut tries = 1..MAX_TRIES;
        loop {
            let peer = self.relay.upstream_peer(self.session, self.visit).await?;
            let error = match self.connector.get_http_session(&*peer).await {
                Err(error) => self.relay.fail_to_connect(self.session, &peer, self.visit, error),
                Ok((mut http, is_reused)) => {
                    let request = self.request(target, asking).await?;
                    match exchange(&mut http, &peer, request).await {
                        Ok(head) => {
                            let rest = Rest::Unread(Box::new((http, peer)));
                            return Ok(Response { head, start: Bytes::new(), rest });
                        }
                        Err(mut error) => {
                            error.retry.decide_reuse(is_reused);
                            error
                        }
                    }
                }
            };
            if !error.retry() || tries.next().is_none() {
                return Err(error.into_up());
            }
        }
    }

    async fn request(&mut self, target: &str, asking: Asking) -> Result<RequestHeader> {
        let visitor = self.session.req_header();
        let mut request = visitor.clone();
        request.set_method(Method::GET);
        request.set_version(Version::HTTP_11);
        request.set_uri(target.parse().map_err(|_| Error::new_down(ErrorType::HTTPStatus(414)))?);
        if let Some(authority) = visitor.uri.authority() {
            request.insert_header(HOST, authority.as_str())?;
        }
        let conditions = visitor.headers.keys().filter(|name| name.as_str().starts_with("if-")).cloned();
        let credentials = [COOKIE, AUTHORIZATION].into_iter().filter(|_| asking == Asking::Anonymously);
        for name in hop_by_hop(&visitor.headers).chain(conditions).chain(credentials).chain([RANGE, CONTENT_LENGTH]) {
            request.remove_header(&name);
        }
        let is_negotiating = accept::prefers_markdown(&visitor.headers);
        match asking {
            Asking::Page => request.insert_header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.8")?,
            Asking::Anonymously => request.insert_header(ACCEPT, "*/*")?,
            // An origin that has only HTML may refuse a request for Markdown alone.
            Asking::Same if is_negotiating && accept::html_weight(&visitor.headers) == 0.0 => {
                let listed = headers::members(&visitor.headers, &ACCEPT).filter(|one| !one.starts_with("text/html"));
                request.insert_header(ACCEPT, listed.chain(["text/html;q=0.001"]).collect::<Vec<_>>().join(", "))?;
            }
            Asking::Same => {}
        }
        self.relay.upstream_request_filter(self.session, &mut request, self.visit).await?;
        self.is_https = request.headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        Ok(request)
    }

    /// Answers the visitor. What the origin was not asked, whether the visitor has this very body, is decided here.
    pub async fn send(&mut self, mut response: Response) -> Result<()> {
        let request = self.session.req_header();
        let is_unchanged = response.status() == 200 && headers::is_unchanged(&request.headers, &response.head.headers);
        let has_body = request.method != Method::HEAD && !is_unchanged && !matches!(response.status(), 204 | 304);
        let mut head = response.head.clone();
        head.set_version(Version::HTTP_11);
        hop_by_hop(&response.head.headers).for_each(|name| drop(head.remove_header(&name)));
        if has_body && !head.headers.contains_key(CONTENT_LENGTH) && request.version == Version::HTTP_11 {
            head.insert_header(TRANSFER_ENCODING, "chunked")?;
        }
        if is_unchanged {
            head.set_status(304)?;
            head.set_reason_phrase(None)?;
        }
        self.relay.response_filter(self.session, &mut head, self.visit).await?;
        if is_unchanged {
            [CONTENT_LENGTH, CONTENT_TYPE].iter().for_each(|name| drop(head.remove_header(name)));
        }
        self.session.write_response_header(Box::new(head), !has_body).await.map_err(Error::into_down)?;
        if !has_body {
            response.discard(self.connector).await;
            return Ok(());
        }
        let mut chunk = Some(std::mem::take(&mut response.start));
        while chunk.is_some() {
            if chunk.as_ref().is_some_and(|chunk| !chunk.is_empty()) {
                self.relay.response_body_filter(self.session, &mut chunk, false, self.visit)?;
                self.session.write_response_body(chunk, false).await.map_err(Error::into_down)?;
            }
            chunk = response.next_chunk(self.connector).await;
        }
        match response.rest {
            Rest::Broken(error) => Err(error),
            _ => self.session.write_response_body(None, true).await.map_err(Error::into_down),
        }
    }
}

async fn exchange(http: &mut HttpSession, peer: &HttpPeer, request: RequestHeader) -> Result<ResponseHeader> {
    http.set_read_timeout(peer.options.read_timeout);
    http.set_write_timeout(peer.options.write_timeout);
    http.write_request_header(Box::new(request)).await?;
    http.finish_request_body().await?;
    for _ in 0..=MAX_INTERIM_RESPONSES {
        http.read_response_header().await?;
        if let Some(head) = http.response_header().filter(|head| !head.status.is_informational()) {
            return Ok(head.clone());
        }
    }
    Error::e_explain(ErrorType::InvalidHTTPHeader, "no final response")
}

/// RFC 9110 §7.6.1.
fn hop_by_hop(headers: &HeaderMap) -> impl Iterator<Item = HeaderName> {
    let named = headers::members(headers, &CONNECTION).filter_map(|name| name.parse().ok());
    named.filter(|name| *name != HOST).chain(HOP_BY_HOP.map(HeaderName::from_static))
}
