//! `porchlight search`, with small programs in the place of assistants.

use porchlight_tests::Workspace;
use serde_json::{Value, json};

fn workspace(queries: &str, assistants: &str) -> Workspace {
    let workspace = Workspace::default();
    let search = "public_origin = 'www.shop.example'\n[search]\nnames = ['Harbour Tea']\nregion = 'GB'\ntimeout = '3s'";
    workspace
        .write("porchlight.toml", &format!("{search}\nqueries.brand = {queries}\n[search.assistants]\n{assistants}"));
    workspace
}

fn answers(workspace: &Workspace) -> Value {
    serde_json::from_str::<Value>(&workspace.read("run.json")).unwrap()["answers"].take()
}

#[test]
fn the_query_reaches_the_command_as_it_was_written() {
    let query = "$(touch a); `touch b` https://docs.shop.example/x";
    let workspace = workspace(&format!("['{query}']"), "argument = ['echo', '{query}']\ninput = ['cat']");
    assert!(workspace.run(&["search", "run", "-o", "run.json"]).exits(0).stdout.contains("shop.example: 2 of 2"));
    for answer in answers(&workspace).as_array().unwrap() {
        let recorded = json!([answer["query"], answer["kind"], answer["region"], answer["urls"]]);
        assert_eq!(recorded, json!([query, "brand", "GB", ["https://docs.shop.example/x"]]));
    }
    assert!(!workspace.path("a").exists() && !workspace.path("b").exists());
}

#[test]
fn a_query_is_never_made_part_of_a_script() {
    for command in ["['sh', '-c', 'echo {query}']", "['sh', '-c', '{query}']", "['{query}']", "[]"] {
        workspace("['tea']", &format!("one = {command}")).run(&["search", "run", "-o", "run.json"]).exits(2);
    }
}

#[test]
fn a_command_that_fails_is_no_answer() {
    let assistants =
        "a = ['false']\nb = ['sleep', '60']\nc = ['head', '-c', '9999999', '/dev/zero']\nd = ['./none']\ne = ['true']";
    let workspace = workspace("['tea']", assistants);
    assert!(workspace.run(&["search", "run", "-o", "run.json"]).exits(3).stdout.contains("0 of 0"));
    for (index, why) in ["failed", "did not end", "more than 4 MiB", "did not start", "nothing"].iter().enumerate() {
        assert!(answers(&workspace)[index]["error"].as_str().unwrap().contains(why), "{why}");
    }
    workspace.run(&["search", "compare", "run.json", "run.json"]).exits(3);
}

#[test]
fn two_records_are_compared_query_by_query() {
    let workspace = workspace("[]", "");
    let before = [
        "shop.example,",
        "shop.example,",
        "b.example,",
        "b.example shop.example,",
        "shop.example,",
        ",Harbour Tea",
        "shop.example,",
    ];
    let after =
        ["b.example,", "b.example shop.example,", "shop.example,", "shop.example,", "shop.example,", ",Other Tea"];
    for (name, cells) in [("before", &before[..]), ("after", &after)] {
        let rows: String =
            cells.iter().enumerate().map(|(n, cells)| format!("q{n},one,2027-03-01,{cells}\n")).collect();
        workspace.write("in.csv", &format!("query,assistant,date,urls,answer\n{rows}"));
        workspace.run(&["search", "import", "in.csv", "-o", name]).exits(0);
    }
    let report = workspace.run(&["search", "compare", "before", "after", "--format", "json"]).exits(0).json();
    let changes = report["changes"].as_array().unwrap().iter().map(|one| format!("{} {}", one["query"], one["change"]));
    assert_eq!(
        changes.collect::<Vec<_>>().join(", ").replace('"', ""),
        "q0 lost, q5 lost, q1 fell, q2 gained, q3 rose, q6 unknown, q4 same"
    );
    assert!(workspace.run(&["search", "compare", "before", "in.csv"]).exits(2).stderr.contains("in.csv"));
}
