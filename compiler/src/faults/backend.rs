//! The faults in the two strategies and in the back end.

catalogue! {
    /// A fault in a strategy or in the back end.
    BackendFault {
        RbpNotReset: InFrame, X64, "a handler's prologue does not reset rbp to the parent's value";
        EbpNotReset: InFrame, X86, "a handler keeps the ebp that the runtime gave it";
    }
}
