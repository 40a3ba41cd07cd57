//! A journey's request. It may change something, so it goes to the target alone and is never sent twice.

use bytes::BytesMut;
use http::header::{ACCEPT_ENCODING, ACCEPT_LANGUAGE, SET_COOKIE, USER_AGENT};
use http::{HeaderMap, Method};
use porchlight_checks::{Ask, Capture, Cause, Headers, Wire};
use url::Url;

use super::{BODY_TIMEOUT, Fetcher, HEADERS_TIMEOUT};
use crate::clients::cause_of;

pub(crate) struct Acted {
    pub status: u16,
    pub headers: HeaderMap,
    /// Decoded.
    pub body: Vec<u8>,
}

impl Acted {
    pub fn cookies(&self) -> impl Iterator<Item = &str> {
        self.headers.get_all(SET_COOKIE).iter().filter_map(|cookie| cookie.to_str().ok())
    }
}

impl Fetcher {
    pub async fn act(&self, method: Method, url: &Url, mut own: HeaderMap, body: Vec<u8>) -> Result<Acted, Cause> {
        let mut request = self.clients.for_url(url)?.request(method.clone(), url.clone());
        request = request.header(USER_AGENT, Ask::Journey.user_agent()).header(ACCEPT_LANGUAGE, "en, *;q=0.5");
        if self.clients.is_target(url) {
            // A cookie that opens a preview must not displace the session's, nor the other way round.
            if let Some((preview, session)) = self.headers.get("cookie").zip(own.get("cookie")) {
                let both = http::HeaderValue::from_bytes(&[preview.as_bytes(), b"; ", session.as_bytes()].concat());
                both.into_iter().for_each(|both| drop(own.insert("cookie", both)));
            }
            request = request.headers(self.headers.clone());
        }
        request = request.header(ACCEPT_ENCODING, "gzip, br").headers(own);
        if !method.is_safe() {
            request = request.header("content-length", body.len()).body(body);
        }
        let _turn = self.pace.turn().await;
        self.meter.take_request().map_err(Cause::OverBudget)?;
        let response = self.within(HEADERS_TIMEOUT, request.send()).await?.map_err(|error| cause_of(&error))?;
        let (status, headers, mut body) = (response.status().as_u16(), response.headers().clone(), BytesMut::new());
        let cap = self.budget.response_bytes(&Ask::Journey) as usize;
        self.within(BODY_TIMEOUT, self.read_body(response, &mut body, cap)).await??;
        if body.is_empty() {
            return Ok(Acted { status, headers, body: Vec::new() });
        }
        let as_text = Headers::new(headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
        let wire =
            Wire { url: url.clone(), status, headers: as_text, body: body.freeze(), redirects: Vec::new(), cut: None };
        Ok(Acted { status, headers, body: Capture::new(&Ask::Journey, wire).body().map_err(Cause::clone)?.to_vec() })
    }
}
