//! Runs the conformance corpus of `fixtures/conformance` through the real planner and checks.

mod checklist;

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::{Response, Site, page};
use crate::{Budget, Cause, Check, Profile, Render, Status};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/conformance");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    site: BTreeMap<String, Route>,
    #[serde(rename = "case")]
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    outcome: Status,
    #[serde(default)]
    near_miss: bool,
    #[serde(default)]
    findings: Vec<String>,
    profile: Option<Profile>,
    /// Where the site lives, for a case that needs another host than a reserved name has.
    origin: Option<url::Url>,
    #[serde(default)]
    budget: Budget,
    #[serde(default)]
    render: bool,
    #[serde(default)]
    crawlers: BTreeMap<String, crate::Access>,
    #[serde(default)]
    site: BTreeMap<String, Route>,
    #[serde(default)]
    checklist: crate::ChecklistInputs,
    /// Path, old text, new text.
    #[serde(default)]
    edit: Vec<(String, String, String)>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Route {
    body: Option<String>,
    main: Option<String>,
    head: String,
    /// Characters of prose after `main` or `body`.
    padding: usize,
    #[serde(rename = "type")]
    content_type: Option<String>,
    charset: Option<String>,
    status: Option<u16>,
    headers: BTreeMap<String, String>,
    listed: bool,
    redirect: Option<String>,
    fault: Option<Fault>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Fault {
    TimedOut,
    CutShort,
    BrowserCrashed,
}

impl Route {
    fn response(&self, path: &str, edits: &[(String, String, String)]) -> Response {
        let whole_page = |main: &String| {
            page(
                "Harbour Tea",
                &format!("{main}{}", if self.padding > 0 { super::prose(self.padding) } else { String::new() }),
            )
            .replacen("<nav>", &format!("{}<nav>", self.head), 1)
        };
        let mut body = self.body.clone().or(self.main.as_ref().map(whole_page)).unwrap_or_default();
        if self.body.is_some() && self.padding > 0 {
            body.push_str(&super::prose(self.padding));
        }
        for (_, old, new) in edits.iter().filter(|(edited, ..)| edited == path) {
            assert!(body.contains(old), "{old:?} is not in {path}");
            body = body.replace(old, new);
        }
        let guessed = match body.trim_start().chars().next() {
            _ if path.ends_with(".md") => "text/markdown; charset=utf-8",
            _ if path.ends_with(".xml") => "application/xml",
            Some('{' | '[') => "application/json",
            Some('<') => "text/html; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        };
        let charset = self.charset.as_ref().and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
        let bytes = charset.unwrap_or(encoding_rs::UTF_8).encode(&body).0;
        let response = match (&self.redirect, self.fault) {
            (Some(to), _) => Response::redirect(to),
            (_, Some(Fault::TimedOut)) => Response::failing(Cause::TimedOut),
            (_, Some(Fault::BrowserCrashed)) => Response::failing(Cause::BrowserFailed("the browser crashed".into())),
            (_, Some(Fault::CutShort)) => Response::new(guessed, bytes).cut(Cause::CutShort),
            _ => Response::new(self.content_type.as_deref().unwrap_or(guessed), bytes),
        };
        let response = self.headers.iter().fold(response, |response, (name, value)| response.header(name, value));
        self.status.into_iter().fold(response, Response::status)
    }
}

impl Case {
    fn adjust(&self, settings: &mut crate::Settings) {
        (settings.profile, settings.budget) = (self.profile, self.budget);
        if let Some(origin) = &self.origin {
            settings.scope = crate::Scope::new(origin, crate::TargetKind::Remote, None);
        }
        settings.rules.crawlers.clone_from(&self.crawlers);
        settings.render = if self.render { Render::EveryPage } else { Render::Off };
        settings.checklist.clone_from(&self.checklist);
    }

    fn site(&self, file: &File) -> Site {
        let routes: BTreeMap<_, _> = file.site.iter().chain(&self.site).collect();
        assert!(self.edit.iter().all(|(path, ..)| routes.contains_key(path)), "{}: an edit names no route", self.name);
        let listed = routes.iter().filter(|(_, route)| route.listed);
        let site = listed.fold(Site::healthy(), |site, (path, _)| site.with_listed_page(path, ""));
        routes.iter().fold(site, |site, (path, route)| match route.response(path, &self.edit) {
            response if *path == "*" => site.otherwise(response),
            response => site.with(path, response),
        })
    }
}

fn files() -> BTreeMap<String, File> {
    let paths = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
    let read = paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).map(|path| {
        let file = toml::from_str(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        (path.file_stem().unwrap().to_string_lossy().into_owned(), file)
    });
    read.collect()
}

#[test]
fn every_case_gets_its_outcome() {
    let mut wrong = Vec::new();
    for (id, file) in files() {
        let check = Check::named(&id).unwrap_or_else(|| panic!("no check is named {id}"));
        for case in &file.cases {
            let outcome = case.site(&file).outcome_with(check, |settings| case.adjust(settings));
            let codes: Vec<&str> = outcome.findings.iter().map(|finding| &*finding.code).collect();
            if outcome.status != case.outcome || codes != case.findings {
                wrong.push(format!("{id}: {}: {:?} {codes:?}: {}", case.name, outcome.status, outcome.reason));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_check_has_a_pass_a_failure_and_a_near_miss() {
    let files = files();
    let running = Check::all().filter(|check| check.row().is_none_or(|row| row.role != crate::Role::Reserved));
    let lacking = running.map(|check| check.id).filter(|id| {
        let has = |test: fn(&Case) -> bool| files.get(*id).is_some_and(|file| file.cases.iter().any(test));
        !(has(|case| case.outcome == Status::Pass)
            && has(|case| case.outcome == Status::Fail)
            && has(|case| case.near_miss))
    });
    assert_eq!(lacking.collect::<Vec<_>>(), [""; 0]);
}
