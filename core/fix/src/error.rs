//! Why nothing was proposed, or written.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FixError {
    #[error(
        "the site does not say where it lives, and generated files need whole URLs\nhelp: add --public-origin https://your.site, or set `public_origin` in porchlight.toml"
    )]
    NoOrigin,
    /// The site, or a part of it, was out of sight. An index written now would silently lack that part.
    #[error("{what}\nhelp: {help}")]
    Unseen { what: String, help: String },
    #[error("{0}\nhelp: fix one part of the site at a time, with `include` in porchlight.toml and a folder of its own")]
    TooLarge(String),
    #[error("cannot {verb} {}: {source}\nhelp: check the path, its permissions and the free space", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("{} {why}, so nothing was written\nhelp: move it away, or add the file to `skip` under [fix]", path.display())]
    InTheWay { path: PathBuf, why: &'static str },
}

impl FixError {
    pub(crate) fn io(verb: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        move |source| Self::Io { verb, path, source }
    }
}
