//! The shapes of a fuzzer's input: those of its program, and what its features and passes make together.

use ehfuzz_gen::{Features, Shape};
use ehfuzz_harness::Pipeline;
use ehfuzz_ir::{BlockId, FuncId};
use rustc_hash::FxHashSet;

use super::input::Sample;

/// What some run of a program has reached.
pub(super) struct Reached {
    pub blocks: FxHashSet<(FuncId, BlockId)>,
    pub features: Features,
}

/// The shapes of a program, or only those in the part of it that was reached. Each feature counts alone,
/// and with each other.
pub(super) fn of_program(sample: &Sample, reached: Option<&Reached>) -> FxHashSet<Shape> {
    let counts = |function, block| reached.is_none_or(|it| it.blocks.contains(&(function, block)));
    let mut shapes = sample.program.shapes(counts);
    let features = reached.map_or(sample.features, |it| it.features);
    shapes.extend(features.iter().map(|it| Shape::of((sample.program.target, it))));
    shapes.extend(features.pairs().into_iter().map(Shape::of));
    shapes
}

/// Each pass alone, and each two in their order.
pub(super) fn of_passes(pipeline: &Pipeline) -> FxHashSet<Shape> {
    let passes: Vec<_> = pipeline.passes.iter().map(Shape::of).collect();
    let mut shapes = FxHashSet::from_iter(passes.iter().copied());
    for (at, pass) in passes.iter().enumerate() {
        shapes.extend(passes[..at].iter().map(|earlier| Shape::of((earlier, pass))));
    }
    shapes
}

/// Those, and each pass and flag with each feature of the program.
pub(super) fn of_pipeline(pipeline: &Pipeline, features: Features) -> FxHashSet<Shape> {
    let mut shapes = of_passes(pipeline);
    for step in pipeline.passes.iter().chain(&pipeline.flags).map(Shape::of) {
        shapes.extend(features.iter().map(|feature| Shape::of((step, feature))));
    }
    shapes
}
