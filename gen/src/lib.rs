//! Generators of well-formed exception-handling programs for ehfuzz.
