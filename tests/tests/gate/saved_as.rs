//! Files as editors and shells save them give the clean result, or a message that names the cause.

use porchlight_tests::{Reply, Server, Workspace, fixture};

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn utf16(text: &str) -> Vec<u8> {
    as_on_windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_mark_and_windows_line_ends_change_nothing_on_a_site() {
    let site =
        Server::with(|_, usual| Reply { body: as_on_windows(str::from_utf8(&usual.body).unwrap()).into(), ..usual });
    let run = Workspace::default().gate(&site.url, &["--against", &Server::healthy().url]).exits(0);
    assert!(run.checks_in("warnings").is_empty() && run.checks_in("improvements").is_empty());
}

#[test]
fn a_site_file_that_clients_would_misread_is_told_why() {
    let site = Server::with(|request, usual| match request.path() {
        "/robots.txt" => Reply { body: utf16(str::from_utf8(&usual.body).unwrap()), ..usual },
        "/.well-known/agent-card.json" => Reply::new(200, "application/json", utf16(r#"{"name": "Lantern"}"#)),
        "/.well-known/security.txt" => {
            Reply::new(200, "text/plain", "Contact: tel:+1\rExpires: 2099-01-01T00:00:00Z\r")
        }
        _ => usual,
    });
    let run = Workspace::default().scan(&site.url, &[]).exits(0);
    for (check, cause) in [("robots-txt", "UTF-16"), ("agent-card-valid", "UTF-16"), ("security-txt", "bare CR")] {
        assert!(run.check(check)["findings"].to_string().contains(cause), "{}", run.check(check));
    }
}

#[test]
fn config_baseline_and_evidence_are_read_in_any_unicode_form() {
    let stored = |name: &str| std::fs::read_to_string(fixture(&format!("stored/{name}"))).unwrap();
    let files = [
        ("porchlight.toml", "[[waive]]\ncheck = 'raw-content'\nreason = 'Café'\n".to_owned()),
        ("porchlight.baseline.json", stored("baseline-1.json")),
        ("evidence", stored("evidence-1.jsonl")),
    ];
    let forms: [fn(&str) -> Vec<u8>; 3] = [|text| text.into(), |text| as_on_windows(text).into(), utf16];
    let [plain, marked, wide] = forms.map(|save| {
        let workspace = Workspace::default();
        files.iter().for_each(|(name, text)| std::fs::write(workspace.path(name), save(text)).unwrap());
        workspace.gate("evidence", &[]).json()
    });
    assert!(plain["gate"]["waived"][0]["note"] == "Café" && marked == plain && wide == plain);
}

#[test]
fn a_log_in_utf_16_is_named_as_such() {
    let workspace = Workspace::default();
    std::fs::write(
        workspace.path("log"),
        utf16("192.0.2.7 - - [03/Nov/2026:11:00:00 +0100] \"GET / HTTP/1.1\" 200 5\n"),
    )
    .unwrap();
    assert!(workspace.run(&["logs", "log"]).exits(2).stderr.contains("UTF-16"));
}
