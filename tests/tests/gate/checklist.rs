//! The checklist, with what the user supplies for it.

use porchlight_tests::{Run, Workspace, fixture};
use serde_json::Value;

fn item(run: &Run, id: &str) -> Value {
    run.json()["checklist"].as_array().unwrap().iter().find(|item| item["id"] == id).unwrap().clone()
}

#[test]
fn a_folder_proves_nothing_about_headers_and_the_repository_is_read() {
    let workspace = Workspace::default();
    workspace.write("AGENTS.md", "# Shop\n\n## Commands\n\n- `make`\n");
    let run = workspace.scan(&fixture("healthy"), &["--repo", "."]).exits(0);
    let statuses = ["llms-h1", "llms-type", "repo-commands", "repo-testing"].map(|id| item(&run, id)["status"].clone());
    assert_eq!(statuses, ["done", "unknown", "done", "not_done"]);
    assert!(workspace.scan(&fixture("healthy"), &["--repo", "nowhere"]).exits(2).stderr.contains("not a folder"));
}

#[test]
fn only_a_manual_item_can_be_attested() {
    let workspace = Workspace::default();
    let list = || workspace.run(&["checklist", &fixture("healthy"), "--no-render", "--tier", "2"]);
    workspace.write("porchlight.toml", "[[checklist.attest]]\nid = 'answer-first'\nnote = 'Read in May'\n");
    let shown = list().exits(0).stdout;
    assert!(shown.contains("1 attested") && shown.contains("Read in May") && !shown.contains("Tier 1"), "{shown}");
    workspace.write("porchlight.toml", "[[checklist.attest]]\nid = 'llms-h1'\n");
    assert!(list().exits(2).stderr.contains("cannot be attested"));
}
