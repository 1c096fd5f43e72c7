//! The `ehfuzz` command.

fn main() -> std::process::ExitCode {
    ehfuzz::main()
}
