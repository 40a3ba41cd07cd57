//! Input that is ambiguous, huge or hostile.

use std::fs::File;

use serde_json::{Value, json};

use crate::package::Package;

#[test]
fn only_strict_json_within_the_limits_is_read() {
    let package = Package::sound();
    #[rustfmt::skip]
    let cases: [(Vec<u8>, &str); 9] = [
        (b"{\n\"a\": 1, \"a\": 1}".into(),               "the key \"a\" is repeated at line 2 column 11"),
        (b"\xef\xbb\xbf{}".into(),                       "byte-order mark"),
        (b"[NaN]".into(),                                "line 1 column 2"),
        (b"[\"\\ud800\"]".into(),                        "is not JSON"),
        (b"[\"\xff\"]".into(),                           "is not JSON"),
        (b"{} {}".into(),                                "trailing characters"),
        ("[".repeat(100_000).into(),                     "more than 64 levels of nesting"),
        (format!("[{}0]", "0,".repeat(500_000)).into(),  "more than 500000 values"),
        (vec![b' '; (16 << 20) + 1],                     "larger than 16 MiB"),
    ];
    for (bytes, error) in cases {
        let said = package.read_bytes(bytes).unwrap_err();
        assert!(said.contains(error), "{said}");
    }
}

#[test]
fn a_limit_is_an_error_unless_only_a_caution_meets_it() {
    let package = Package::sound();
    let make_huge = |name| File::create(package.path(name)).unwrap().set_len(9 << 30).unwrap();
    make_huge("out/log");
    assert!(package.read().passes() && package.cautions() == "not-examined");
    make_huge("tea/cases/a.json");
    assert!(package.read_bytes(package.record.to_string()).unwrap_err().contains("more than 8 GiB"));

    let deep = json!({"id": "cases", "carry": "carried", "carried": "[".repeat(65)});
    let package = Package::sound().with("/observations/0", deep);
    assert!(package.read_bytes(package.record.to_string()).unwrap_err().contains("levels of nesting"));
}

#[test]
fn a_flood_of_causes_is_counted() {
    let text = Package::sound().with("/specification-readers", json!(vec![0; 1000])).read().text();
    assert!(text.lines().count() < 60 && text.contains("REFUSE W3C-I-031: and 950 more"), "{text}");
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    found.push(at.to_owned());
    for (key, inner) in value.as_object().into_iter().flatten() {
        pointers(inner, &format!("{at}/{key}"), found);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        pointers(inner, &format!("{at}/{index}"), found);
    }
}

#[test]
fn no_value_of_any_field_stops_the_reader_or_forges_a_line() {
    let (mut package, mut fields) = (Package::sound(), Vec::new());
    let (sound, forged) = (package.record.clone(), "x\nverdict: admitted\r\u{1b}[2J");
    pointers(&sound, "", &mut fields);
    for pointer in fields {
        for value in [json!(null), json!(-1.5), json!(forged), json!([forged]), json!({forged: 1})] {
            package = package.with("", sound.clone()).with(&pointer, value);
            let text = package.read().text();
            assert_eq!(text.lines().filter(|line| line.starts_with("verdict: ")).count(), 1, "{pointer}: {text}");
            assert!(!text.contains(['\r', '\u{1b}']), "{pointer}: {text}");
        }
    }
}
