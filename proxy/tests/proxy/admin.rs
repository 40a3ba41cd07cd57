//! Who may use the admin listener, and what Prometheus makes of it.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn other_sites_can_neither_read_nor_order() {
    let (shop, folder) = (Shop::open(), folder());
    let proxy = Proxy::watching(&shop, &folder, "");
    let cases = [
        ("GET /api/report", "Host: localhost:9180".to_owned(), 200),
        ("GET /api/report", "Host: rebound.example".to_owned(), 403),
        ("GET /api/report?site=other", String::new(), 404),
        ("GET /api/scan", String::new(), 405),
        ("POST /api/scan", "Origin: https://other.example".to_owned(), 403),
        ("POST /api/scan", "Origin: null".to_owned(), 403),
        ("POST /api/accept?incident=all", "Sec-Fetch-Site: same-site".to_owned(), 403),
        ("POST /api/accept", String::new(), 400),
        ("POST /api/scan", format!("Origin: http://{}", proxy.admin), 202),
    ];
    for (line, headers, status) in cases {
        assert_eq!(send(&proxy.admin, line, &headers).status, status, "{line} {headers}");
    }
    assert!(["/healthz", "/metrics", "/api/report"].iter().all(|path| proxy.get(path).status == 404));
}

#[test]
fn a_token_guards_everything_but_liveness() {
    let proxy = Proxy::passing_to(&mirror("a"), "--admin-token sixteen-letters!");
    let cases = [
        ("/healthz", "", 200),
        ("/", "", 401),
        ("/metrics", "Authorization: Bearer sixteen-letters?", 401),
        ("/metrics", "Host: admin.example\nAuthorization: Bearer sixteen-letters!", 200),
        ("/", "Authorization: Basic bWU6c2l4dGVlbi1sZXR0ZXJzIQ==", 200),
    ];
    for (path, headers, status) in cases {
        assert_eq!(send(&proxy.admin, &format!("GET {path}"), headers).status, status, "{path} {headers}");
    }
}

#[test]
fn promtool_takes_the_metrics_and_the_example_rules() {
    let (shop, folder) = (Shop::open(), folder());
    let metrics = Proxy::watching(&shop, &folder, "--access-log access.log").ask("/metrics").text();
    let mut promtool = Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("promtool is installed");
    promtool.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success());

    let rules = example("alerts.yml");
    assert!(Command::new("promtool").args(["check", "rules"]).arg(&rules).output().unwrap().status.success());
    let rules = std::fs::read_to_string(rules).unwrap();
    for name in
        rules.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("porchlight_"))
    {
        assert!(metrics.contains(&format!("\n{name}{{")), "{name}");
    }
}
