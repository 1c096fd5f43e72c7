//! Programs past a limit get no verdict, never a finding; large ones below it get theirs.

#[path = "../../benches/scale/shapes.rs"]
mod shapes;

use shapes::{SHAPES, program};

use crate::common::Sandbox;

fn shape(name: &str, size: usize) -> String {
    SHAPES.iter().find(|shape| shape.0 == name).unwrap().1(size)
}

#[test]
fn a_refusal_names_its_limit() {
    let sandbox = Sandbox::new();
    let body = |text: &str| program(&format!("{text}\nret i32 0\n"));
    let imports: String = (0..17_000).map(|n| format!("declare void @e{n}()\n")).collect();
    let nested = format!("%a = alloca {}i8{}", "{".repeat(300), "}".repeat(300));
    let (diff, equiv) = ("diff a.ll --passes=", "equiv a.ll b.ll --rlimit 1000000");
    for (call, text, limit) in [
        ("check a.ll", body(&nested), "256 deep"),
        ("check a.ll", shape("cleanups", 6500), "live ranges"),
        (diff, body("br label %l\nl: br label %l\nx:"), "1,000,000 instructions"),
        (diff, body("%a = alloca [2000000 x i8]"), "768 KiB"),
        (diff, body("") + "@g = global [5000000 x i8] zeroinitializer", "4 MiB"),
        (diff, body("") + &imports, "imports"),
        (diff, shape("call-depth", 300), "256 nested calls"),
        (equiv, shape("switch", 5000), "rlimit"),
        ("compile a.ll -o a.obj", body("%a = alloca [300000000 x i8]"), "268435456"),
    ] {
        // An unchanged function is proved at once.
        sandbox.write("b.ll", text.replace("ret i32", "%unused = add i32 1, 1\nret i32"));
        sandbox.write("a.ll", text);
        sandbox.ehfuzz(call).exits(3).says(limit);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    let sparse = std::fs::File::create(sandbox.path("a.ll")).unwrap();
    sparse.set_len(ehfuzz_ir::MAX_FILE_BYTES as u64 + 1).unwrap();
    sandbox.ehfuzz("check a.ll").exits(3).says("larger than the limit");
}

#[test]
fn the_largest_allowed_frame_runs_in_every_lane() {
    let sandbox = Sandbox::new();
    let body = "%a = alloca [786432 x i8]\nstore volatile i8 1, ptr %a\n\
                %r = call i32 @step(i32 0)\nret i32 %r\n";
    sandbox.write("a.ll", program(body));
    sandbox.ehfuzz("diff a.ll --passes=").exits(0);
}

/// The stack is small, so that a walk that recurses overflows it at a size that is quick to test.
#[test]
fn no_walk_over_a_large_program_recurses() {
    let sandbox = Sandbox::new();
    for (name, text) in SHAPES {
        sandbox.write("a.ll", text(3000));
        let call = format!(
            "-c 'ulimit -s 384 && \"$0\" compile a.ll -o a.obj' {}",
            shlex::try_quote(env!("CARGO_BIN_EXE_ehfuzz")).unwrap()
        );
        let ran = crate::common::run(&mut sandbox.tool("sh", &call));
        assert_eq!(ran.code, Some(0), "{name}: {}", ran.stderr);
    }
}
