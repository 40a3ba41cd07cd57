//! A site behind TLS, over both versions of HTTP. Only Linux lets the environment name the authorities to trust.

use std::error::Error;
use std::sync::Arc;

use porchlight_tests::{Reply, Run, Server, Workspace};
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

/// The healthy fixture at `localhost`, with its certificate in the workspace's `site.pem`.
struct Secure {
    port: u16,
    workspace: Workspace,
    _runtime: Runtime,
}

impl Secure {
    fn speaking(protocol: &str) -> Self {
        let (workspace, runtime) = (Workspace::default(), Runtime::new().unwrap());
        let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
        workspace.write("site.pem", &own.cert.pem());
        workspace.write("other.pem", &other.cert.pem());
        let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
        let config = rustls::ServerConfig::builder_with_provider(provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let mut config = config.with_single_cert(vec![own.cert.der().clone()], key).unwrap();
        config.alpn_protocols = vec![protocol.into()];
        let (acceptor, plain) = (TlsAcceptor::from(Arc::new(config)), Server::healthy());
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(acceptor.accept(stream), plain.url.replace("http://", "")));
            }
        });
        Self { port, workspace, _runtime: runtime }
    }

    fn scan(&self, host: &str, trusted: &str) -> Run {
        let target = format!("https://{host}:{}", self.port);
        let mut command = self.workspace.command(&["scan", &target, "--no-render", "--format", "json"]);
        command.env("SSL_CERT_FILE", trusted).env_remove("SSL_CERT_DIR");
        Run::of(command)
    }
}

#[expect(deprecated, reason = "the provider that the gate uses")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

async fn serve(stream: tokio_rustls::Accept<TcpStream>, plain: String) -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut stream = stream.await?;
    if stream.get_ref().1.alpn_protocol() != Some(b"h2") {
        tokio::io::copy_bidirectional(&mut stream, &mut TcpStream::connect(plain).await?).await?;
        return Ok(());
    }
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, mut respond)) = connection.accept().await.transpose()? {
        let reply = Reply::healthy(request.uri().path());
        // More than hyper takes by default, as the security policies of large sites are.
        let head = http::Response::builder().status(reply.status).header("x-policy", "a ".repeat(20_000).trim_end());
        let head = reply.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        let body = if request.method() == "HEAD" { Vec::new() } else { reply.body };
        respond.send_response(head.body(())?, false)?.send_data(body.into(), true)?;
    }
    Ok(())
}

#[test]
fn a_site_is_judged_over_tls_as_it_is_without() {
    let plain = Workspace::default().scan(&Server::healthy().url, &[]).exits(0).json();
    for protocol in ["http/1.1", "h2"] {
        let secure = Secure::speaking(protocol).scan("localhost", "site.pem").exits(0).json();
        assert_eq!((&secure["pages"], &secure["score"]), (&plain["pages"], &plain["score"]), "{protocol}");
    }
}

#[test]
fn a_certificate_that_cannot_be_trusted_is_named() {
    let site = Secure::speaking("h2");
    for (host, trusted) in [("localhost", "other.pem"), ("127.0.0.1", "site.pem")] {
        let stderr = site.scan(host, trusted).exits(3).stderr;
        assert!(stderr.contains("certificate") && stderr.contains("SSL_CERT_FILE"), "{stderr}");
    }
}
