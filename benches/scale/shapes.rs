//! Programs that grow in one way each. `@f` is the entry, and `n` = 100 gives a few hundred
//! instructions, as a generated program has.

/// A name, and the text of the program of size `n`.
pub(crate) type Shape = (&'static str, fn(usize) -> String);

pub(crate) const SHAPES: &[Shape] = &[
    ("chain", chain),
    ("diamonds", diamonds),
    ("tries", tries),
    ("nested-tries", nested_tries),
    ("nested-catches", nested_catches),
    ("cleanups", cleanups),
    ("landingpads", landingpads),
    ("handlers", handlers),
    ("pad-phi", pad_phi),
    ("switch", switch),
    ("allocas", allocas),
    ("functions", functions),
    ("entries", entries),
    ("call-depth", call_depth),
    ("globals", globals),
    ("nested-loops", nested_loops),
    ("wide-type", wide_type),
];

const DECLARATIONS: &str = "\
target triple = \"x86_64-pc-windows-msvc\"
declare i32 @step(i32)
declare void @see(i32) nounwind
declare i32 @__CxxFrameHandler3(...)
";
const PERSONALITY: &str = "personality ptr @__CxxFrameHandler3";
const CATCH_ALL: &str = "[ptr null, i32 64, ptr null]";

/// The pieces for 0 to `n` - 1. Each gets its number and the next.
fn each(n: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..n).map(|i| piece(i, i + 1)).collect()
}

/// A module whose entry has this body.
pub(crate) fn program(body: &str) -> String {
    format!("{DECLARATIONS}define i32 @f(i32 %v0) {PERSONALITY} {{\n{body}}}\n")
}

/// One block after another, each with an invoke that unwinds to the same cleanup.
fn chain(n: usize) -> String {
    let blocks = each(n, |i, j| {
        format!(
            "b{i}:\n  %a{i} = add i32 %v{i}, {i}\n  %x{i} = xor i32 %a{i}, %v0\n  \
             %v{j} = invoke i32 @step(i32 %x{i}) to label %b{j} unwind label %pad\n"
        )
    });
    program(&format!(
        "{blocks}b{n}:\n  ret i32 %v{n}\npad:\n  %p = cleanuppad within none []\n  \
         call void @see(i32 %v0) [\"funclet\"(token %p)]\n  cleanupret from %p unwind to caller\n"
    ))
}

/// One `if` after another.
fn diamonds(n: usize) -> String {
    let blocks = each(n, |i, j| {
        format!(
            "  %c{i} = icmp ult i32 %v{i}, {j}\n  br i1 %c{i}, label %t{i}, label %b{j}\n\
             t{i}:\n  %a{i} = add i32 %v{i}, 1\n  br label %b{j}\n\
             b{j}:\n  %v{j} = phi i32 [%v{i}, %b{i}], [%a{i}, %t{i}]\n"
        )
    });
    program(&format!("b0:\n{blocks}  %r = call i32 @step(i32 %v{n})\n  ret i32 %r\n"))
}

/// A catchswitch `%s{i}` with one catch, which sees `seen` and goes on at `next`.
fn catch(i: usize, unwind: &str, seen: &str, next: &str) -> String {
    format!(
        "s{i}:\n  %w{i} = catchswitch within none [label %h{i}] unwind {unwind}\n\
         h{i}:\n  %p{i} = catchpad within %w{i} {CATCH_ALL}\n  \
         call void @see(i32 {seen}) [\"funclet\"(token %p{i})]\n  catchret from %p{i} to label %{next}\n"
    )
}

/// An invoke in each of `n` blocks, which unwinds to a pad of its own.
fn invokes(n: usize) -> String {
    let invoke = |i, j| {
        format!("b{i}:\n  %v{j} = invoke i32 @step(i32 %v{i}) to label %b{j} unwind label %s{i}\n")
    };
    each(n, invoke) + &format!("b{n}:\n  ret i32 %v{n}\nout:\n  ret i32 0\n")
}

/// Where the pad `i` of a nest unwinds.
fn outer(i: usize) -> String {
    if i == 0 { "to caller".to_owned() } else { format!("label %s{}", i - 1) }
}

/// One `try` after another.
fn tries(n: usize) -> String {
    program(&(invokes(n) + &each(n, |i, _| catch(i, "to caller", &format!("%v{i}"), "out"))))
}

/// Each `try` inside the last.
fn nested_tries(n: usize) -> String {
    program(&(invokes(n) + &each(n, |i, _| catch(i, &outer(i), &format!("%v{i}"), "out"))))
}

/// Each `try` inside the last one's catch.
fn nested_catches(n: usize) -> String {
    let pads = each(n, |i, j| {
        let (parent, back) = match i {
            0 => ("none".to_owned(), "out".to_owned()),
            _ => (format!("%p{}", i - 1), format!("r{}", i - 1)),
        };
        let call = format!("void @see(i32 {i}) [\"funclet\"(token %p{i})]");
        let inner = if j == n {
            format!("call {call}\n  br label %r{i}")
        } else {
            let call = call.replace("void @see", "i32 @step");
            format!("invoke {call} to label %r{i} unwind label %s{j}")
        };
        format!(
            "s{i}:\n  %w{i} = catchswitch within {parent} [label %h{i}] unwind to caller\n\
             h{i}:\n  %p{i} = catchpad within %w{i} {CATCH_ALL}\n  {inner}\n\
             r{i}:\n  catchret from %p{i} to label %{back}\n"
        )
    });
    program(&(invokes(1) + &pads))
}

/// One scope with `n` destructors: each cleanup unwinds to the last.
fn cleanups(n: usize) -> String {
    let pads = each(n, |i, _| {
        format!(
            "s{i}:\n  %p{i} = cleanuppad within none []\n  \
             call void @see(i32 %v{i}) [\"funclet\"(token %p{i})]\n  cleanupret from %p{i} unwind {}\n",
            outer(i)
        )
    });
    program(&(invokes(n) + &pads))
}

/// One cleanup landingpad after another, which the compiler turns into funclets.
fn landingpads(n: usize) -> String {
    let pads = each(n, |i, _| {
        format!(
            "s{i}:\n  %l{i} = landingpad {{ ptr, i32 }} cleanup\n  call void @see(i32 %v{i})\n  \
             resume {{ ptr, i32 }} %l{i}\n"
        )
    });
    program(&(invokes(n) + &pads))
}

/// One `try` with a catch for each of `n` types.
fn handlers(n: usize) -> String {
    let types = each(n, |i, _| {
        let name = format!(".?AUT{i:07}@@");
        let ty = format!("[{} x i8]", name.len() + 1);
        format!(
            "@\"??_R0?AUT{i:07}@@@8\" = global {{ ptr, ptr, {ty} }} \
             {{ ptr null, ptr null, {ty} c\"{name}\\00\" }}\n"
        )
    });
    let labels: Vec<_> = (0..n).map(|i| format!("label %h{i}")).collect();
    let pads = each(n, |i, _| {
        format!(
            "h{i}:\n  %p{i} = catchpad within %w [ptr @\"??_R0?AUT{i:07}@@@8\", i32 8, ptr null]\n  \
             call void @see(i32 {i}) [\"funclet\"(token %p{i})]\n  catchret from %p{i} to label %out\n"
        )
    });
    let switch = format!("catchswitch within none [{}] unwind to caller", labels.join(", "));
    program(&format!("{}s0:\n  %w = {switch}\n{pads}", invokes(1))) + &types
}

/// A pad whose phi has an entry for each of `n` invokes.
fn pad_phi(n: usize) -> String {
    let blocks = each(n, |i, j| {
        format!("b{i}:\n  %v{j} = invoke i32 @step(i32 %v{i}) to label %b{j} unwind label %s0\n")
    });
    let entries: Vec<_> = (0..n).map(|i| format!("[%v{i}, %b{i}]")).collect();
    let phi = format!("s0:\n  %last = phi i32 {}\n", entries.join(", "));
    let pad = catch(0, "to caller", "%last", "out").replace("s0:\n", &phi);
    program(&format!("{blocks}b{n}:\n  ret i32 %v{n}\nout:\n  ret i32 0\n{pad}"))
}

/// A switch with `n` cases, which meet in one phi.
fn switch(n: usize) -> String {
    let cases = each(n, |i, _| format!("    i32 {i}, label %c{i}\n"));
    let blocks =
        each(n, |i, _| format!("c{i}:\n  %r{i} = call i32 @step(i32 {i})\n  br label %join\n"));
    let entries = each(n, |i, _| format!(", [%r{i}, %c{i}]"));
    program(&format!(
        "b:\n  switch i32 %v0, label %join [\n{cases}  ]\n{blocks}\
         join:\n  %r = phi i32 [0, %b]{entries}\n  ret i32 %r\n"
    ))
}

/// One block with `n` variables, which are all live across an invoke and read after its catch.
fn allocas(n: usize) -> String {
    let stores = each(n, |i, _| format!("  %m{i} = alloca i32\n  store i32 %v0, ptr %m{i}\n"));
    let sums =
        each(n, |i, j| format!("  %l{i} = load i32, ptr %m{i}\n  %v{j} = add i32 %v{i}, %l{i}\n"));
    program(&format!(
        "b:\n{stores}  %r = invoke i32 @step(i32 0) to label %out unwind label %s0\n\
         out:\n{sums}  ret i32 %v{n}\n{}",
        catch(0, "to caller", "%v0", "out")
    ))
}

fn functions_with_a_try(n: usize, linkage: &str) -> String {
    let body = invokes(1) + &catch(0, "to caller", "%v0", "out");
    each(n, |i, _| format!("define {linkage} i32 @g{i}(i32 %v0) {PERSONALITY} {{\n{body}}}\n"))
}

/// The entry calls `n` functions with a `try` each.
fn functions(n: usize) -> String {
    let callees = functions_with_a_try(n, "internal");
    let calls = each(n, |i, j| format!("  %v{j} = call i32 @g{i}(i32 %v{i})\n"));
    program(&format!("{calls}  ret i32 %v{n}\n")) + &callees
}

/// `n` variables, each written with the result of a declared function of its own.
fn globals(n: usize) -> String {
    let symbols = each(n, |i, _| format!("@x{i} = global i32 0\ndeclare i32 @e{i}(i32)\n"));
    let stores = each(n, |i, j| {
        format!("  %v{j} = call i32 @e{i}(i32 %v{i})\n  store i32 %v{j}, ptr @x{i}\n")
    });
    program(&format!("{stores}  ret i32 %v{n}\n")) + &symbols
}

/// `n` external functions with a `try` each.
fn entries(n: usize) -> String {
    program("  ret i32 %v0\n") + &functions_with_a_try(n, "external")
}

/// Each function calls the next.
fn call_depth(n: usize) -> String {
    let callee = |i, next: &str| {
        format!(
            "define internal i32 @g{i}(i32 %v) {{\n  %a = add i32 %v, 1\n  \
             %r = call i32 @{next}(i32 %a)\n  ret i32 %r\n}}\n"
        )
    };
    let callees = each(n, |i, j| callee(i, &format!("g{j}"))) + &callee(n, "step");
    program("  %r = call i32 @g0(i32 %v0)\n  ret i32 %r\n") + &callees
}

/// Each loop inside the last. None repeats.
fn nested_loops(n: usize) -> String {
    let loops = each(n, |i, j| {
        format!(
            "b{i}:\n  br label %b{j}\n\
             e{j}:\n  %c{i} = icmp ugt i32 %r, {}\n  br i1 %c{i}, label %b{i}, label %e{i}\n",
            i + 1
        )
    });
    program(&format!(
        "b:\n  br label %b0\n{loops}b{n}:\n  %s = call i32 @step(i32 %v0)\n  \
         %r = and i32 %s, 1\n  br label %e{n}\ne0:\n  ret i32 %v0\n"
    ))
}

/// A constant struct with `n` fields, each of which is read.
fn wide_type(n: usize) -> String {
    let (fields, values) = (", i32".repeat(n), each(n, |i, _| format!(", i32 {i}")));
    let sums = each(n, |i, j| {
        format!(
            "  %p{i} = getelementptr %T, ptr @table, i32 0, i32 {j}\n  \
             %l{i} = load i32, ptr %p{i}\n  %v{j} = add i32 %v{i}, %l{i}\n"
        )
    });
    format!("%T = type {{ i8{fields} }}\n@table = constant %T {{ i8 0{values} }}\n")
        + &program(&format!("{sums}  ret i32 %v{n}\n"))
}
