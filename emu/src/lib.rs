//! Runs Windows COFF objects under unicorn with a simulated unwinder.
