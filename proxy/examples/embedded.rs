//! Porchlight's checks in a Pingora service of your own, on port 8080 in front of a site on port 3000.
//! Incidents go to the `log` crate, and to a webhook if the `Watch` names one.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use pingora::prelude::*;
use porchlight_proxy::{Monitor, Observation, Observer, Watch};

struct Gateway(Observer);

#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Observation;

    fn new_ctx(&self) -> Observation {
        Observation::default()
    }

    async fn upstream_peer(&self, _: &mut Session, _: &mut Observation) -> Result<Box<HttpPeer>> {
        Ok(Box::new(HttpPeer::new("127.0.0.1:3000", false, String::new())))
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        seen: &mut Observation,
    ) -> Result<()> {
        *seen = self.0.begin(session.req_header(), response);
        Ok(())
    }

    fn response_body_filter(
        &self,
        _: &mut Session,
        body: &mut Option<Bytes>,
        _: bool,
        seen: &mut Observation,
    ) -> Result<Option<Duration>> {
        seen.chunk(body.as_ref());
        Ok(None)
    }

    async fn logging(&self, _: &mut Session, error: Option<&Error>, seen: &mut Observation) {
        seen.finish(error);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let monitor = Monitor::start(Watch::new("shop", "http://127.0.0.1:8080".parse()?))?;
    let mut server = Server::new(None)?;
    server.bootstrap();
    let mut service = http_proxy_service(&server.configuration, Gateway(monitor.observer()));
    service.add_tcp("127.0.0.1:8080");
    server.add_service(service);

    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(10));
            monitor.report().into_iter().for_each(|json| println!("{json}"));
        }
    });
    server.run_forever()
}
