//! Hands a finished request to its site's traffic counts.

use http::header::FORWARDED;
use pingora::proxy::Session;

use super::{Relay, Route, Visit, forwarded, peer_of};
use crate::traffic::Exchange;

impl Relay {
    pub(super) fn count(&self, route: &Route, session: &Session, visit: &Visit) {
        let Some(traffic) = route.traffic.get() else { return };
        let request = session.req_header();
        traffic.inbox().count(request, || {
            let peer = peer_of(session);
            let names_another = request.headers.contains_key(forwarded::FOR) || request.headers.contains_key(FORWARDED);
            Exchange {
                response: session.response_written(),
                bytes: session.body_bytes_sent(),
                arrived: visit.arrived,
                answered: visit.answered,
                address: peer.map(|peer| self.trusted.visitor(peer, &request.headers)),
                is_relayed: names_another && !peer.is_some_and(|peer| self.trusted.contains(peer)),
                is_https: route.is_public_https || session.digest().is_some_and(|digest| digest.ssl_digest.is_some()),
                authority: route.public_host.as_ref().and_then(|host| host.to_str().ok()),
            }
        });
    }
}
