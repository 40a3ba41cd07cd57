//! Tells the upstream who the visitor is, and believes such a claim only from a trusted proxy.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};

use http::header::FORWARDED;
use http::{HeaderMap, HeaderName, HeaderValue};
use ipnet::IpNet;
use pingora::http::RequestHeader;

pub const FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
pub const HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
/// Room for any one address, which is written piece by piece.
const ADDRESS_BYTES: usize = 40;

pub struct Trusted(pub Vec<IpNet>);

impl Trusted {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }

    /// The nearest address that is not a trusted proxy's. Whatever stands before it is that visitor's own claim.
    pub fn visitor(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let hops = headers.get_all(FOR).into_iter().rev().flat_map(|value| value.to_str().unwrap_or("").rsplit(','));
        let parse = |hop: &str| hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()));
        let mut earlier = hops.map_while(|hop| parse(hop.trim()));
        let chain = std::iter::successors(Some(peer), |hop| earlier.next().filter(|_| self.contains(*hop)));
        chain.last().unwrap_or(peer)
    }

    pub fn stamp(&self, request: &mut RequestHeader, peer: IpAddr, is_https: bool) -> pingora::Result<()> {
        let (is_trusted, mut chain) = (self.contains(peer), Vec::with_capacity(ADDRESS_BYTES));
        if is_trusted {
            request.headers.get_all(FOR).iter().for_each(|hops| chain.extend([hops.as_bytes(), b", "].concat()));
        } else {
            let claims: Vec<HeaderName> = request.headers.keys().filter(|name| is_claim(name)).cloned().collect();
            claims.iter().for_each(|name| drop(request.remove_header(name)));
        }
        let _ = write!(chain, "{peer}");
        request.insert_header(FOR, chain)?;
        if !is_trusted || !request.headers.contains_key(PROTO) {
            request.insert_header(PROTO, HeaderValue::from_static(if is_https { "https" } else { "http" }))?;
        }
        Ok(())
    }
}

/// CGI and its heirs read `_` in a name as `-`.
fn is_claim(name: &HeaderName) -> bool {
    let is_extension = name.as_str().starts_with('x') && {
        let name = name.as_str().replace('_', "-");
        name.starts_with("x-forwarded-") || name == "x-real-ip"
    };
    is_extension || name == FORWARDED
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visitor_is_the_nearest_hop_that_is_not_trusted() {
        let trusted = Trusted(vec!["10.0.0.0/8".parse().unwrap()]);
        let cases = [
            ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
            ("10.0.0.1", "198.51.100.1, 192.0.2.1, 10.0.0.2", "192.0.2.1"),
            ("10.0.0.1", "[2001:db8::1]:4711", "2001:db8::1"),
            ("10.0.0.1", "192.0.2.1, unknown", "10.0.0.1"),
        ];
        for (peer, chain, visitor) in cases {
            let headers = HeaderMap::from_iter([(FOR, HeaderValue::from_static(chain))]);
            assert_eq!(trusted.visitor(peer.parse().unwrap(), &headers).to_string(), visitor);
        }
    }
}
