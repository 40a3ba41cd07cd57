//! The grounds that the record alone can raise.

use std::collections::BTreeSet;

use porchlight_intake::{Options, Reading};
use serde_json::{Value, json};

use crate::package::{OTHER_DIGEST, Package, grounds_of, shared};

#[test]
fn each_defect_raises_exactly_its_grounds() {
    let differing = json!([{"process": "one", "sha256": OTHER_DIGEST}, {"process": "two", "sha256": "1".repeat(64)}]);
    #[rustfmt::skip]
    let cases: &[(&str, Value, &[u8])] = &[
        ("/members/0/id",                            json!(""),                   &[1]),
        ("/members/0/files/0/sha256",                json!("A".repeat(64)),       &[1, 2, 34]),
        ("/corpus-digest/sha256",                    json!(OTHER_DIGEST),         &[2]),
        ("/corpus-digest/serialization",             json!("tar"),                &[33]),
        ("/manifest/closed",                         json!("true"),               &[4]),
        ("/manifest/ids",                            json!(["a", "b:1", "a"]),    &[4, 10]),
        ("/checks/0/check",                          json!("c"),                  &[5, 7, 17]),
        ("/checks/0/check",                          json!("b:1"),                &[5, 6, 17]),
        ("/boundary/root",                           json!("."),                  &[9]),
        ("/boundary/member-locations/0/dir",         json!("cases/"),             &[9]),
        ("/selector/matched",                        json!(2.0),                  &[10]),
        ("/selector/expression",                     json!(""),                   &[7, 10, 11]),
        ("/selector/require",                        json!("exactly-one"),        &[12]),
        ("/exit-code",                               json!(1u64 << 63),           &[13]),
        ("/aggregate/counts",                        json!({"accept": 1, "reject": 1, "void": 0}), &[14]),
        ("/exit-code",                               json!(-1),                   &[14, 19]),
        ("/exit-rule",                               json!("undeclared"),         &[]),
        ("/checks/0/native/reasons",                 json!([""]),                 &[15]),
        ("/refusals/1/rule",                         json!(""),                   &[16]),
        ("/refusals/1/inputs/0",                     json!("member:b"),           &[17]),
        ("/native/summary",                          json!(""),                   &[18]),
        ("/native/summary",                          json!(null),                 &[]),
        ("/checks/0/native/reasons",                 json!("none"),               &[18]),
        ("/observations/2/id",                       json!("cases"),              &[20]),
        ("/observations/2/carry",                    json!("carried"),            &[21]),
        ("/anchor/manifest",                         json!("ea/MANIFEST.json"),   &[22]),
        ("/anchor/verdicts/integrity-failure",       json!("pass"),               &[22]),
        ("/checker/revision",                        json!({"kind": "git-commit", "value": "abc1234"}), &[25]),
        ("/checker/revision",                        json!({"kind": "git-commit", "value": "a".repeat(40)}), &[]),
        ("/checker/dependencies/0",                  json!("lock"),               &[26, 33]),
        ("/checker/helpers/0/uri",                   json!(7),                    &[27]),
        ("/non-author-runs",                         json!([7]),                  &[29]),
        ("/checker/relationship",                    json!("written-from-specification"), &[30]),
        ("/checker/shared-verification-code",        json!([]),                   &[30]),
        ("/specification-readers",                   json!(["Ann"]),              &[31]),
        ("/canonicalization",                        json!("jcs-sha256"),         &[32]),
        ("/anchor/routine-file",                     json!("../main"),            &[33]),
        ("/replay-stability/runs",                   json!([]),                   &[34]),
        ("/replay-stability",                        json!({"state": "not-measured", "runs": []}), &[]),
        ("/replay-stability/ordering",               json!("hash-order"),         &[35]),
        ("/replay-stability/runs",                   differing.clone(),           &[36]),
        ("/replay-stability",                        json!({"state": "varies", "ordering": "sorted", "runs": differing}), &[37]),
        ("/exposure",                                json!("Hidden"),             &[38]),
        ("/faults/0/id",                             json!("a"),                  &[39]),
        ("/faults/0",                                json!({}),                   &[39, 40]),
        ("/relaxed-controls/0/relaxed/grounds",      json!(null),                 &[41]),
        ("/relaxed-controls/0/baseline",             json!({"state": "pass", "grounds": []}), &[42]),
        ("/relaxed-controls/0/relaxed/grounds",      json!(["bitter"]),           &[43]),
        ("/scope/leaves-open",                       json!([]),                   &[44]),
        ("/scope/establishes/0",                     json!("implementation-ranking"), &[45]),
        ("/artifacts/0/path",                        json!("tea/MANIFEST.json"),  &[2, 46]),
        ("/artifacts/0/evidence/swapped/exit-code",  json!(1),                    &[47]),
        ("/artifacts/0/evidence/refused-by/0",       json!("W3C-I-2"),            &[48]),
        ("/artifacts/0/evidence/refused-by/0",       json!("W3C-I-049"),          &[48]),
    ];
    for (pointer, value, grounds) in cases {
        assert_eq!(
            Package::sound().without_root().with(pointer, value.clone()).grounds(),
            *grounds,
            "{pointer} = {value}"
        );
    }
    let tested: BTreeSet<u8> = cases.iter().flat_map(|(.., grounds)| grounds.iter().copied()).collect();
    assert_eq!(
        (1..=48).filter(|ground| !tested.contains(ground)).collect::<Vec<_>>(),
        [3, 8, 23, 24, 28],
        "need files"
    );
}

#[test]
fn a_missing_field_never_stops_the_other_steps() {
    #[rustfmt::skip]
    let cases: &[(&str, &[u8], &[u8])] = &[
        ("/members",       &[1, 2, 17, 34],    &[1, 2, 8, 17, 34]),
        ("/manifest",      &[2, 4, 22],        &[2, 4, 22, 24]),
        ("/corpus-digest", &[2, 33],           &[2, 33]),
        ("/artifacts",     &[2, 46],           &[2, 46]),
        ("/checks",        &[5, 13],           &[5, 13, 19]),
        ("/aggregate",     &[13],              &[13, 19]),
        ("/exit-code",     &[13],              &[13]),
        ("/state",         &[15],              &[15]),
        ("/observations",  &[20],              &[19, 20]),
        ("/native",        &[18],              &[18]),
        ("/anchor",        &[22],              &[22]),
        ("/checker",       &[25, 26, 27, 29],  &[25, 26, 27, 29]),
        ("/scope",         &[44, 45],          &[44, 45]),
    ];
    for (pointer, alone, with_root) in cases {
        let package = Package::sound().with(pointer, Value::Null);
        assert_eq!(package.grounds(), *with_root, "{pointer}");
        assert_eq!(package.without_root().grounds(), *alone, "{pointer}");
    }
}

#[test]
fn anything_of_another_format_raises_every_ground() {
    for other in [Package::sound().with("/format", json!("v1")), Package::sound().with("", json!([]))] {
        assert_eq!(other.grounds(), Vec::from_iter(1..=48));
    }
}

#[test]
fn the_text_says_what_is_wrong_and_where() {
    let package = Package::sound().without_root();
    assert!(package.read().text().ends_with("\nverdict: admitted, but no file was checked\n"));
    let text = package.with("/aggregate/total", json!(3)).with("/faults/0/injected", json!(7)).read().text();
    let lines: Vec<&str> = text.lines().skip(1).filter(|line| !line.starts_with("CAUTION")).collect();
    let due = [
        "REFUSE W3C-I-014: aggregate.total: states 3, but the checks recount to 2",
        "REFUSE W3C-I-039: faults[0].injected: is 7, and must be a string that is not empty",
        "verdict: refused under [W3C-I-014, W3C-I-039]",
    ];
    assert_eq!(lines, due);
}

/// The outside data lacks some files of the members that have a root; its acceptance cases complete them.
#[test]
#[ignore = "needs the outside test data"]
fn the_reference_corpus_gets_its_grounds() {
    let mut options = Options::default();
    options.is_member = true;
    let table = std::fs::read_to_string(shared("data/intake/expected.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let rootless: Vec<_> = rows.filter(|row| row[1] == "-").collect();
    assert_eq!(rootless.len(), 110);
    for row in rootless {
        let reading = Reading::of(&shared("data/intake/vectors-w3c-intake").join(row[0]), &options).unwrap();
        let due: Vec<u8> = row[3].split(',').filter_map(|id| id.strip_prefix("W3C-I-")?.parse().ok()).collect();
        assert_eq!((reading.passes(), grounds_of(&reading)), (row[2] == "admit", due), "{}", row[0]);
    }
}
