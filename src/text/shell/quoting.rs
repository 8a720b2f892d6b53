//! Words as a shell must be given them.

/// `word` as a POSIX shell needs it.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "@%+=:,./_-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Only a NUL cannot be quoted, and no argument can hold one.
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned()
}

/// `path` as a command can take it. One that starts with a dash would be read as a flag.
pub fn path_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// The command line that gives a program these `words`.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn quote_for_powershell(word: &str) -> String {
    format!("'{}'", word.replace('\'', "''"))
}
