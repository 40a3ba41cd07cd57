//! Passing one of these is an error, and never an admission. `docs/limits.md` lists them.

use std::time::Duration;

/// Of a file that is held in memory: a record, a manifest, native output, a digest list.
pub const DOCUMENT_BYTES: u64 = 16 << 20;
pub const JSON_DEPTH: usize = 64;
pub const JSON_VALUES: usize = 500_000;
/// Files opened and folder entries listed by one command.
pub const FILES: u64 = 500_000;
/// Read or hashed by one command.
pub const TOTAL_BYTES: u64 = 8 << 30;
/// Further causes of one ground are only counted.
pub const CAUSES_SHOWN: usize = 50;
pub const QUOTED_CHARS: usize = 200;
/// For one run of the checker while a record is made.
pub const RUN_TIME: Duration = Duration::from_secs(20 * 60);
