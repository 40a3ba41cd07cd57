//! A reverse proxy that checks what a website serves to AI agents.

mod monitor;
mod observer;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::http::StatusCode;
use axum::routing::get;
use bytes::Bytes;
use clap::Parser;
use pingora::prelude::{HttpPeer, ResponseHeader};
use pingora::proxy::{ProxyHttp, Session, http_proxy_service};
use pingora::server::Server;
use pingora::server::configuration::ServerConf;
use porchlight_checks::{Profile, Scope, Settings, TargetKind};
use porchlight_config::{parse_duration, parse_origin};
use url::Url;

use crate::observer::{Observation, Observer};

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// The server that answers for the site
    #[arg(long, value_parser = parse_origin)]
    upstream: Url,
    /// Where visitors connect
    #[arg(long)]
    listen: SocketAddr,
    /// Where /healthz and /api/report are served, on loopback
    #[arg(long)]
    admin: SocketAddr,
    /// Where the site lives in production
    #[arg(long, value_parser = parse_origin)]
    public_origin: Option<Url>,
    /// Which weights score the site
    #[arg(long)]
    profile: Option<Profile>,
    /// A folder to keep the accepted state in
    #[arg(long)]
    state: Option<PathBuf>,
    /// The time between scans
    #[arg(long, default_value = "5m", value_parser = parse_duration)]
    probe_every: Duration,
}

struct Relay {
    peer: HttpPeer,
    observer: Arc<Observer>,
}

#[async_trait]
impl ProxyHttp for Relay {
    type CTX = Option<Observation>;

    fn new_ctx(&self) -> Self::CTX {
        None
    }

    async fn upstream_peer(&self, _: &mut Session, _: &mut Self::CTX) -> pingora::Result<Box<HttpPeer>> {
        Ok(Box::new(self.peer.clone()))
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        seen: &mut Self::CTX,
    ) -> pingora::Result<()> {
        *seen = self.observer.begin(session.req_header(), response);
        Ok(())
    }

    fn response_body_filter(
        &self,
        _: &mut Session,
        body: &mut Option<Bytes>,
        _: bool,
        seen: &mut Self::CTX,
    ) -> pingora::Result<Option<Duration>> {
        if let Some(chunk) = body {
            *seen = seen.take().and_then(|observation| observation.with(chunk));
        }
        Ok(None)
    }

    async fn logging(&self, _: &mut Session, error: Option<&pingora::Error>, seen: &mut Self::CTX) {
        seen.take().filter(|_| error.is_none()).into_iter().for_each(|observation| self.observer.finish(observation));
    }
}

fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    if !args.admin.ip().is_loopback() {
        return Err("the admin listener must be on loopback\nhelp: use an address such as 127.0.0.1:9180".into());
    }
    let address = args.upstream.socket_addrs(|| None)?.pop().ok_or("the upstream has no address")?;
    let mut peer =
        HttpPeer::new(address, args.upstream.scheme() == "https", args.upstream.host_str().unwrap_or("").to_owned());
    peer.options.total_connection_timeout = Some(Duration::from_secs(5));
    (peer.options.read_timeout, peer.options.write_timeout) =
        (Some(Duration::from_secs(60)), Some(Duration::from_secs(60)));

    let scope =
        Scope::new(&format!("http://{}/", args.listen).parse()?, TargetKind::Loopback, args.public_origin.as_ref());
    let settings = move || {
        let mut settings = Settings::new(scope.clone(), jiff::Timestamp::now());
        settings.profile = args.profile;
        settings
    };
    let (observer, observations) = Observer::new();
    let (publish, report) = tokio::sync::watch::channel(None);
    let background = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    background.spawn(monitor::run(settings, args.probe_every, args.state, observer.clone(), observations, publish));
    let latest = async move || {
        let json = report.borrow().clone().ok_or(StatusCode::SERVICE_UNAVAILABLE);
        json.map(|json: String| ([("content-type", "application/json")], json))
    };
    let routes = axum::Router::new().route("/healthz", get(async || "ok\n")).route("/api/report", get(latest));
    let admin = background.block_on(tokio::net::TcpListener::bind(args.admin))?;
    background.spawn(axum::serve(admin, routes).into_future());

    let conf = ServerConf { max_retries: 3, grace_period_seconds: Some(5), ..ServerConf::default() };
    let mut server = Server::new_with_opt_and_conf(None, conf);
    server.bootstrap();
    let mut service = http_proxy_service(&server.configuration, Relay { peer, observer });
    service.add_tcp(&args.listen.to_string());
    server.add_service(service);
    server.run_forever()
}

fn main() -> ExitCode {
    run(Args::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
