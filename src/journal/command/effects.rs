//! What a command does to the project, which decides whether the block may offer it again.

use crate::journal::wording::is_in;
use crate::text::shell::{Command, Direction};

/// Programs that only look, or only set the stage. Their failures are answers and not faults.
const LOOKS: &str = ": [ [[ awk basename cat cctx cd column command cut date diff dirname du echo env export fd file find \
    grep head jq less ls lsof nl pctx pgrep popd printf ps pushd pwd realpath rg sed set sleep sort source . ss stat tail \
    tee test tr tree true type uniq unset wait wc which";
const GIT_LOOKS: &str =
    "blame branch check-ignore diff grep log ls-files remote rev-parse shortlog show status";
const DESTROYERS: &str =
    "dd dropdb kill killall mkfs mv pkill reboot rm rmdir shred shutdown truncate unlink";
const GIT_DESTROYERS: &str =
    "checkout cherry-pick clean filter-branch merge mv rebase reset restore revert rm stash switch";
/// As a subcommand, a flag, or part of a task's name.
const DESTROYING_WORDS: &str = "apply delete deploy destroy down drop flushall force force-with-lease hard kill merge prune \
    publish purge release remove reset rm rmi rollback truncate uninstall wipe";
/// These take the text that they run as an argument or from their input.
const INTERPRETERS: &str = "deno elixir node perl php psql python python3 ruby sqlite3";
/// With these, what is done once is done.
const ONE_OFF_WORDS: &str = "add clone close commit create init new tag";
const ONE_OFF_PROGRAMS: &str = "chmod chown cp curl ln mkdir patch tar touch unzip wget";

/// In rising order of the care that running it again needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Looks,
    Acts,
    /// It runs a script that was written for the moment.
    Improvises,
    /// Running it again makes no sense.
    OneOff,
    Destroys,
}

impl Effect {
    pub fn of(command: &Command) -> Self {
        let (program, arguments) = (command.program(), command.arguments());
        let has = |list: &str| arguments.iter().any(|word| is_in(list, word));
        let subcommand = git_subcommand(command);
        let writes_a_file = command
            .redirections
            .iter()
            .any(|it| it.direction == Direction::ToFile && it.target != "/dev/null");
        if is_in(DESTROYERS, program)
            || edits_in_place(command)
            || (program == "find" && has("-delete -exec"))
        {
            Self::Destroys
        } else if let Some(subcommand) = subcommand {
            match subcommand {
                _ if is_in(GIT_DESTROYERS, subcommand)
                    || has("-f -d --delete --amend")
                    || names_destruction(arguments) =>
                {
                    Self::Destroys
                }
                _ if is_in(GIT_LOOKS, subcommand) => Self::Looks,
                "commit" | "clone" | "init" | "tag" => Self::OneOff,
                _ => Self::Acts,
            }
        } else if is_in(LOOKS, program) || program.is_empty() || has("--help --version") {
            if writes_a_file { Self::OneOff } else { Self::Looks }
        } else if names_destruction(&command.words) {
            Self::Destroys
        } else if is_in(INTERPRETERS, program) && (has("- -c -e eval") || arguments.is_empty()) {
            Self::Improvises
        } else if is_in(ONE_OFF_PROGRAMS, program)
            || arguments.iter().take(2).any(|it| is_in(ONE_OFF_WORDS, it))
        {
            Self::OneOff
        } else {
            Self::Acts
        }
    }
}

pub fn edits_in_place(command: &Command) -> bool {
    matches!(command.program(), "sed" | "perl")
        && command.arguments().iter().any(|it| it.starts_with("-i") || it == "-pi")
}

pub fn git_subcommand(command: &Command) -> Option<&str> {
    let mut words = command.arguments().iter().filter(|_| command.program() == "git");
    loop {
        match words.next()?.as_str() {
            "-C" | "-c" => drop(words.next()),
            flag if flag.starts_with('-') => {}
            subcommand => return Some(subcommand),
        }
    }
}

/// Looks into `db:reset`, `./deploy.sh` and `DROP TABLE x` as well.
fn names_destruction(words: &[String]) -> bool {
    let mut parts = words.iter().flat_map(|word| word.split([':', '.', ' ', '/', '_', '=']));
    parts.any(|part| is_in(DESTROYING_WORDS, part.trim_start_matches('-')))
}
