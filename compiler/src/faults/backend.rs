//! The faults in the two strategies and in the back end.

catalogue! {
    /// A fault in a strategy or in the back end.
    BackendFault {
        InvokeResultOnUnwindEdge: Preparation, ANY, "an invoke's result is stored to its slot on the unwind edge too";
        ChainedPadPhiNotStored: Preparation, ANY, "an invoke sets the phis of its own pad, and not those of the pads behind it";
        CleanupPadPhiNotStored: Preparation, ANY, "a cleanupret does not set the phis of the pad that it unwinds to";

        StaleCapturedValue: Outlined, ANY, "only the parent's first store to a captured local reaches the capture block";
        CaptureFieldsOverlap: Outlined, ANY, "each field of the capture block gets at most four bytes";
        EscapedOffsetDropped: Outlined, ANY, "a filter or a __finally finds every escaped local at the capture block's start";
        ContinuationIndexIgnored: Outlined, ANY, "an outlined catch always returns its first continuation";
        CaptureFromWrongPointer: Outlined, X64, "a realigned frame's capture block is found from the frame pointer, not the base pointer";

        WrongContinuation: InFrame, ANY, "a catch returns the continuation of the catch before it";
        RbpNotReset: InFrame, X64, "a handler's prologue does not reset rbp to the parent's value";
        RbxNotReset: InFrame, X64, "a handler's prologue does not reset rbx in a realigned frame";
        HandlerResetsRsp: InFrame, X64, "a handler resets rsp to the parent's value, over the unwinder's stack";
        HandlerNotContiguous: InFrame, X64, "a handler's last block is emitted behind all the regions";
        EbpNotReset: InFrame, X86, "a handler keeps the ebp that the runtime gave it";
        EsiNotReset: InFrame, X86, "esi is not derived from the runtime's ebp in a realigned frame";

        HoistedDynamicAlloca: Selection, ANY, "a dynamic alloca is hoisted into one fixed slot, as if it were static";
        SelectorFromTokenLandingpad: Selection, X64, "a token landingpad saves an exception pointer and a selector that have no room";
        XmmAssumedPreserved: Selection, X86, "xmm6 and xmm7 are taken to survive a call, as they do on x86-64";
        CarryDropped: Selection, X86, "a 64-bit addition drops the carry between its halves";
        CalleePopIgnored: Selection, X86, "the arguments that a callee pops are not made room for again";
        StateNotStoredForCall: Selection, X86, "the state is stored before invokes, and not before plain calls";
        StateKnownAcrossBlocks: Selection, X86, "the last state stored is taken as known in the next block of the layout";
        SavedEspStaleAfterAlloca: Selection, X86, "the node's saved esp is not updated after a dynamic alloca";

        AllocaOverlapsArguments: Frame, ANY, "a dynamic alloca starts at the stack pointer, inside the outgoing arguments";
        HandlerStackMisaligned: Frame, X64, "a handler's frame size ignores the number of registers pushed";
        UnwindHelpNotInitialised: Frame, X64, "the prolog does not set UnwindHelp to -2";
        NodeNotUnlinked: Frame, X86, "the epilog leaves the registration node on the fs:0 chain";
        CatchDoesNotSaveEsp: Frame, X86, "a catch that holds a try does not record its own esp";
        ExceptDoesNotRestoreEsp: Frame, X86, "an __except block does not load esp from the node";
        ContinuationKeepsRuntimeEbp: Frame, X86, "a continuation keeps the ebp that the runtime gave it";
        ClobberedRegistersNotSaved: Frame, X86, "a function that catches saves only the registers that it uses itself";
        ScopeTableNotEncoded: Frame, X86, "the scope table's address is not xored with the cookie for _except_handler4";

        StateOffByOne: Tables, ANY, "an invoke gets the state below that of its pad";
        TryExcludesInnerStates: Tables, ANY, "a try's range of states leaves out the scopes inside it";
        CleanupChainBroken: Tables, ANY, "a cleanup's state leads to no enclosing state";
        OuterTryFirst: Tables, ANY, "the try map is in reverse order";
        CatchFlagsDropped: Tables, ANY, "a catch by reference is recorded as a catch by value";
        ParentFrameOffsetWrong: Tables, X64, "a catch's ParentFrameOffset leaves out its pushed registers";
        StateEndsAtReturnAddress: Tables, X64, "the next state starts right at a call's return address";
        ScopeEndsAtReturnAddress: Tables, X64, "a scope's range ends at the return address, and so leaves it out";
        OuterScopesOmitted: Tables, X64, "the scope table has only the innermost scope of each call";
        LsdaCleanupDropped: Tables, X64, "a landingpad with clauses loses its cleanup action";
        LsdaClausesReversed: Tables, X64, "a landingpad's actions are chained last clause first";
        CatchObjectFromRealEbp: Tables, X86, "a catch object's offset counts from the function's ebp, not the runtime's";
        EnclosingLevelIsPrevious: Tables, X86, "a scope's enclosing level is taken to be the level before it";

        SavedRegisterMissingFromUnwindInfo: UnwindInfo, X64, "the last pushed register is described as a plain allocation";
        SavedXmmMissingFromUnwindInfo: UnwindInfo, X64, "saved xmm registers get no unwind codes";
        FrameOffsetMissingFromUnwindInfo: UnwindInfo, X64, "the frame register's offset is recorded as zero";
        UnwindCodeOffsetEarly: UnwindInfo, X64, "a push is recorded at its start, not at its end";
    }
}
