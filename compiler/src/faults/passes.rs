//! The faults in the passes and in the lowerings.

catalogue! {
    /// A fault in a pass or in a lowering.
    PassFault {
        MergedUnwindsToBlock: Pass, ANY, "simplify-cfg merges two blocks that unwind to different places";
        NounwindInvokeUnderSeh: Pass, ANY, "simplify-cfg turns a nounwind invoke into a call though the personality catches faults";
        MergedUnwindPhi: Pass, ANY, "simplify-cfg merges two `unwinds to` blocks that a phi of their destination tells apart";
        SunkPhi: Pass, ANY, "an empty cleanup's phi is sunk though only the cleanup itself used it";
        NounwindCleanupIsEmpty: Pass, ANY, "a cleanup that only calls nounwind functions is removed as empty";
        EmptyCleanupLosesDestination: Pass, ANY, "an invoke of an empty cleanup becomes a call though the cleanup unwinds to a pad";
        PromotedAcrossUnwindsTo: Pass, ANY, "promotion forgets the stores that an `unwinds to` block made before it threw";
        DemotionStopsAtCatchswitch: Pass, ANY, "demotion stores nothing for a phi's edge that comes from a catchswitch";
        InlinedCaptureBlock: Pass, ANY, "a function is inlined though its handlers reach into its frame";
        InlinedWithoutBundle: Pass, ANY, "calls inlined into a funclet get no funclet bundle";
        InlinedAllocaHoisted: Pass, ANY, "inlining hoists a dynamic alloca to the entry block";
        InlinedPadUnwindsToCaller: Pass, ANY, "a pad inlined through an invoke still unwinds to the caller";
        InlinedWithoutUnwindsTo: Pass, ANY, "blocks inlined into an `unwinds to` block do not unwind where it does";
        InlinedPadLacksClauses: Pass, ANY, "a landingpad inlined through an invoke does not get the outer pad's clauses";
        UnmarkedAllocaIsDead: Pass, ANY, "stack colouring takes an alloca without lifetime markers to be never live";
        ColouredSlotTooSmall: Pass, ANY, "a shared stack slot keeps the size of its first member";
        LifetimeEndsAtUnwind: Pass, ANY, "stack colouring takes no slot to be live on an unwind edge";
        InlinedNounwindUnderSeh: Pass, ANY, "a nounwind call inlined through an invoke stays a call though the personality catches faults";
        ForwardedIntoPhi: Pass, ANY, "simplify-cfg bypasses an empty block that told two entries of a phi apart";
        StoreSunkPastInvoke: Pass, ANY, "a store to escaped memory is sunk past an invoke, whose callee may read it";
        StoreDroppedBeforeThrow: Pass, ANY, "a store to escaped memory is dropped as overwritten, though a call that may throw comes between";
        LoadForwardedIntoHandler: Pass, ANY, "a handler's load of escaped memory gets what was stored before the invoke";
        ReversedClauses: Lowering, ANY, "a landingpad's handlers are tried last to first";
        DroppedCleanup: Lowering, ANY, "a landingpad that has handlers loses its cleanup";
        StaleSiteAfterCatch: Lowering, ANY, "an exception that leaves a catch does not record where it goes on";
        UncheckedRemainder: Lowering, ANY, "a remainder in an `unwinds to` block gets no test for zero";
    }
}
