//! Commands as a user would type them.

/// One line that a shell splits into exactly these words. A shell cannot pass a NUL byte at all.
pub fn shell_line(words: &[String]) -> String {
    let quote = |word: &String| {
        // An option reads better with only its value in quotes.
        let name = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1);
        let plain = word[..name].chars().all(|c| c.is_ascii_alphanumeric() || "-=".contains(c));
        let (name, value) = word.split_at(if plain { name } else { 0 });
        let value = value.replace('\0', "");
        format!("{name}{}", shlex::try_quote(&value).expect("it has no NUL"))
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_words_in_a_shell() {
        let words = ["opt", "-passes=default<O2>", "it's $(x)", ""].map(String::from);
        let script = format!("printf '[%s]' {}", shell_line(&words));
        let shell = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(shell.stdout, b"[opt][-passes=default<O2>][it's $(x)][]");
    }
}
