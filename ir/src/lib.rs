//! The program model of ehfuzz: LLVM's text form, control flow and the verifier.
