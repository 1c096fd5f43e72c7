//! A printed program must parse back to itself.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: ehfuzz::fuzz::Input| ehfuzz::fuzz::roundtrip(&input));
