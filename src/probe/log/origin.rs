//! What is known of where a log came from: a file's name, or a command and its exit status.

use crate::text::shell::{self, Command};

/// Programs that show text from elsewhere. Their status says nothing of what it holds.
const VIEWERS: &[&str] = &[
    "cat",
    "bat",
    "zcat",
    "head",
    "tail",
    "tee",
    "less",
    "more",
    "sed",
    "awk",
    "cut",
    "sort",
    "uniq",
    "grep",
    "rg",
    "curl",
    "journalctl",
    "dmesg",
    "echo",
    "true",
    "type",
    "Get-Content",
];
/// As in `kubectl logs` and `gh run view --log-failed`.
const VIEWING_ARGUMENTS: &[&str] = &["logs", "--log", "--log-failed"];
const SEARCHES: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack"];

#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// Those that print something.
    commands: Vec<Command>,
    status: Option<i32>,
    file: Option<String>,
    is_on_disk: bool,
}

impl Origin {
    pub fn of_file(path: &str) -> Self {
        Self { file: Some(path.to_owned()), is_on_disk: true, ..Self::default() }
    }

    pub fn of_command(command: Option<&str>, status: Option<i32>) -> Self {
        let mut commands = command.map(|line| shell::parse(line).commands).unwrap_or_default();
        commands.retain(|command| !matches!(command.program(), "cd" | "export" | "set" | ""));
        let mut origin = Self { commands, status, ..Self::default() };
        if let [command] = &origin.commands[..] {
            match (command.program(), command.arguments()) {
                ("cat" | "bat", [file]) if file.starts_with('/') || command.folder.is_empty() => {
                    (origin.file, origin.is_on_disk) = (Some(file.clone()), !command.has_expansions);
                }
                ("cat" | "bat", [file]) => origin.file = Some(file.clone()),
                ("git", [show, object]) if show == "show" => {
                    origin.file = object.split_once(':').map(|(_, file)| file.to_owned());
                }
                _ => {}
            }
        }
        origin
    }

    /// What the exit status says of the text, if anything.
    pub fn has_failed(&self) -> Option<bool> {
        let only_shows = self.commands.last().is_some_and(|last| {
            VIEWERS.contains(&last.program())
                || last.arguments().iter().any(|word| VIEWING_ARGUMENTS.contains(&word.as_str()))
        });
        self.status.filter(|status| *status != 0 || !only_shows).map(|status| status != 0)
    }

    /// Whether the status is 0, even if it is only a viewer's.
    pub fn has_exited_well(&self) -> bool {
        self.status == Some(0)
    }

    /// Whether a command is `program` with `argument` among its own.
    pub fn runs(&self, program: &str, argument: &str) -> bool {
        self.commands.iter().any(|command| {
            command.program() == program && command.arguments().iter().any(|word| word == argument)
        })
    }

    /// Whether the text is the hits of a search in files.
    pub fn is_search(&self) -> bool {
        self.runs("git", "grep")
            || self.commands.first().is_some_and(|first| SEARCHES.contains(&first.program()))
    }

    /// Whether the text is a search's number of hits in each file.
    pub fn counts_hits(&self) -> bool {
        let asks = |word: &String| {
            word.starts_with("--count")
                || (word.starts_with('-') && !word.starts_with("--") && word.contains('c'))
        };
        self.is_search() && self.commands.first().is_some_and(|first| first.arguments().iter().any(asks))
    }

    /// The file that the text is all of, in any revision.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// That file, if its name leads to the same text.
    pub fn file_on_disk(&self) -> Option<&str> {
        self.file().filter(|_| self.is_on_disk)
    }

    /// This origin, for a command that ran in another folder than the reader's.
    pub fn elsewhere(self) -> Self {
        Self { is_on_disk: self.is_on_disk && self.file().is_some_and(|file| file.starts_with('/')), ..self }
    }
}
