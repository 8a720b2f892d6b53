//! `pctx batch`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::digest::DigestArgs;
use crate::answer::Output;
use crate::cli::options::Options;
use crate::env::enclosing_root;
use crate::error::{Error, Result};
use crate::policy::Policy;
use crate::probe::batch::{self, Script, Settings, Step};
use crate::probe::log::Filter;
use crate::text::budget::Budget;
use crate::text::shell;
use crate::variables::Variables;

const NOT_ONE_WORD: &str = "batch takes a command as one word";

#[derive(Args)]
#[command(after_help = "It runs whatever it is given, with your rights: it is no sandbox.

Examples:
  pctx batch 'cargo test --workspace'
  pctx batch -c 'npm run lint' -c 'npm test' --jobs 2 -q 'timeout'
  pctx batch --lang python 'print(2 ** 100)'")]
pub struct BatchArgs {
    /// A shell command in quotes, or with --lang a snippet
    #[arg(value_name = "CMD")]
    words: Vec<String>,
    /// A program and its arguments, run without a shell
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
    /// One more command; they run in order, whether or not one fails
    #[arg(short, long, value_name = "CMD")]
    cmd: Vec<String>,
    /// Show the blocks that match these words, in place of the digest
    #[arg(short, long, value_name = "Q", allow_hyphen_values = true)]
    query: Vec<String>,
    #[command(flatten)]
    digest: DigestArgs,
    /// End a command and all that it started after this long; 0 for never
    #[arg(long, value_name = "SECONDS", default_value_t = 600.0)]
    timeout: f64,
    /// Run in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// How many commands run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Run CMD or --file as python, javascript, bash, ruby, php, go, rust, java, kotlin, cpp or csharp
    #[arg(long, value_name = "LANG")]
    lang: Option<String>,
    /// Run this script, in the language of its shebang or extension; - for standard input
    #[arg(long, value_name = "SCRIPT")]
    file: Option<PathBuf>,
    /// Run named steps: [{"name": "test", "cmd": "make test", "needs": ["build"]}, …]
    #[arg(long, value_name = "STEPS.json", conflicts_with_all = ["words", "program", "cmd", "lang", "file"])]
    plan: Option<PathBuf>,
}

pub fn run(args: BatchArgs, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let steps = args.steps(env.variables)?;
    let request = args.digest.request(args.query.clone(), Filter::default(), options.format())?;
    let cwd = env.cwd.join(args.cwd.as_deref().unwrap_or(Path::new("")));
    if !cwd.is_dir() {
        return Err(Error::user(format!("{} is not a folder", cwd.display())).hint("check --cwd"));
    }
    let timeout = Duration::try_from_secs_f64(args.timeout)
        .map_err(|_| Error::user(format!("{} is not a timeout", args.timeout)).hint("give it in seconds"))?;
    // `--root` moves no command, so it does not shed the rules of where they are given and run.
    let policy = Policy::load(&env.root)
        .with_project(&enclosing_root(&env.cwd)?)
        .with_project(&enclosing_root(&cwd)?)
        .with_rules_of_callers(&env);
    let settings = Settings {
        cwd,
        timeout: if timeout.is_zero() { Duration::MAX } else { timeout },
        jobs: args.jobs.into(),
        policy,
        request,
        budget: options.budget_or(Budget::PROBE),
    };
    let report = batch::run(&env, &steps, &settings)?;
    let mut output =
        super::common::answer(&env, options, &report, env.ledger_entry("batch", report.raw_bytes()))?;
    output
        .warnings
        .extend(settings.policy.problems.into_iter().filter(|it| !env.config.warnings.contains(it)));
    output.warnings.extend(args.doubt_about_query());
    Ok(output)
}

impl BatchArgs {
    /// In `pctx batch pytest -q a_test.py` the flag is ours, and the whole suite has run.
    fn doubt_about_query(&self) -> Option<String> {
        let ([program], [query]) = (&self.words[..], &self.query[..]) else { return None };
        (!program.contains(char::is_whitespace) && Path::new(query).exists()).then(|| {
            let hint = quoted_form(&[program.clone(), "-q".to_owned(), query.clone()]);
            format!("`{program}` ran with no arguments, and -q searched its output; to pass it on, {hint}")
        })
    }

    fn steps(&self, variables: Variables) -> Result<Vec<Step>> {
        if let Some(plan) = &self.plan {
            return batch::read_plan(plan, variables);
        }
        if self.words.len() > 1 {
            return Err(Error::user(NOT_ONE_WORD).hint(quoted_form(&self.words)));
        }
        let language = self.lang.as_deref();
        let step = |command: &String| match language {
            Some(_) => Script::Snippet(command.clone()).step(language),
            None => Ok(Step::shell(command, variables)),
        };
        let mut steps: Vec<Step> = self.words.iter().chain(&self.cmd).map(step).collect::<Result<_>>()?;
        steps.extend((!self.program.is_empty()).then(|| Step::program(&self.program)));
        let is_piped_snippet = steps.is_empty() && language.is_some() && !std::io::stdin().is_terminal();
        if let Some(file) = self.file.as_deref().or(is_piped_snippet.then_some(Path::new("-"))) {
            steps.push(Script::at(file)?.step(language)?);
        }
        if steps.is_empty() {
            return Err(Error::user("there is nothing to run")
                .hint("give a command in quotes: pctx batch 'make test'"));
        }
        Ok(steps)
    }
}

/// The error for flags that were taken for ours because their command had no quotes, as in `pctx batch pytest -q`.
pub fn unquoted_command(arguments: &[String]) -> Option<String> {
    let start = arguments.iter().position(|word| word == "batch")? + 1;
    let words = &arguments[start..];
    let is_bare =
        words.first().is_some_and(|first| !first.starts_with('-') && !first.contains(char::is_whitespace));
    (is_bare && words.len() > 1).then(|| format!("{NOT_ONE_WORD}\n{}\n", quoted_form(words)))
}

fn quoted_form(words: &[String]) -> String {
    format!("quote it: pctx batch {}; give further commands with -c", shell::quote(&words.join(" ")))
}
