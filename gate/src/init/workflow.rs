//! Fits a recipe to the project, by replacing its marked regions and the values of a few keys.

use std::collections::BTreeSet;
use std::str::FromStr;

use porchlight_config::recipes;

use super::project::{Ci, Host, Project};
use super::quoted;
use super::site::{Site, Toolchain};

pub const GITLAB_MAIN: &str = ".gitlab-ci.yml";

/// Where a pipeline gets Porchlight from.
#[derive(Clone, Debug)]
pub struct Source {
    repository: String,
    revision: String,
}

impl FromStr for Source {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.strip_prefix("https://github.com/").unwrap_or(text);
        let (repository, revision) = text.split_once('@').unwrap_or((text, "main"));
        let repository = repository.trim_end_matches('/').trim_end_matches(".git");
        let is_name =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let is_valid =
            repository.split('/').count() == 2 && repository.split('/').chain(revision.split('/')).all(is_name);
        is_valid
            .then(|| Self { repository: repository.to_owned(), revision: revision.to_owned() })
            .ok_or("write OWNER/REPO, with @ and a tag or commit if it is not main")
    }
}

impl Source {
    pub fn schema_url(&self) -> String {
        format!("https://raw.githubusercontent.com/{}/{}/config/porchlight.schema.json", self.repository, self.revision)
    }
}

/// On GitLab a file of its own, to be included, unless the main one is missing or is ours.
pub fn path(project: &Project) -> &'static str {
    let is_anothers = |text: Vec<u8>| !String::from_utf8_lossy(&text).contains("porchlight-install:");
    match project.ci {
        Ci::Github => ".github/workflows/porchlight.yml",
        Ci::Gitlab if std::fs::read(project.root.join(GITLAB_MAIN)).is_ok_and(is_anothers) => ".gitlab/porchlight.yml",
        Ci::Gitlab => GITLAB_MAIN,
    }
}

pub fn text(project: &Project, source: Option<&Source>) -> String {
    let each_site = |write: &dyn Fn(&str, &Site) -> String| -> String {
        project.sites.iter().map(|(name, site)| write(name, site)).collect()
    };
    let text = match (project.ci, project.preview_host(), project.only_site()) {
        (Ci::Gitlab, _, only) => {
            let jobs = each_site(&|name, site| gitlab_job(only.is_none().then_some(name), site));
            with_region(recipes::GITLAB, "sites", jobs.trim_start())
        }
        (_, Some(Host::Vercel), _) => recipes::VERCEL.to_owned(),
        (_, Some(Host::Netlify), _) => recipes::NETLIFY.to_owned(),
        (_, Some(Host::CloudflarePages), _) => recipes::CLOUDFLARE_PAGES.to_owned(),
        (_, _, Some(site)) => {
            let recipe = if site.start.is_some() { recipes::SERVER } else { recipes::FOLDER };
            with_value(&with_value(recipe, "BUILD", &site.install_and_build()), "OUTPUT", output(site))
        }
        (_, _, None) => with_region(recipes::MONOREPO, "sites", &each_site(&matrix_entry)),
    };
    let toolchains: BTreeSet<Toolchain> = project.sites.values().filter_map(|site| site.toolchain).collect();
    let steps: String = toolchains.into_iter().map(|toolchain| setup_step(toolchain, project)).collect();
    let text = with_region(&text, "toolchain", &steps);
    let Some(Source { repository, revision }) = source else { return text };
    with_value(&text, "PORCHLIGHT_REF", revision)
        .replace(&format!("{}@main", recipes::PLACEHOLDER), &format!("{repository}@{revision}"))
        .replace(recipes::PLACEHOLDER, repository)
}

/// Empty for a site that is served, which tells a recipe to use the baseline.
fn output(site: &Site) -> &str {
    site.output().map_or("", |folder| if folder.is_empty() { "." } else { folder })
}

fn matrix_entry(name: &str, site: &Site) -> String {
    let [name, build, output] = [name, &site.install_and_build(), output(site)].map(quoted);
    format!("- name: {name}\n  build: {build}\n  output: {output}\n")
}

fn gitlab_job(name: Option<&str>, site: &Site) -> String {
    // The same Debian as the job that builds Porchlight, for the same C library.
    let image = match site.toolchain {
        Some(Toolchain::Node) => "node:lts-bookworm",
        Some(Toolchain::Python) => "python:3-bookworm",
        Some(Toolchain::Ruby) => "ruby:3-bookworm",
        Some(Toolchain::Go) => "golang:1-bookworm",
        Some(Toolchain::Rust) => "rust:1-bookworm",
        None => "buildpack-deps:bookworm",
    };
    let variables: String =
        [("SITE", name.unwrap_or("")), ("BUILD", &site.install_and_build()), ("OUTPUT", output(site))]
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| format!("    {key}: {}\n", quoted(&value.replace('$', "$$"))))
            .collect();
    let suffix = name.map(|name| format!(":{name}")).unwrap_or_default();
    format!("\nporchlight{suffix}:\n  extends: .porchlight\n  image: {image}\n  variables:\n{variables}")
}

fn setup_step(toolchain: Toolchain, project: &Project) -> String {
    let pinned = |language: &str, files: &[&str], latest: &str| match files
        .iter()
        .find(|file| project.root.join(file).is_file())
    {
        Some(file) => format!("{language}-version-file: {file}"),
        None => format!("{language}-version: {latest}"),
    };
    let (action, version) = match toolchain {
        Toolchain::Node => ("actions/setup-node@v6", pinned("node", &[".nvmrc", ".node-version"], "lts/*")),
        Toolchain::Python => ("actions/setup-python@v6", pinned("python", &[".python-version"], "3.x")),
        Toolchain::Go => ("actions/setup-go@v6", pinned("go", &[], "stable")),
        Toolchain::Ruby if project.root.join(".ruby-version").is_file() => {
            ("ruby/setup-ruby@v1", "ruby-version: .ruby-version".to_owned())
        }
        Toolchain::Ruby => ("ruby/setup-ruby@v1", pinned("ruby", &[], "\"3.3\"")),
        Toolchain::Rust => return String::new(),
    };
    format!("- uses: {action}\n  with:\n    {version}\n")
}

/// Replaces the lines from `# NAME` to `# end NAME`, at their indentation.
fn with_region(recipe: &str, name: &str, lines: &str) -> String {
    let (start, end) = (format!("# {name}"), format!("# end {name}"));
    let (mut text, mut rest) = (String::new(), recipe.lines());
    while let Some(line) = rest.next() {
        if let Some(indent) = line.strip_suffix(&start).filter(|indent| indent.trim().is_empty()) {
            text.extend(lines.lines().map(|line| format!("{indent}{line}\n")));
            rest.find(|line| line.trim() == end);
        } else {
            text.extend([line, "\n"]);
        }
    }
    text
}

fn with_value(recipe: &str, key: &str, value: &str) -> String {
    let replace = |line: &str| match line.split_once(": ") {
        Some((own, _)) if own.trim_start() == key => format!("{own}: {}\n", quoted(value)),
        _ => format!("{line}\n"),
    };
    recipe.lines().map(replace).collect()
}
