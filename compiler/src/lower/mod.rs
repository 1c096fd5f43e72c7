//! Lowerings to the forms that the back end takes.
