//! A function's control-flow graph as SVG. `layout` places the boxes and routes the edges.

use ehfuzz_ir::{
    BlockId, Cfg, EdgeKind, FuncId, Funclets, Function, Module, Names, Op, print_inst,
};
use layout::core::base::Orientation::TopToBottom;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use maud::{Markup, html};
use rustc_hash::FxHashMap;

/// A larger graph takes long to lay out, and nobody could read it.
const MAX_BLOCKS: usize = 60;
const MAX_LINES: usize = 7;
const MAX_COLUMNS: usize = 56;
/// The metrics of the 11 px monospace font of the style sheet.
const CHARACTER: f64 = 6.7;
const LINE: f64 = 14.0;
const PADDING: f64 = 8.0;
const MARGIN: f64 = 16.0;

/// Draws `function`, with the blocks on `path` numbered in its order.
pub(super) fn draw(module: &Module, id: FuncId, path: &[(FuncId, BlockId)]) -> Markup {
    let function = &module.functions[id];
    if function.layout.len() > MAX_BLOCKS {
        return html! { p.quiet { (function.layout.len()) " blocks are too many to draw; reduce the finding first." } };
    }
    let names = Names::new(function);
    let funclets = Funclets::new(function, &Cfg::new(function));
    let mut graph = VisualGraph::new(TopToBottom);
    let mut nodes = FxHashMap::default();
    for &block in &function.layout {
        let lines = text(module, function, &names, block);
        let columns = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        let size = Point::new(columns as f64 * CHARACTER, lines.len() as f64 * LINE);
        let size = size.add(Point::splat(2.0 * PADDING));
        let element =
            Element::create(ShapeKind::new_box(""), StyleAttr::simple(), TopToBottom, size);
        nodes.insert(block, (graph.add_node(element), lines));
    }
    for &from in &function.layout {
        for (to, kind) in function.out_edges(from) {
            let unwinds = matches!(kind, EdgeKind::Unwind | EdgeKind::BlockUnwind);
            let arrow =
                Arrow::simple_with_properties("", if unwinds { "unwind" } else { "normal" });
            graph.add_edge(arrow, nodes[&from].0, nodes[&to].0);
        }
    }
    let mut edges = Edges::default();
    graph.do_it(false, false, false, &mut edges);

    let corners = nodes.values().map(|(node, _)| graph.pos(*node).bbox(false));
    let points: Vec<Point> = corners.flat_map(<[Point; 2]>::from).chain(edges.points).collect();
    let (left, width) = extent(points.iter().map(|point| point.x));
    let (top, height) = extent(points.iter().map(|point| point.y));
    html! {
        svg role="img" aria-label="control-flow graph" width=(width) viewBox=(format!("{left} {top} {width} {height}")) {
            @for &block in &function.layout {
                @let (node, lines) = &nodes[&block];
                @let order = path.iter().position(|it| *it == (id, block));
                (node_markup(graph.pos(*node).bbox(false), lines, role(function, &funclets, block), order))
            }
            @for edge in edges.drawn { (edge) }
        }
    }
}

/// Where the coordinates start and how far they reach, with a margin on both sides.
fn extent(coordinates: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let low = coordinates.clone().fold(f64::MAX, f64::min) - MARGIN;
    (low.floor(), (coordinates.fold(f64::MIN, f64::max) + MARGIN - low).ceil())
}

/// The label and the instructions. The middle of a long block is left out, and so are edges' names.
fn text(module: &Module, function: &Function, names: &Names, block: BlockId) -> Vec<String> {
    let insts = function[block].insts.iter().map(|&inst| {
        let printed = print_inst(module, function, names, inst);
        let words = printed.split(" to label ").next().unwrap_or_default().split_whitespace();
        words.collect::<Vec<_>>().join(" ")
    });
    let mut lines: Vec<String> = [names.block(block)].into_iter().chain(insts).collect();
    if lines.len() > MAX_LINES + 1 {
        let middle = MAX_LINES - 2..lines.len() - 2;
        lines.splice(middle.clone(), [format!("… {} more", middle.len())]);
    }
    for line in lines.iter_mut().filter(|line| line.chars().count() > MAX_COLUMNS) {
        *line = line.chars().take(MAX_COLUMNS - 1).chain(['…']).collect();
    }
    lines
}

/// The style class for the kind of handler that the block is part of.
fn role(function: &Function, funclets: &Funclets, block: BlockId) -> &'static str {
    let pad = function.pad(block).or(funclets.sole_owner(block).flatten());
    match pad.map(|pad| &function[pad].op) {
        Some(Op::CatchPad { .. }) => "catch",
        Some(Op::CleanupPad { .. }) => "cleanup",
        Some(_) => "dispatch",
        None => "body",
    }
}

fn node_markup(
    (from, to): (Point, Point),
    lines: &[String],
    role: &str,
    order: Option<usize>,
) -> Markup {
    html! {
        g.(role).ran[order.is_some()] transform=(format!("translate({:.0} {:.0})", from.x, from.y)) {
            rect width=((to.x - from.x).round()) height=((to.y - from.y).round()) rx="5" {}
            @for (row, line) in (1..).zip(lines) {
                text.label[row == 1] x=(PADDING) y=(PADDING + LINE * f64::from(row) - 3.0) { (line) }
            }
            @if let Some(order) = order {
                circle r="9" {}
                text.order y="4" { (order + 1) }
            }
        }
    }
}

/// Keeps the edges of a layout, and nothing else of it.
#[derive(Default)]
struct Edges {
    drawn: Vec<Markup>,
    points: Vec<Point>,
}

impl RenderBackend for Edges {
    /// The first pair is the start and its control point; each other is a control point and its end.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _dashed: bool,
        (at_start, _): (bool, bool),
        _: &StyleAttr,
        class: Option<String>,
        _: &str,
    ) {
        let [(start, leaving), rest @ .., (arriving, end)] = path else { return };
        let xy = |point: &Point| format!("{:.1} {:.1}", point.x, point.y);
        let curves = rest
            .iter()
            .chain(path.last())
            .map(|(control, to)| format!("{} {}", xy(control), xy(to)));
        let data =
            format!("M {} C {} {}", xy(start), xy(leaving), curves.collect::<Vec<_>>().join(" S "));
        let (tip, towards) =
            if at_start { (start, start.sub(*leaving)) } else { (end, end.sub(*arriving)) };
        let turn = format!(
            "translate({}) rotate({:.0})",
            xy(tip),
            towards.y.atan2(towards.x).to_degrees()
        );
        self.points.extend(path.iter().flat_map(|&pair| <[Point; 2]>::from(pair)));
        self.drawn.push(html! {
            g.edge.(class.unwrap_or_default()) { path d=(data) {} polygon points="0,0 -9,-4 -9,4" transform=(turn) {} }
        });
    }

    fn draw_rect(
        &mut self,
        _: Point,
        _: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
