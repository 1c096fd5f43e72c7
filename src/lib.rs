//! A differential fuzzer and verifier for compiler exception handling.
