//! The optional passes.
