//! The CI recipes that `porchlight init` adapts. Each is a whole workflow as it stands.

pub const FOLDER: &str = include_str!("../recipes/folder.yml");
pub const SERVER: &str = include_str!("../recipes/server.yml");
pub const MONOREPO: &str = include_str!("../recipes/monorepo.yml");
pub const VERCEL: &str = include_str!("../recipes/vercel.yml");
pub const NETLIFY: &str = include_str!("../recipes/netlify.yml");
pub const CLOUDFLARE_PAGES: &str = include_str!("../recipes/cloudflare-pages.yml");
pub const GITLAB: &str = include_str!("../recipes/gitlab-ci.yml");

/// Stands for the repository that holds Porchlight's source.
pub const PLACEHOLDER: &str = "REPLACE_WITH/PORCHLIGHT_REPOSITORY";
