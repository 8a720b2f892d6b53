//! What a shell command is for, and whether one that passed settles one that failed.
//!
//! This only reads commands, so it needs to be right for the usual ones and harmless for the rest.

/// Programs that only look, or only set the stage. Their failures are answers, not faults.
const LOOKS: &str = "[ awk cat cd command cut date diff du echo export fd file find grep head jq kill less ls lsof \
    pgrep pkill printf ps pwd rg sed set sleep sort source . stat tail test tree true type wc which";
const GIT_LOOKS: &str = "blame branch diff grep log ls-files remote rev-parse show status";
const WRAPPERS: &str = "bunx env exec nice nohup npx sudo time timeout";
/// After one of these, the next word says what is run.
const RUNNERS: &str = "-c -e -m compose exec run";
const CHECKERS: &str = "bazel biome cmake credo ctest dialyzer eslint gradle gradlew jest make mocha msbuild mvn mypy \
    ninja nox phpunit playwright prettier pyright pytest rake rspec rubocop ruff shellcheck tox tsc vitest xcodebuild";
/// As a subcommand, or as part of a script's name.
const CHECK_VERBS: &str = "bench build check ci clippy compile e2e fmt format lint nextest precommit spec test tests typecheck unittest verify vet";
/// They change how much is printed, not what runs.
const COSMETIC_FLAGS: &str = "- -- -q -s -v -vv -x --no-color --nocapture --quiet --trace --verbose";

/// In rising order of how much the command matters to the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Look,
    Other,
    /// It builds, tests or lints.
    Check,
}

/// A command line, reduced to the steps that do something.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub steps: Vec<Step>,
    /// A pipe or a later step decides the exit status, so a failure may pass for success.
    pub hides_status: bool,
}

/// A program and its arguments, without redirections, filters and wrappers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step(Vec<String>);

impl Command {
    pub fn parse(line: &str) -> Self {
        let mut command = Self { steps: Vec::new(), hides_status: false };
        let mut is_filter = false;
        // A heredoc's body is not commands.
        let line = line.find("<<").and_then(|at| Some(&line[..at + line[at..].find('\n')?])).unwrap_or(line);
        for (words, operator) in split(line) {
            let count = command.steps.len();
            match bare(&words) {
                _ if is_filter => {}
                [program, batch, rest @ ..] if program == "pctx" && batch == "batch" => {
                    command.steps.extend(batched(rest))
                }
                [shell, flag, script]
                    if shell.ends_with("sh") && flag.ends_with('c') && flag.starts_with('-') =>
                {
                    command.steps.extend(Self::parse(script).steps);
                }
                // What such a line is about is in its other steps.
                [program, ..] if is_in("exit false", program) => {
                    command.steps.push(Step(vec![line.to_owned()]))
                }
                words => command
                    .steps
                    .extend(Some(Step(words.to_vec())).filter(|step| step.purpose() != Purpose::Look)),
            }
            command.hides_status |= command.steps.len() > count && !matches!(operator, "&&" | "");
            is_filter = operator == "|";
        }
        command
    }

    /// Whether the `passed` commands, between them, show that each step of this one would pass now.
    pub fn is_settled_by<'c>(&self, passed: impl Iterator<Item = &'c Self> + Clone) -> bool {
        let is_settled = |failed: &Step| {
            passed.clone().flat_map(|command| &command.steps).any(|step| step.settles(failed))
        };
        !self.steps.is_empty() && self.steps.iter().all(is_settled)
    }

    pub fn purpose(&self) -> Purpose {
        self.steps.iter().map(Step::purpose).max().unwrap_or(Purpose::Look)
    }
}

impl Step {
    /// Whether this step passing shows that `failed` would pass now.
    fn settles(&self, failed: &Self) -> bool {
        if failed.purpose() != Purpose::Check {
            let naming = if failed.0.get(1).is_some_and(|word| is_in(RUNNERS, word)) { 3 } else { 2 };
            return self.0.iter().take(naming).eq(failed.0.iter().take(naming));
        }
        let is_within = |inner: &Self, outer: &Self| {
            inner.0.iter().all(|word| outer.0.contains(word) || is_in(COSMETIC_FLAGS, word))
        };
        let names_files = |step: &Self| step.0.iter().skip(1).any(|word| word.contains(['/', '.']));
        let runs_more_files = names_files(failed)
            && is_within(failed, self)
            && self.0.iter().all(|word| failed.0.contains(word) || word.contains(['/', '.']));
        self.0.first() == failed.0.first()
            && self.verb() == failed.verb()
            && (is_within(self, failed) || runs_more_files)
    }

    fn purpose(&self) -> Purpose {
        let Some(program) = self.0.first().map(|path| path.rsplit('/').next().unwrap_or(path)) else {
            return Purpose::Look;
        };
        let subcommand = self.0.get(1).map_or("", String::as_str);
        match program {
            "git" if is_in(GIT_LOOKS, subcommand) => Purpose::Look,
            "git" | "rm" | "mv" | "cp" | "mkdir" | "touch" | "chmod" | "curl" => Purpose::Other,
            "cctx" | "pctx" => Purpose::Look,
            _ if is_in(LOOKS, &self.0[0]) => Purpose::Look,
            _ if self.verb().is_some() => Purpose::Check,
            _ => Purpose::Other,
        }
    }

    /// The word that makes it a check, such as `test` in `npm run test:unit`.
    fn verb(&self) -> Option<&str> {
        let early = || {
            let words = self.0.iter().filter(|word| !word.starts_with('-') && !word.contains(' ')).take(3);
            words.flat_map(|word| word.split(|c: char| !c.is_ascii_alphanumeric()))
        };
        let verb =
            early().find(|part| is_in(CHECK_VERBS, part) || (is_in(CHECKERS, part) && *part != "make"));
        verb.or_else(|| early().find(|part| *part == "make"))
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The steps of the commands that `pctx batch` was given.
fn batched(arguments: &[String]) -> Vec<Step> {
    if let Some(at) = arguments.iter().position(|word| word == "--") {
        return vec![Step(bare(&arguments[at + 1..]).to_vec())];
    }
    let is_command = |at: &usize| {
        let before = at.checked_sub(1).map_or("", |before| arguments[before].as_str());
        !arguments[*at].starts_with('-') && (!before.starts_with('-') || matches!(before, "-c" | "--cmd"))
    };
    (0..arguments.len()).filter(is_command).flat_map(|at| Command::parse(&arguments[at]).steps).collect()
}

/// `words` from the program on.
fn bare(mut words: &[String]) -> &[String] {
    while let [first, rest @ ..] = words
        && (is_in(WRAPPERS, first) || first.contains('=') || first.starts_with(|c: char| c.is_ascii_digit()))
    {
        words = rest;
    }
    words
}

/// The words of each simple command, with the operator after it.
fn split(line: &str) -> Vec<(Vec<String>, &'static str)> {
    let mut commands = Vec::new();
    let (mut start, mut quote, mut is_escaped) = (0, None, false);
    for (at, c) in line.char_indices() {
        match (c, quote) {
            _ if at < start || std::mem::take(&mut is_escaped) => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) => quote = Some(open).filter(|_| c != open),
            _ => {
                if let Some(operator) =
                    ["&&", "||", "|", ";", "\n"].into_iter().find(|it| line[at..].starts_with(it))
                {
                    commands.push((words(&line[start..at]), operator));
                    start = at + operator.len();
                }
            }
        }
    }
    commands.push((words(&line[start..]), ""));
    commands
}

fn words(simple_command: &str) -> Vec<String> {
    let text = simple_command.trim().trim_matches(['(', ')']);
    let mut words =
        shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
    let is_redirection = |word: &String| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']);
    words.truncate(words.iter().position(is_redirection).unwrap_or(words.len()));
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn settles(passed: &str, failed: &str) -> bool {
        Command::parse(failed).is_settled_by([Command::parse(passed)].iter())
    }

    #[test]
    fn purposes() {
        let cases = [
            ("cd web && CI=1 timeout 60 npm run test:unit 2>&1 | tail -5", Purpose::Check),
            ("python -m pytest tests/a.py", Purpose::Check),
            ("./scripts/run_tests.sh", Purpose::Check),
            ("pctx batch -q flaky 'cargo test'", Purpose::Check),
            ("grep -rn 'cargo test; make' . | head", Purpose::Look),
            ("git status && ls tests", Purpose::Look),
            ("git add tests && git commit -m 'test it'", Purpose::Other),
            ("python - <<EOF\nmake test\nEOF", Purpose::Other),
        ];
        for (line, purpose) in cases {
            assert_eq!(Command::parse(line).purpose(), purpose, "{line}");
        }
    }

    #[test]
    fn a_run_that_is_as_wide_settles_a_failure() {
        assert!(settles("cargo test 2>&1 | tail -5", "cargo test"));
        assert!(settles("pytest -q", "pytest tests/test_a.py -k slow"));
        assert!(settles("mix test a_test.exs b_test.exs", "mix test a_test.exs"));
        assert!(settles("git push --set-upstream origin x", "git push"));
        assert!(settles("pctx batch -- cargo test", "cargo test parser"));
    }

    #[test]
    fn a_narrower_or_different_run_does_not() {
        assert!(!settles("cargo test parser", "cargo test"));
        assert!(!settles("cargo test --lib", "cargo test"));
        assert!(!settles("cargo build", "cargo build && cargo test"));
        assert!(!settles("make", "make test"));
        assert!(!settles("npm run seed", "npm run deploy"));
        assert!(!settles("bash -c 'ls'", "bash -c 'cargo test'"));
        assert!(!settles("pytest a.py -k one", "pytest a.py"));
    }

    #[test]
    fn a_pipe_or_a_later_step_hides_the_status() {
        let hidden =
            ["make | tail", "make || true", "make; echo done", "cd a && make 2>&1", "ls | wc && make"];
        assert_eq!(hidden.map(|line| Command::parse(line).hides_status), [true, true, true, false, false]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn no_command_line_panics(line in r#"(pctx batch |<<|&&|[ |;\n'"\\>()a-c=한-])*"#) {
            Command::parse(&line).purpose();
        }
    }
}
