//! What the end-to-end tests share: a site on a real socket, and a way to run the built binary.
//!
//! Run them with `cargo test --workspace`, which builds the binary first.

mod port;
mod run;
mod server;

pub use port::ReservedPort;
pub use run::{Run, Workspace, fixture};
pub use server::{Reply, Request, Server};
