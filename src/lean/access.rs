//! What a tool call does to files, as far as folding cares.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::sources::file_name;
use crate::text::json::strings_in;
use crate::text::shell::{self, Command};
use crate::transcript::Action;

/// Programs that print parts of the files that they are given.
const VIEWERS: [&str; 10] = ["awk", "cat", "cctx", "grep", "head", "nl", "pctx", "rg", "sed", "tail"];
/// Programs that replace a file that they are given.
const REPLACERS: [&str; 4] = ["cp", "install", "mv", "tee"];
/// The arguments of each client's tool that writes a whole file, and of its tool that replaces some text.
const CONTENT_KEYS: [&str; 2] = ["content", "file_text"];
const QUOTE_KEYS: [&str; 3] = ["old_string", "oldString", "old_str"];
const OWN_READ_TOOL: &str = "code_read";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// The client's own tool for reading.
    Tool,
    Cat,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WholeRead {
    pub reader: Reader,
    /// As it was given, and the folder that a `cd` before it entered.
    pub path: String,
    pub folder: String,
}

/// Paths are as the agent wrote them.
#[derive(Debug, Default)]
pub struct FileAccess {
    pub whole_read: Option<WholeRead>,
    shows: Vec<String>,
    edits: Vec<String>,
    overwrites: Vec<String>,
    /// The text that an edit replaces, by which it shows what the agent had to know.
    pub quoted: String,
    command: String,
}

impl FileAccess {
    pub fn of(tool: &str, action: &Action, input: &Value) -> Self {
        let mut access = Self::default();
        match action {
            Action::Read { path } => {
                // Any other argument narrows the read, or insists on all of it.
                let arguments = input.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
                if arguments.count() == 1 {
                    let (path, folder) = (path.clone(), String::new());
                    access.whole_read = Some(WholeRead { reader: Reader::Tool, path, folder });
                }
                access.shows.push(path.clone());
            }
            Action::Edit { paths } => {
                let replaces_all = CONTENT_KEYS.iter().any(|key| input[key].is_string())
                    || strings_in(input).iter().any(|patch| patch.contains("\n*** Add File: "));
                *(if replaces_all { &mut access.overwrites } else { &mut access.edits }) = paths.clone();
                access.quoted = QUOTE_KEYS.iter().filter_map(|key| input[key].as_str()).collect();
            }
            Action::Shell { command } => access.read_command(command),
            _ if tool.ends_with(OWN_READ_TOOL) => {
                access.shows = strings_in(input).into_iter().map(str::to_owned).collect();
            }
            _ => {}
        }
        access
    }

    /// Whether the call's output may hold lines of the file at `path`.
    pub(super) fn shows(&self, path: &str) -> bool {
        // cctx's own reads take an anchor or a range after the path.
        self.shows.iter().any(|given| given.split(['#', ':']).any(|part| file_name(part) == file_name(path)))
    }

    pub(super) fn edits(&self, path: &str) -> bool {
        names(&self.edits, path)
    }

    pub(super) fn overwrites(&self, path: &str) -> bool {
        names(&self.overwrites, path)
    }

    /// Whether a command names the file anywhere, as a script that rewrites it would.
    pub(super) fn mentions(&self, path: &str) -> bool {
        self.command.contains(file_name(path))
    }

    fn read_command(&mut self, line: &str) {
        self.command = line.to_owned();
        let script = shell::parse(line);
        for command in &script.commands {
            if VIEWERS.contains(&command.program()) && !command.writes_file() {
                self.shows.extend_from_slice(command.arguments());
            } else if REPLACERS.contains(&command.program()) {
                // All but `tee` only read the files before their last.
                let targets = if command.program() == "tee" { usize::MAX } else { 1 };
                self.overwrites.extend(command.arguments().iter().rev().take(targets).cloned());
            }
            if command.writes_file() {
                self.overwrites.extend(command.redirections.iter().map(|it| it.target.clone()));
            }
        }
        let mut others = script.commands.iter().filter(|command| command.program() != "cd");
        if let (Some(only), None, true) = (others.next(), others.next(), script.is_whole) {
            self.whole_read = catted(only);
        }
    }
}

impl WholeRead {
    /// Where the file may be. A client reports its folder as it was before the command, or after it.
    pub(super) fn places(&self, cwd: &Path) -> [PathBuf; 2] {
        let [folder, path] = [&self.folder, &self.path].map(|word| crate::platform::shell_path(word));
        [cwd.join(folder).join(&path), cwd.join(&path)]
    }
}

/// The one file that `command` prints for the agent to see.
fn catted(command: &Command) -> Option<WholeRead> {
    let path = match command.arguments() {
        [path] => path,
        [flag, path] if flag == "-n" || flag == "--" => path,
        _ => return None,
    };
    let is_plain = !(command.has_expansions || command.writes_pipe || command.in_background)
        && command.redirections.iter().all(|redirection| redirection.descriptor == 2);
    (command.program() == "cat" && is_plain).then(|| WholeRead {
        reader: Reader::Cat,
        path: path.clone(),
        folder: command.folder.clone(),
    })
}

/// By the name alone: the lines that were shown or lost then tell whether it is the same file.
fn names(given: &[String], path: &str) -> bool {
    given.iter().any(|given| file_name(given) == file_name(path))
}

/// The number that a client or a command put before `line`, and the rest.
pub(super) fn split_number(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(' ');
    let (number, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
    let rest = ["\t", "→", ": ", ":", "-"].into_iter().find_map(|separator| rest.strip_prefix(separator))?;
    Some((number.parse().ok()?, rest))
}

/// The text of a result whose lines are numbered from 1 on, after at most a few lines of heading.
pub fn without_numbers(result: &str) -> Option<String> {
    const MAX_HEADING_LINES: usize = 3;
    let lines = result.split_inclusive('\n');
    let heading = lines.clone().take(MAX_HEADING_LINES + 1).position(|line| split_number(line).is_some())?;
    let mut text = String::with_capacity(result.len());
    for (expected, line) in (1..).zip(lines.skip(heading)) {
        match split_number(line) {
            Some((number, rest)) if number == expected => text += rest,
            _ => break,
        }
    }
    // Unnumbered code may happen to start with `1:`.
    (text.lines().count() * 2 >= result.lines().count()).then_some(text)
}
