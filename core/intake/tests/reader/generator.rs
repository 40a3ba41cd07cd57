//! The generator, with a shell script as the checker: `sh intake judge …` runs the file named `intake`.

use std::path::Path;

use porchlight_intake::{Member, Publication, Suite};
use serde_json::{Value, json};

use crate::package::Package;

const SUITE: Suite = Suite {
    name: "tea",
    suffix: ".case",
    refusing_kinds: &["reject"],
    read: |id, _| Ok(vec![Member { id: id.into(), kind: "accept", expected: "tea".into(), run: Box::new(|| Ok(())) }]),
};

/// Its output depends on `mood.txt`, and not on `notes.txt`.
const CHECKER: &str = r#"
if [ "$4" = text ]; then printf 'members: 1\n  accept: 1\nverdict: fine\n'; exit; fi
echo "{\"suite\":\"$(cat "$2/mood.txt")\",\"dir\":\"$2\",\"members\":[{\"id\":\"a\",\"kind\":\"accept\"}]}"
"#;

fn package(checker: &str) -> Package {
    let package = Package::sound();
    package.write("intake", checker);
    package.write("own/mood.txt", "calm");
    let notes = package.write("own/notes.txt", "notes");
    package.write("own/a.case", notes["sha256"].as_str().unwrap());
    package
}

/// Writes what was generated, and gives the record.
fn publish(package: &Package) -> Result<Value, String> {
    let publication = Publication {
        root: &package.path(""),
        suite: &SUITE,
        corpus: "own",
        output: "made",
        program: Path::new("sh"),
        build_command: "none",
        rust_version: "1",
        sources: &["intake"],
        routine_file: "intake",
        dependencies: "",
        leaves_open: &[],
    };
    let files = publication.generate().map_err(|error| error.to_string())?.files;
    files.iter().for_each(|(path, text)| drop(package.write(path, text)));
    Ok(serde_json::from_str(&files[&Publication::record_in("made")]).unwrap())
}

#[test]
fn an_artifact_is_consumed_only_if_its_swap_changes_the_result() {
    let record = publish(&package(CHECKER)).unwrap();
    let (mood, notes) = (&record["artifacts"][0], &record["artifacts"][1]);
    assert_eq!([&mood["consumed"], &notes["consumed"]], ["consumed", "unconsumed"]);
    assert_eq!(notes["evidence"]["pins-moved"], json!(["own/a.case"]));
    assert_eq!(notes["evidence"]["corpus-digest"], "recomputed");
}

#[test]
fn the_anchor_is_signed_only_while_the_signature_verifies() {
    let mut package = package(CHECKER);
    publish(&package).unwrap();
    package.publish(&package.text("made/DIGESTS.txt"));
    package.write("made/DIGESTS.txt.sig", package.text("list.sig"));
    package.write("made/key.pub", package.text("key.pub"));
    package.record = publish(&package).unwrap();
    assert_eq!((package.grounds(), package.cautions()), (vec![], String::new()));

    package.write("own/a.case", "changed");
    assert_eq!(publish(&package).unwrap()["anchor"]["kind"], "digest-list-line");
}

#[test]
fn a_run_that_cannot_be_believed_gets_no_record() {
    for (old, new, error) in [
        ("echo", "echo oops >&2; echo", "complained"),
        ("$(cat \"$2/mood.txt\")", "$(pwd -P)", "different results"),
        (r#"\"a\""#, r#"\"b\""#, "not those of the manifest"),
        ("}]}", r#"}],\"findings\":[\"odd\"]}"#, "found fault with the corpus"),
        ("members: 1", "members: 2", "W3C-I-014"),
        ("echo", "kill $$; echo", "ended with signal"),
    ] {
        let said = publish(&package(&CHECKER.replace(old, new))).unwrap_err();
        assert!(said.contains(error), "{said}");
    }
}
