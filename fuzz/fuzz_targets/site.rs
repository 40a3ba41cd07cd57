#![no_main]

use porchlight_fuzz::{plant, site};

libfuzzer_sys::fuzz_target!(init: plant("site", site::seeds()), |input: &[u8]| site::run(input));
