//! The judges of ehfuzz: reference interpreter, throw schedules and z3 checks.
