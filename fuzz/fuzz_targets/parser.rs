//! No text may crash or hang the parser or the verifier.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ehfuzz::fuzz::parser(input));
