//! The built-in compiler of ehfuzz: EH passes, two handler strategies and an x86 back end.
