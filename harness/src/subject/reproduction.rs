//! What a subject tells a report about one failure.

/// How to see a failure, without ehfuzz if that can be done.
#[derive(Default)]
pub struct Reproduction {
    /// The text that the compiler was really given, with the name that the commands call it by.
    pub input: Option<(String, String)>,
    /// Shell commands, word by word. The last is the one that crashes, if the failure is a crash.
    pub commands: Vec<Vec<String>>,
    /// Whether they need ehfuzz, or make only a part of the program.
    pub needs_ehfuzz: bool,
    /// The object that they write.
    pub object: Option<String>,
    /// The compiler's programs.
    pub tools: Vec<Tool>,
    /// What a value of `--subject` starts with that names a folder of those programs.
    pub folder_prefix: Option<String>,
    /// The input as a test of the compiler's own suite, with its name.
    pub test: Option<(String, String)>,
}

/// A program that a user may replace.
pub struct Tool {
    /// The environment variable that names another.
    pub variable: &'static str,
    /// Its name in a build's folder.
    pub name: &'static str,
    /// The word by which the commands call it.
    pub word: String,
}

/// The pass of a back end after which a program is wrong.
pub struct BlamedMachinePass {
    /// Its name on the compiler's command line.
    pub name: String,
    /// The function that it spoils, before and after, in the compiler's own text form.
    pub listings: Option<(String, String)>,
}
