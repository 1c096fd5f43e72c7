//! The verifier and z3 must agree, on valid programs and on broken ones.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: ehfuzz::fuzz::Input| ehfuzz::fuzz::invariants(&input));
