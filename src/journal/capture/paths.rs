//! Paths and commands as the journal keeps them: from the project's root.

use std::path::Path;

use crate::platform;
use crate::text::shell;

/// Relative to `root` where it lies inside, even by way of a link. Empty for the root itself.
pub fn in_project(root: &Path, path: &Path) -> String {
    let mut absolute = platform::without_parent_steps(path);
    if !absolute.starts_with(root) && absolute.has_root() {
        absolute = platform::canonical(&absolute).unwrap_or(absolute);
    }
    platform::slashed(absolute.strip_prefix(root).unwrap_or(&absolute))
}

/// `line`, which was run in `cwd`, as it would be typed in `root`.
pub fn command_from_root(root: &Path, cwd: &Path, mut line: &str) -> String {
    let mut folder = if cwd.as_os_str().is_empty() { root.to_owned() } else { cwd.to_owned() };
    let mut is_first = true;
    while let Some((target, rest)) = leading_cd(line) {
        let entered = folder.join(platform::shell_path(&target));
        // A shell that lasts from call to call has already moved when the hook is told its folder.
        let left_the_project = target.starts_with("..") && Path::new(&in_project(root, &entered)).has_root();
        let has_moved = (folder != root && folder.ends_with(&target)) || (left_the_project && target == "..");
        if !(std::mem::take(&mut is_first) && has_moved) {
            folder = entered;
        }
        line = rest;
    }
    match in_project(root, &folder).as_str() {
        // After another `cd`, a path from the root would lead elsewhere.
        "" if shell::parse(line).commands.iter().any(|command| !command.folder.is_empty()) => line.to_owned(),
        "" => without_root(root, line),
        folder => format!("cd {} && {line}", shell::quote(folder)),
    }
}

/// The folder and the rest of `cd FOLDER && REST`.
fn leading_cd(line: &str) -> Option<(String, &str)> {
    let (first, rest) = shell::split_first(line)?;
    let [program, target] = &first.words[..] else { return None };
    let is_bare = first.variables.is_empty() && first.redirections.is_empty();
    let is_literal = !first.has_expansions && !target.starts_with('-');
    (program == "cd" && is_bare && is_literal).then(|| (target.clone(), rest))
}

/// The agent starts in the root, so spelling it out only costs bytes.
pub fn without_root(root: &Path, text: &str) -> String {
    let prefix = format!("{}/", platform::slashed(root));
    // A program named without a slash would be looked for on PATH.
    let program = text
        .strip_prefix(&prefix)
        .filter(|rest| !rest.split(' ').next().unwrap_or(rest).contains(['/', ':']));
    let text = program.map_or(text.to_owned(), |rest| format!("./{rest}"));
    text.replace(&format!("{prefix} "), "./ ").replace(&prefix, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_kept_as_it_would_run_from_the_root() {
        for (cwd, line, kept) in [
            ("/shop", "cd '/shop' && pytest /shop/tests -k \"a  b\"", "pytest tests -k \"a  b\""),
            ("/shop/api", "npm test /shop/api/a.js", "cd api && npm test /shop/api/a.js"),
            ("/shop/api", "cd api && npm test", "cd api && npm test"),
            ("/shop/api", "cd /shop/api && cd ../web; npm test", "cd web && npm test"),
            ("/shop/api", "cd .. && make", "make"),
            ("/shop", "cd .. && make", "make"),
            ("/shop", "cd 'a;b && c' && make", "cd 'a;b && c' && make"),
            ("/shop", "cd '/shop/R&&D'; make", "cd 'R&&D' && make"),
            ("/shop", "echo 'a; cd b' /shop/c", "echo 'a; cd b' c"),
            ("/shop", "make || cd a; cat /shop/c", "make || cd a; cat /shop/c"),
            ("/shop", "pushd a && cat /shop/c", "pushd a && cat /shop/c"),
            ("/shop", "cd $DIR && make", "cd $DIR && make"),
        ] {
            assert_eq!(command_from_root(Path::new("/shop"), Path::new(cwd), line), kept);
        }
    }

    #[test]
    fn only_on_windows_is_a_first_folder_of_one_letter_a_drive() {
        let root = Path::new(platform::for_this_system(["/c/p", "/c/p", r"C:\p"]));
        assert_eq!(command_from_root(root, root, "cd /c/p/api && make"), "cd api && make");
    }
}
