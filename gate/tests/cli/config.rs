//! How porchlight.toml and the command line combine.

use crate::repository::Repository;

const PAGE: &str = "<!doctype html><html lang=en><title>Tea</title><main><h1>Tea</h1><p>We sell tea.</p></main>";
const BROKEN: &str = "<!doctype html><html lang=en><title>Tea</title><main><h1>Tea</h1><p>We sell tea. <a href=/gone>More</a></p></main>";

#[test]
fn the_start_command_is_only_for_the_configs_own_server() {
    let config = "target = 'localhost:3000'\nstart = 'exit 1'";
    Repository::with(&[("porchlight.toml", config), ("dist/index.html", PAGE)]).run(&["baseline", "dist"], 0);
}

#[test]
fn the_live_folder_is_relative_to_the_config() {
    let repository = Repository::with(&[
        ("web/porchlight.toml", "target = 'dist'\nlive = 'deployed'"),
        ("web/dist/index.html", BROKEN),
        ("web/deployed/index.html", BROKEN),
        ("before/index.html", PAGE),
    ]);
    let said = repository.run(&["gate", "--config", "web/porchlight.toml", "--against", "before"], 0);
    assert!(said.contains("already live"), "{said}");
}

#[test]
fn the_other_sides_secret_stays_out_of_the_report() {
    let echo = BROKEN.replace("/gone", "/sesame-sesame");
    let repository = Repository::with(&[("before/index.html", &echo), ("after/index.html", PAGE)]);
    let args = ["gate", "after", "--against", "before", "--against-header", "X-Key: sesame-sesame", "--format=json"];
    let said = repository.run(&args, 0);
    assert!(said.contains("/redacted") && !said.contains("sesame"), "{said}");
}

#[test]
fn a_mistyped_name_gets_the_nearest_target() {
    let repository = Repository::with(&[("porchlight.toml", "[targets.docs]\n[targets.shop]")]);
    assert!(repository.run(&["gate", "dosc"], 2).contains("the nearest is `docs`"));
}

#[test]
fn accept_without_a_baseline_points_to_a_waiver() {
    assert!(Repository::with(&[("dist/index.html", PAGE)]).run(&["accept", "dist"], 2).contains("[[waive]]"));
}
