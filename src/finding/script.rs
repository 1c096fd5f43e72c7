//! `reproduce.sh`: exits with 1 while the fault is there, 0 once it is gone, and 125 if it cannot tell.

use ehfuzz_harness::subject::{Reproduction, Tool};
use ehfuzz_harness::tools::{Limits, shell_line};
use ehfuzz_harness::verdict::Signature;

pub(super) const SCRIPT_FILE: &str = "reproduce.sh";
/// The clock's limit is this many times that of processor time, as for ehfuzz's own calls.
const CLOCK_FACTOR: u32 = 6;

/// How a failure shows without ehfuzz.
#[derive(Clone, Copy)]
pub(super) enum Proof<'a> {
    /// The last command fails.
    Crash,
    /// This script, given the object, makes the failing run.
    Run(&'a str),
}

/// The parts of a script.
pub(super) struct Script<'a> {
    pub signature: &'a Signature,
    pub reproduction: &'a Reproduction,
    pub limits: Limits,
}

impl Script<'_> {
    /// A script that rests on `proof` alone.
    pub(super) fn standalone(&self, proof: Proof<'_>) -> String {
        format!(
            "{}{}\nwithout_ehfuzz\n",
            self.head("It does not need ehfuzz."),
            self.without_ehfuzz(proof)
        )
    }

    /// One that asks ehfuzz, for the reason `why`, unless a `proof` that was never tried shows the fault.
    pub(super) fn with_replay(&self, why: &str, proof: Option<Proof<'_>>) -> String {
        let first =
            proof.map(|it| self.without_ehfuzz(it) + "\nwithout_ehfuzz\n[ $? = 1 ] && exit 1\n");
        format!("{}{}{}", self.head(why), first.unwrap_or_default(), self.replay())
    }

    fn head(&self, remark: &str) -> String {
        let tools = &self.reproduction.tools;
        let variables: Vec<_> = tools.iter().map(|it| it.variable).collect();
        let comments = [
            self.signature.to_string(),
            "Exits with 1 while the fault is there, 0 once it is gone, and 125 if it cannot tell."
                .to_owned(),
            remark.to_owned(),
        ];
        let others = (!tools.is_empty())
            .then(|| format!("To test another build, set {}.", variables.join(" or ")));
        let comment = |it: String| format!("# {}\n", it.replace(['\n', '\r'], " "));
        let comments: String = comments.into_iter().chain(others).map(comment).collect();
        format!("#!/bin/sh\n{comments}\n{}", include_str!("script.sh"))
    }

    /// A function that runs the compiler, and then the proof.
    fn without_ehfuzz(&self, proof: Proof<'_>) -> String {
        let Reproduction { input, commands, object, tools, .. } = self.reproduction;
        let is_used = |tool: &&Tool| commands.iter().any(|words| words[0] == tool.word);
        let mut lines: Vec<_> = tools.iter().filter(is_used).map(choose).collect();
        lines.extend(
            input
                .iter()
                .map(|(file, _)| format!("cp \"$here\"/{} \"$work\" || exit 125", quote(file))),
        );
        lines.push("cd \"$work\" || exit 125".to_owned());
        lines.push("export LLVM_DISABLE_SYMBOLIZATION=1".to_owned());
        let mut calls: Vec<_> = commands.iter().map(|words| self.call(words)).collect();
        let last = if let Proof::Crash = proof { calls.pop() } else { None };
        lines.extend(calls.iter().map(|call| format!("{call} || exit 125")));
        let object = quote(object.as_deref().unwrap_or_default());
        match proof {
            Proof::Run(script) => lines.push(format!("sh \"$here\"/{script} {object}")),
            Proof::Crash => {
                let memory =
                    self.limits.memory.map(|bytes| format!("; ulimit -S -d {}", bytes >> 10));
                let written = self
                    .reproduction
                    .object
                    .as_ref()
                    .map(|_| format!("[ -s {object} ] || exit 1; "));
                lines.extend([
                    "# shellcheck disable=SC3045".to_owned(),
                    format!("{{ ulimit -S -c 0; ulimit -S -t {}{}; }} 2>/dev/null", self.limits.seconds, memory.unwrap_or_default()),
                    format!("{} 2>errors", last.unwrap_or_default()),
                    "status=$?".to_owned(),
                    "cat errors >&2".to_owned(),
                    "# A compiler that is missing, is killed or refuses the input says nothing of the fault.".to_owned(),
                    format!("case $status in 0) {}exit 0 ;; 3 | 125 | 126 | 127 | 129 | 130 | 137 | 143) exit 125 ;; esac", written.unwrap_or_default()),
                    format!("[ $status = 1 ] && grep -Eq '{REFUSALS}' errors && exit 125"),
                    "exit 1".to_owned(),
                ]);
            }
        }
        let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
        format!("\nwithout_ehfuzz() (\n{body})\n")
    }

    fn call(&self, words: &[String]) -> String {
        let tool = self.reproduction.tools.iter().find(|tool| tool.word == words[0]);
        let program = tool.map_or_else(|| quote(&words[0]), |tool| format!("\"${}\"", tool.name));
        let seconds = self.limits.seconds.saturating_mul(CLOCK_FACTOR);
        format!("timeout {seconds} {program} {}", shell_line(&words[1..]))
    }

    /// ehfuzz takes another build as a folder. A program that is not named is looked for beside one that is.
    fn replay(&self) -> String {
        let Reproduction { tools, folder_prefix, .. } = self.reproduction;
        let mut text = "\nset --\n".to_owned();
        if let Some(prefix) = folder_prefix {
            let named: String = tools.iter().map(|it| format!("${{{}:-}}", it.variable)).collect();
            text += &format!("if [ -n \"{named}\" ]; then\n  mkdir \"$work/bin\" || exit 125\n");
            for tool in tools {
                let Tool { variable, name, .. } = tool;
                text += &format!("  {}\n", choose(tool));
                for other in tools.iter().filter(|it| it.name != *name) {
                    let (theirs, their_name) = (other.variable, other.name);
                    text += &format!(
                        "  beside=$(absolute \"${{{theirs}:-}}\" | sed -n 's|{their_name}\\([^/]*\\)$|{name}\\1|p')\n  \
                         [ -z \"${{{variable}:-}}\" ] && [ -x \"$beside\" ] && {name}=$beside\n"
                    );
                }
                text += &format!("  ln -s \"${name}\" \"$work/bin/{name}\" || exit 125\n");
            }
            text += &format!("  set -- \"--subject={prefix}$work/bin\"\nfi\n");
        }
        text + "\"${EHFUZZ:-ehfuzz}\" replay --no-known \"$here\" \"$@\"\ncase $? in 0) exit 0 ;; 1) exit 1 ;; *) exit 125 ;; esac\n"
    }
}

/// The words in which a compiler turns its input or its flags down.
const REFUSALS: &str =
    "input module|[Uu]nknown (pass|command line|argument)|pass name|:[0-9]+:[0-9]+: error: ";

/// Sets the variable of the tool's own name to the program that is to run.
fn choose(Tool { variable, name, word }: &Tool) -> String {
    format!("{name}=${{{variable}:-{}}} && {name}=$(absolute \"${name}\")", quote(word))
}

fn quote(word: &str) -> String {
    shell_line(&[word.to_owned()])
}
