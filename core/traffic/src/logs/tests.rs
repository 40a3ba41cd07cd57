use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::*;

const NGINX: &str =
    r#"192.0.2.7 - - [03/Nov/2026:11:00:00 +0100] "GET /tea?key=hidden HTTP/1.1" 200 512 "-" "GPTBot/1.4""#;
const CADDY: &str = r#"{"ts":1793700000.5,"request":{"remote_ip":"192.0.2.7","method":"GET","host":"shop.example","uri":"/tea?a=1\u0026key=hidden","headers":{"User-Agent":["GPTBot/1.4"]}},"duration":0.01,"size":512,"status":200,"resp_headers":{"Content-Type":["text/html"]}}"#;
const CLOUDFLARE: &str = r#"{"ClientIP":"192.0.2.7","ClientRequestURI":"/tea?key=hidden","ClientRequestUserAgent":"GPTBot/1.4","EdgeStartTimestamp":1793700000000000000,"EdgeResponseStatus":200,"EdgeResponseBytes":512,"SecurityAction":""}"#;

fn summary(log: impl AsRef<[u8]>) -> Summary {
    let agent = r#"{"token": "GPTBot", "operator": "OpenAI", "purpose": "training", "ranges": ["192.0.2.0/24"]}"#;
    let config = serde_json::from_str(&format!(r#"{{"agent": [{agent}]}}"#)).unwrap();
    let mut analysis = LogAnalysis::new(&config, None, 0, |need| panic!("nobody asked for {need:?}"));
    analysis.read("log", log.as_ref());
    analysis.finish()
}

#[test]
fn every_format_tells_the_same_story() {
    let expected = summary(NGINX).to_json();
    assert!(
        expected.contains("\"verified\": 1") && expected.contains("2026-11-03T10:00:00Z") && expected.contains("/tea")
    );
    assert!(!expected.contains("hidden") && !expected.contains("192.0.2"));
    for line in [
        format!("\u{feff}{NGINX}\r\n\n"),
        format!("198.51.100.1:443 {NGINX}"),
        NGINX.replace("Nov", "NOV"),
        format!("Nov  3 11:00:00 web nginx[7]: {NGINX} \"-\" rt=0.003"),
        format!("2026-11-03T11:00:00+01:00 198.51.100.1 nginx: {NGINX}"),
        NGINX.replace("- - [", "- Ann [x] Lee ["),
        NGINX.replace("GPTBot", r#"a \"quoted\" \\ GPTBot"#),
        NGINX.replace("03/Nov/2026:11:00:00 +0100", "2026-11-03T05:30:00-05:00"),
        NGINX.replace("GET /", "GET http://shop.example/"),
        CADDY.to_owned(),
        CADDY.replace("1793700000.5", "\"2026-11-03T10:00:01Z\"").replace("0.01", "\"10ms\""),
        CADDY.replace("\"remote_ip\":\"192.0.2.7", "\"remote_addr\":\"192.0.2.7:5000"),
        CLOUDFLARE.to_owned(),
        CLOUDFLARE.replace("1793700000000000000", "\"2026-11-03T10:00:00Z\""),
        CLOUDFLARE.replace("1793700000000000000", "1793700000"),
    ] {
        assert_eq!(summary(&line).to_json(), expected, "{line}");
    }
}

#[test]
fn torn_and_foreign_lines_are_counted_and_passed_over() {
    let error = CADDY.replace("\"size\":512,", "");
    let lines = [NGINX, &NGINX[..NGINX.len() - 3], &CADDY[..90], "{}", &error, &"x".repeat(200_000), NGINX];
    let summary = summary(lines.join("\n"));
    let file = &summary.files[0];
    assert_eq!((summary.requests, file.lines_skipped, file.first_skipped), (2, 5, Some(2)));
}

#[test]
fn lines_may_end_in_lf_cr_or_both() {
    let with_more_fields = format!("{NGINX} rt=0.003");
    for ending in ["\n", "\r\n", "\r"] {
        let summary = summary([&with_more_fields, NGINX, "torn", CADDY, ""].join(ending));
        let file = &summary.files[0];
        assert_eq!((summary.requests, file.lines_skipped, file.first_skipped), (3, 1, Some(3)), "{ending:?}");
    }
}

#[test]
fn gzip_is_read_across_members_and_up_to_a_cut() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    writeln!(encoder, "{NGINX}").unwrap();
    let member = encoder.finish().unwrap();
    let summary = summary([&member[..], &member, &member[..30]].concat());
    assert!(summary.requests == 2 && summary.files[0].cut_short.is_some());
}

#[test]
fn challenges_waits_and_referrals_are_read() {
    let told = CADDY.replace(":200", ":429").replace("\"Content-Type\":[\"text/html", "\"Retry-After\":[\"60");
    let referred = NGINX.replace("\"-\" \"GPTBot", "\"https://chatgpt.com/\" \"Mozilla");
    let challenged = CLOUDFLARE.replace(":\"\"", ":\"managedChallenge\"").replace(":200", ":403");
    let summary = summary([NGINX, &challenged, &told, &CADDY.replace("000.5", "030"), &referred].join("\n"));
    assert_eq!((summary.agents[0].retry_after_violations, summary.agents[0].got(&["challenged"])), (1, 1));
    assert_eq!(summary.operators[0].crawls_per_referral, Some(2.0));
}

#[test]
fn no_damage_to_a_line_panics() {
    let damage = (0..3_usize, 0..260_usize, 0..4_usize, "[\"\\\\\\[\\] é9/:+-]{0,3}");
    let test = |(format, at, removed, inserted): (usize, usize, usize, String)| {
        let line = [NGINX, CADDY, CLOUDFLARE][format];
        let at = at % (line.len() - removed);
        let summary = summary([&line[..at], &inserted, &line[at + removed..]].concat());
        prop_assert_eq!(summary.files[0].lines_read + summary.files[0].lines_skipped, 1);
        Ok(())
    };
    TestRunner::deterministic().run(&damage, test).unwrap();
}
