//! The grounds that need a root, and the guards around it.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::json;

use crate::package::{PRINTED, Package, key_file, sha256};

#[test]
fn a_changed_or_missing_file_raises_its_ground() {
    #[rustfmt::skip]
    let cases: &[(&str, &[u8], &[u8])] = &[
        ("tea/cases/a.json",  &[3],     &[3]),
        ("tea/README.md",     &[2],     &[2]),
        ("tea/MANIFEST.json", &[2, 24], &[2, 24]),
        ("out/cases",         &[19],    &[19]),
        ("out/log",           &[],      &[]),
        ("list",              &[24],    &[23]),
        ("list.sig",          &[24],    &[23]),
        ("key.pub",           &[24],    &[23]),
        ("src/main",          &[25],    &[25, 33]),
        ("tools/lock",        &[26],    &[26]),
        ("tools/helper",      &[28],    &[28]),
    ];
    for (file, changed, missing) in cases {
        let package = Package::sound();
        package.write(file, package.text(file) + "#");
        assert_eq!(package.grounds(), *changed, "{file} changed");
        fs::remove_file(package.path(file)).unwrap();
        assert_eq!(package.grounds(), *missing, "{file} missing");
    }
}

#[test]
fn only_files_that_a_location_lists_need_a_members_pin() {
    let package = Package::sound();
    package.write("tea/cases/notes.txt", "");
    package.write("tea/cases/more/.json", "");
    assert_eq!(package.grounds(), [0; 0]);
    let package = package.with("/boundary/member-locations/0/recursive", json!(true));
    assert_eq!(package.grounds(), [8]);
    assert_eq!(package.with("/boundary/complete", json!(false)).grounds(), [0; 0]);
}

#[test]
fn the_checkers_output_must_be_strict_json_in_the_records_order() {
    let swapped = r#"{"members":[{"id":"b:1","kind":"reject"},{"id":"a","kind":"accept"}]}"#;
    let repeated_key = PRINTED.replacen('{', r#"{"members":[],"#, 1);
    for (printed, grounds) in [(PRINTED, &[][..]), (swapped, &[19]), (&repeated_key, &[19]), ("{}", &[19])] {
        let observation = json!({"id": "cases", "carry": "carried", "carried": printed});
        assert_eq!(Package::sound().with("/observations/0", observation).grounds(), grounds, "{printed}");
    }
}

#[test]
fn the_list_and_the_signature_are_read_to_the_letter() {
    let package = Package::sound();
    let (list, signature) = (package.text("list"), package.text("list.sig"));
    for (ending, grounds) in [("\n\n", &[][..]), ("\r\n", &[24]), (" ", &[24])] {
        package.write("list.sig", format!("{signature}{ending}"));
        assert_eq!(package.grounds(), grounds, "{ending:?}");
    }
    for (list, grounds) in
        [(list.replace("  ", " "), &[][..]), (list.replace("  ", "\t"), &[24]), (list.replace('\n', "\n#"), &[24])]
    {
        package.publish(&list);
        assert_eq!(package.grounds(), grounds, "{list}");
    }
}

#[test]
fn a_key_of_small_order_verifies_nothing() {
    // With the neutral point as the key, the base point and 1 satisfy the equation for any message.
    let (package, mut one, mut base_point) = (Package::sound(), [0; 32], [0x66; 32]);
    (one[0], base_point[0]) = (1, 0x58);
    let signature = [base_point, one].concat();
    assert!(UnparsedPublicKey::new(&ED25519, one).verify(package.text("list").as_bytes(), &signature).is_ok());
    package.write("list.sig", BASE64_STANDARD.encode(signature));
    let key = package.write("key.pub", key_file(&one))["sha256"].clone();
    assert_eq!(package.with("/anchor/signature/key-sha256", key).grounds(), [24]);
}

#[cfg(unix)]
#[test]
fn no_path_leaves_the_root_on_any_system() {
    let package = Package::sound();
    let outside = package.folder.path().join("outside").display().to_string();
    package.write("../outside", "help");
    let mut package = package.with("/checker/helpers/0/path", json!(""));
    let inside = ["C:/helper", "tools/nul.txt", "tools/COM1", "tools/a\nb", "tools\\helper"];
    inside.iter().for_each(|path| drop(package.write(path, "help")));
    for path in
        inside.into_iter().chain([&outside, "../outside", "tools/../tools/helper", "tools", "a\0", &"n".repeat(5000)])
    {
        package = package.with("/checker/helpers/0/path", json!(path));
        assert_eq!(package.grounds(), [28], "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_never_followed() {
    use std::os::unix::fs::symlink;

    for (linked, grounds) in
        [("tea/cases/a.json", &[3][..]), ("tea/cases", &[3, 8]), ("src/main", &[25, 33]), ("list", &[23])]
    {
        let package = Package::sound();
        let outside = package.folder.path().join("outside");
        fs::rename(package.path(linked), &outside).unwrap();
        symlink(&outside, package.path(linked)).unwrap();
        assert_eq!(package.grounds(), grounds, "{linked}");
        if fs::write(&outside, "secret").is_ok() {
            assert!(!package.read().text().contains(&sha256("secret")));
        }
    }
    let package = Package::sound().with("/boundary/member-locations/0/recursive", json!(true));
    symlink("..", package.path("tea/cases/loop.json")).unwrap();
    assert_eq!(package.grounds(), [8]);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_not_opened() {
    let package = Package::sound();
    fs::remove_file(package.path("list")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(package.path("list")).status().unwrap().success());
    assert_eq!(package.grounds(), [23]);
}
