//! `porchlight.toml`: its keys, its JSON Schema, and errors that name the line and the way out.

mod checklist;
mod file;
mod fix;
mod journey;
pub mod recipes;
mod search;
mod site;
mod values;

pub use checklist::ChecklistConfig;
pub use file::{ConfigError, nearest, parse, read_text};
pub use fix::{Api, FixConfig, Host, Security};
pub use search::SearchConfig;
pub use site::SiteConfig;
pub use values::{override_headers, parse_duration, parse_origin};
