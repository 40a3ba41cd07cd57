#![no_main]

use porchlight_fuzz::{files, plant};

libfuzzer_sys::fuzz_target!(init: plant("files", files::seeds()), |input: &[u8]| files::run(input));
