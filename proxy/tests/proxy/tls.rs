//! TLS on both sides, and HTTP/2, with curl as the visitor.

use std::path::Path;
use std::process::Command;

use crate::support::*;

/// The body and then the HTTP version, or `None` if curl fails.
fn curl(folder: &Path, proxy: &Proxy, host: &str, flags: &str) -> Option<String> {
    let mut command = Command::new("curl");
    command.current_dir(folder).args(["-s", "--noproxy", "*", "-w", "%{http_version}"]).args(flags.split(' '));
    let output = command
        .arg("--connect-to")
        .arg(format!("::{}", proxy.listen_tls))
        .arg(format!("https://{host}/"))
        .output()
        .unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

fn secure(folder: &Path, upstream: &str) -> Proxy {
    certify(folder, "shop", "shop.example");
    Proxy::start(
        folder,
        &format!("--listen-tls 127.0.0.1:0 --certificate shop.pem --key shop.key --no-observe --upstream {upstream}"),
    )
}

#[test]
fn both_versions_of_http_are_served_over_tls() {
    let folder = folder();
    let proxy = secure(folder.path(), &mirror("a"));
    for version in ["1.1", "2"] {
        let seen = curl(folder.path(), &proxy, "shop.example", &format!("--cacert shop.pem --http{version}")).unwrap();
        assert!(seen.ends_with(&format!("\n{version}")), "{seen}");
        assert!(seen.contains("\nhost: shop.example\n") && seen.contains("x-forwarded-proto: https\n"), "{seen}");
    }
    let seen =
        curl(folder.path(), &proxy, "shop.example", "--cacert shop.pem --http2 -H Cookie:a=1 -H Cookie:b=2").unwrap();
    assert!(seen.contains("\ncookie: a=1; b=2\n"), "{seen}");
}

#[test]
fn a_dead_upstream_is_a_502_also_for_head_over_http_2() {
    let (folder, (_held, dead)) = (folder(), closed_port());
    let proxy = secure(folder.path(), &dead);
    let seen = curl(folder.path(), &proxy, "shop.example", "--cacert shop.pem --http2 --head").unwrap();
    assert!(seen.starts_with("HTTP/2 502"), "{seen}");
}

#[test]
fn each_site_has_its_certificate_and_a_renewal_needs_no_restart() {
    let folder = folder();
    let (folder, names) = (folder.path(), ["shop", "docs"]);
    let site = |name: &'static str| {
        certify(folder, name, &format!("{name}.example"));
        format!(
            "[[site]]\nhosts = ['{name}.example']\nupstreams = ['{}']\ncertificate = '{name}.pem'\nkey = '{name}.key'\n",
            mirror(name)
        )
    };
    std::fs::write(folder.join("proxy.toml"), names.map(site).concat()).unwrap();
    let proxy = Proxy::start(folder, "--config proxy.toml --listen-tls 127.0.0.1:0 --no-observe");
    let visit = |name: &str, trusted: &str| {
        curl(folder, &proxy, &format!("{name}.example"), &format!("--cacert {trusted}.pem"))
    };
    assert!(names.iter().all(|name| visit(name, name).unwrap().starts_with(name)));

    certify(folder, "renewed", "docs.example");
    std::fs::rename(folder.join("renewed.key"), folder.join("docs.key")).unwrap();
    until("the half-written renewal is noticed", || proxy.log().contains("no pair"));
    assert!(visit("docs", "docs").is_some() && visit("docs", "renewed").is_none());
    std::fs::copy(folder.join("renewed.pem"), folder.join("docs.pem")).unwrap();
    until("the renewal is served", || visit("docs", "renewed").is_some());
}

#[test]
fn an_upstreams_certificate_is_verified() {
    let folder = folder();
    let behind = secure(folder.path(), &mirror("a"));
    certify(folder.path(), "other", "shop.example");
    let cases = [
        ("--upstream-ca shop.pem --upstream-sni shop.example", 200),
        ("--upstream-ca shop.pem --upstream-host shop.example", 200),
        ("--upstream-ca shop.pem --upstream-sni docs.example", 502),
        ("--upstream-ca shop.pem", 502),
        ("--upstream-ca other.pem --upstream-sni shop.example", 502),
        ("--upstream-sni shop.example", 502),
    ];
    for (flags, status) in cases {
        let proxy = Proxy::start(
            folder.path(),
            &format!("--listen 127.0.0.1:0 --no-observe --upstream https://{} {flags}", behind.listen_tls),
        );
        assert_eq!(proxy.get("/").status, status, "{flags}");
    }
}
