//! Recognises a build, a test run or a lint, and tells whether one run speaks for another.

use std::collections::BTreeMap;

use super::scope::Scope;
use crate::journal::wording::is_in;
use crate::text::shell::{self, Command};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckKind {
    Test,
    Lint,
    Build,
}

/// Programs that are checks whatever their arguments.
const CHECKERS: [(CheckKind, &str); 3] = [
    (
        CheckKind::Test,
        "ava bats behave ctest jest mocha nosetests pest phpunit py.test pytest rspec unittest vitest",
    ),
    (
        CheckKind::Lint,
        "actionlint clang-tidy eslint flake8 golangci-lint hadolint ktlint markdownlint mypy oxlint phpstan pre-commit \
        pylint pyright rubocop shellcheck staticcheck stylelint svelte-check swiftlint yamllint",
    ),
    (CheckKind::Build, "cc clang clang++ g++ gcc javac kotlinc msbuild rustc tsc vue-tsc webpack xcodebuild"),
];
/// In a subcommand, a task or a script's name.
const CHECK_WORDS: [(CheckKind, &str); 3] = [
    (CheckKind::Test, "cypress e2e jest nextest pytest rspec spec specs test tests unittest vitest"),
    (
        CheckKind::Lint,
        "analyze check checks clippy credo dialyzer eslint lint precommit typecheck validate verify vet",
    ),
    (CheckKind::Build, "assemble build compile package tsc"),
];
/// A task with one of these in its name prepares or serves, whatever else the name holds.
const NOT_CHECKS: &str = "clean deploy gen generate install publish reset seed serve setup watch";
/// These are checks only when they are told to change nothing.
const FORMATTERS: &str = "black fmt format gofmt isort prettier rustfmt";
const CHECK_FLAGS: &str = "--check --check-formatted --check-only --verify-no-changes";
/// Their first operand says what they do.
const WITH_SUBCOMMANDS: &str = "bazel biome bun cabal cargo composer dart deno docker dotnet flutter go mix next ng npm \
    playwright pnpm rails ruff stack swift terraform vite yarn zig manage.py";
/// Their operands are tasks. Those of the first list build when they are given none.
const BUILDERS: &str = "gmake make ninja";
const TASK_RUNNERS: &str = "gradle gradlew just mvn mvnw nx rake sbt task turbo";
const INTERPRETERS: &str = "bash bun elixir node php python python3 ruby sh tsx zsh";
/// These run the command that follows: the first at once, the second after one of `LAUNCHING_WORDS`.
/// They guess, and look past unknown options for a known tool. `shell::without_runner` serves policies and may not.
const LAUNCHERS: &str = "bunx npx pnpx uvx xvfb-run";
const MANAGERS: &str = "bundle conda coverage hatch mise npm pdm pipenv pnpm poetry uv yarn";
const LAUNCHING_WORDS: &str = "dlx exec run x";
/// The same check in a container is another run.
const CONTAINERS: &str = "docker docker-compose kubectl podman";
const ONLY_TELLS: &str = "--co --collect-only --help --list --listtests --version --watch";
/// They change how much is printed, and not what runs.
const COSMETIC_VARIABLES: &str =
    "CARGO_TERM_COLOR COLUMNS FORCE_COLOR NO_COLOR PAGER PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub kind: CheckKind,
    /// The program without what launched it, or the path of a script.
    pub tool: String,
    /// Its subcommand, if it has one.
    task: String,
    /// The words that enter a container.
    container: Vec<String>,
    /// The version or the virtual environment, where the command names one.
    interpreter: Option<String>,
    folder: String,
    variables: BTreeMap<String, String>,
    scope: Scope,
}

impl Check {
    pub fn of(command: &Command) -> Option<Self> {
        if command.arguments().iter().any(|word| is_in(ONLY_TELLS, word)) {
            return None;
        }
        let start = launched_at(&command.words)?;
        let (first, arguments) = command.words[start..].split_first()?;
        let program = shell::program_name(first);
        let mut arguments = arguments.to_vec();
        let (mut tool, mut task) = (program.to_owned(), String::new());
        let is_told_to_check = arguments.iter().any(|word| is_in(CHECK_FLAGS, word));
        let kind = if let Some(kind) = kind_in(&CHECKERS, program) {
            arguments.retain(|word| !(program == "vitest" && matches!(word.as_str(), "run" | "--run")));
            kind
        } else if is_in(FORMATTERS, program) {
            is_told_to_check.then_some(CheckKind::Lint)?
        } else if is_in(WITH_SUBCOMMANDS, program) {
            task = take_subcommand(&mut arguments)?;
            if is_in(FORMATTERS, &task) {
                is_told_to_check.then_some(CheckKind::Lint)?
            } else {
                kind_of_name(&task)?
            }
        } else if is_in(BUILDERS, program) || is_in(TASK_RUNNERS, program) {
            let scope = Scope::of_tasks(&arguments);
            let by_default = (scope.tasks().all(|task| task == "all") && is_in(BUILDERS, program))
                .then_some(CheckKind::Build);
            scope.tasks().find_map(kind_of_name).or(by_default)?
        } else if is_in("nox tox", program)
            || (program == "node" && arguments.iter().any(|it| it == "--test"))
        {
            CheckKind::Test
        } else if program == "cmake" {
            arguments.iter().any(|word| word == "--build").then_some(CheckKind::Build)?
        } else {
            // A script outside the project was written for the moment.
            let is_script = (first.contains('/') || start > 0) && !first.starts_with(['/', '$', '~']);
            tool = shell::entered(&command.folder, first);
            kind_of_name(program).filter(|_| is_script && !first.contains(' '))?
        };
        let is_task_runner = is_in(BUILDERS, program) || is_in(TASK_RUNNERS, program);
        let mut variables = command.variables.clone();
        variables.retain(|name, _| !is_in(COSMETIC_VARIABLES, name));
        let in_container = is_in(CONTAINERS, command.program()) && start > 0;
        Some(Self {
            kind,
            scope: if is_task_runner { Scope::of_tasks(&arguments) } else { Scope::of(program, &arguments) },
            tool,
            task,
            container: if in_container { command.words[..start].to_vec() } else { Vec::new() },
            interpreter: command.words.first().and_then(|word| interpreter_in(word)).map(str::to_owned),
            folder: command.folder.clone(),
            variables,
        })
    }

    /// The files, folders and test names that it was given.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.scope.targets()
    }

    pub fn narrowed_to(&self, target: &str) -> Self {
        Self { scope: self.scope.narrowed_to(target), ..self.clone() }
    }

    /// Whether this run is the same as `other` or a wider one, so that its pass would be a pass of `other`.
    pub fn covers(&self, other: &Self) -> bool {
        // These compile the project before they test it.
        let builds_too = is_in("cargo dotnet go mix swift", &self.tool)
            && self.task == "test"
            && is_in("build check compile", &other.task);
        // A script that failed when it was called from afar, and passes in its own folder, was only called wrongly.
        let is_at_home = self.tool.rsplit_once('/').is_some_and(|(folder, _)| folder == self.folder);
        self.tool == other.tool
            && (self.task == other.task || builds_too)
            && (self.folder == other.folder || is_at_home)
            && self.container == other.container
            && self.interpreter.as_ref().zip(other.interpreter.as_ref()).is_none_or(|(own, its)| own == its)
            && self.variables == other.variables
            && (self.scope.covers(&other.scope) || (builds_too && self.scope.compiled().covers(&other.scope)))
    }
}

/// `.venv39` of `.venv39/bin/pytest`, or `python3.9`.
fn interpreter_in(program: &str) -> Option<&str> {
    let environment = || program.rsplit_once("/bin/")?.0.rsplit('/').next();
    Some(shell::program_name(program)).filter(|name| name.starts_with("python3.")).or_else(environment)
}

/// The index of the program that `npx`, `uv run`, `python -m` and their like go on to start.
fn launched_at(words: &[String]) -> Option<usize> {
    let mut start = 0;
    loop {
        let program = shell::program_name(words.get(start)?);
        let rest = &words[start + 1..];
        let is_python = program.strip_prefix("python3.").is_some();
        let known_tool = || rest.iter().position(|word| is_known(shell::program_name(word)));
        let launches = rest.iter().take(4).any(|word| is_in(LAUNCHING_WORDS, word));
        let runs_a_task = is_in("npm pnpm yarn", program) && rest.iter().any(|word| word == "run");
        let skipped = if is_in(LAUNCHERS, program) {
            rest.iter().position(|word| !word.starts_with('-'))
        } else if (is_in(MANAGERS, program) || is_in(CONTAINERS, program)) && launches && !runs_a_task {
            known_tool()
        } else if is_in(INTERPRETERS, program) || is_python {
            let script = rest.iter().position(|word| !word.starts_with('-'));
            let is_inline = rest.iter().take(script.unwrap_or(0)).any(|word| is_in("- -c -e --test", word));
            script.filter(|at| !is_inline && (program != "bun" || rest[*at].contains('.')))
        } else if is_in("pnpm yarn", program) {
            rest.first().filter(|word| kind_in(&CHECKERS, word).is_some()).map(|_| 0)
        } else {
            None
        };
        match skipped {
            Some(skipped) => start += 1 + skipped,
            None => return Some(start),
        }
    }
}

fn is_known(program: &str) -> bool {
    kind_in(&CHECKERS, program).is_some()
        || [FORMATTERS, WITH_SUBCOMMANDS, BUILDERS, TASK_RUNNERS, INTERPRETERS, "nox tox"]
            .iter()
            .any(|list| is_in(list, program))
}

fn kind_in(table: &[(CheckKind, &str)], word: &str) -> Option<CheckKind> {
    table.iter().find(|(_, words)| is_in(words, word)).map(|(kind, _)| *kind)
}

/// The kind that a name such as `test:unit` or `run_tests.sh` tells.
fn kind_of_name(name: &str) -> Option<CheckKind> {
    let parts = || name.split(|c: char| !c.is_ascii_alphanumeric());
    if parts().any(|part| is_in(NOT_CHECKS, part)) {
        return None;
    }
    parts().find_map(|part| kind_in(&CHECK_WORDS, part))
}

/// Takes the subcommand out of `arguments`, and a `run` before it.
fn take_subcommand(arguments: &mut Vec<String>) -> Option<String> {
    let mut at = 0;
    loop {
        let word = arguments.get(at)?;
        let is_flags_value = at > 0 && arguments[at - 1].starts_with('-') && kind_of_name(word).is_none();
        if word.starts_with(['-', '+']) || is_flags_value {
            at += 1;
        } else if matches!(word.as_str(), "run" | "run-script")
            && arguments.get(at + 1).is_some_and(|it| is_task_name(it))
        {
            arguments.remove(at);
        } else {
            return Some(arguments.remove(at)).filter(|word| !word.contains('/'));
        }
    }
}

/// `npm run test` runs a task, where `go run test.go` and `cargo run --bin test` run a program.
fn is_task_name(word: &str) -> bool {
    !word.starts_with('-') && !word.contains(['.', '/'])
}
