//! The output of a tool's last few calls. To blame, repeat and report one failure makes the same calls
//! several times over.
//!
//! A call that fails is always made again, since a crash may come by luck.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::process::Command;

use crate::verdict::CheckResult;

const KEPT: usize = 8;

#[derive(PartialEq, Eq)]
struct Call {
    words: Vec<OsString>,
    input: String,
}

#[derive(Default)]
pub(super) struct RecentCalls(RefCell<VecDeque<(Call, Vec<u8>)>>);

impl RecentCalls {
    /// What `command` made of `input` lately, or else what it makes of it in `run`.
    pub(super) fn or_run(
        &self,
        command: Command,
        input: &str,
        run: impl FnOnce(Command) -> CheckResult<Vec<u8>>,
    ) -> CheckResult<Vec<u8>> {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let call = Call { words: words.map(Into::into).collect(), input: input.to_owned() };
        if let Some((_, output)) = self.0.borrow().iter().find(|it| it.0 == call) {
            return Ok(output.clone());
        }
        let output = run(command)?;
        let mut recent = self.0.borrow_mut();
        recent.truncate(KEPT - 1);
        recent.push_front((call, output.clone()));
        Ok(output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::{Kind, Symptom};

    #[test]
    fn only_the_same_call_is_spared_and_never_one_that_failed() {
        let recent = RecentCalls::default();
        let call = |flag, input, result: Option<u8>| {
            let mut command = Command::new("opt");
            command.arg(flag);
            let crash = || Symptom::new(Kind::CompilerCrash, "", "").into();
            recent.or_run(command, input, |_| result.map(|it| vec![it]).ok_or_else(crash)).ok()
        };
        assert_eq!(call("-O1", "a", None), None);
        assert_eq!(call("-O1", "a", Some(1)), Some(vec![1]));
        assert_eq!(call("-O1", "a", Some(2)), Some(vec![1]));
        assert_eq!(call("-O2", "a", Some(3)), Some(vec![3]));
        assert_eq!(call("-O1", "b", Some(4)), Some(vec![4]));
    }
}
