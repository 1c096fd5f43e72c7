//! No object may crash or hang the linker, the table readers or the unwinder.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ehfuzz::fuzz::objects(input));
