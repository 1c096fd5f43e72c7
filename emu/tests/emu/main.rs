//! The emulator against clang's objects, hand-written assembly, and damaged input.

mod corpus;
mod support;
