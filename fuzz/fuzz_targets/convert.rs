#![no_main]

use porchlight_fuzz::{convert, plant};

libfuzzer_sys::fuzz_target!(init: plant("convert", convert::seeds()), |input: &[u8]| convert::run(input));
