//! Validates against the published schemas, with Python's `jsonschema` and `lxml`.

use std::path::PathBuf;
use std::process::Command;

use porchlight_report::Format;

use crate::site::Site;

fn validate(format: Format, schema: &str, program: &str) {
    let schema = PathBuf::from(std::env::var_os("PORCHLIGHT_TEST_DATA").expect("cargo sets it")).join(schema);
    let (file, scan) = (tempfile::NamedTempFile::new().unwrap(), Site::after().gate().without_baseline());
    for run in [Site::before().gate(), Site::after().gate(), Site::default().gate(), scan, crate::hostile()] {
        std::fs::write(&file, run.render(format)).unwrap();
        // The system's, for which its package manager installs the validators.
        let output =
            Command::new("/usr/bin/python3").args(["-c", program]).arg(&schema).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
#[ignore = "needs the outside test data"]
fn sarif_is_valid() {
    let program = "import json, jsonschema, sys
schema, log = (json.load(open(path, 'rb')) for path in sys.argv[1:])
jsonschema.validate(log, schema)";
    validate(Format::Sarif, "data/web/sarif/sarif-schema-2.1.0.json", program);
}

#[test]
#[ignore = "needs the outside test data"]
fn junit_is_valid() {
    let program = "import sys; from lxml import etree
etree.XMLSchema(etree.parse(sys.argv[1])).assertValid(etree.parse(sys.argv[2]))";
    validate(Format::Junit, "data/web/junit/junit-10.xsd", program);
}
