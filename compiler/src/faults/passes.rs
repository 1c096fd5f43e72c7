//! The faults in the passes and in the lowerings.

catalogue! {
    /// A fault in a pass or in a lowering.
    PassFault {
        SunkPhi: Pass, ANY, "an empty cleanup's phi is sunk though its destination has other predecessors";
    }
}
