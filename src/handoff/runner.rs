//! One read-only run of a client, and the reason in plain words when it fails. A failed run is never repeated.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::process::{self, Ending, Finished, MAX_OUTPUT_BYTES};
use super::program::Program;
use super::reply::Reply;
use crate::clients::{Client, HANDOFF_VARIABLE, Scope, Setup, settings};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::install;
use crate::platform::Interrupt;
use crate::text::budget::clip;
use crate::text::{terminal, units};
use crate::usage::handoffs::Spent;

const QUOTED_BYTES: usize = 400;
const QUOTED_LINES: usize = 4;
/// A model that was asked for a few lines and wrote more than this has not answered.
const MAX_ANSWER_BYTES: usize = 256 << 10;
const REFUSES_A_FLAG: &[&str] =
    &["unknown option", "unknown argument", "unexpected argument", "allowed choices", "invalid value '"];
const LACKS_A_LOGIN: &[&str] = &[
    "not logged in",
    "/login",
    "log in again",
    "auth method",
    "authenticat",
    "unauthorized",
    "invalid api key",
    "incorrect api key",
    "api key not valid",
    "api key is missing",
    "_api_key",
];
const LACKS_CREDIT: &[&str] = &["quota", "rate limit", "too many requests"];
const LACKS_TRUST: &[&str] = &["trusted directory", "workspace trust"];

pub struct Runner<'a> {
    env: &'a Env,
    program: &'a Program,
    model: Option<&'a str>,
    timeout: Duration,
    is_trusted: bool,
    settings: Vec<Value>,
    interrupt: Interrupt,
}

pub struct Said {
    /// Scrubbed.
    pub text: String,
    pub spent: Spent,
    pub seconds: f64,
}

impl<'a> Runner<'a> {
    pub fn new(
        env: &'a Env,
        program: &'a Program,
        model: Option<&'a str>,
        timeout: Duration,
    ) -> Result<Self> {
        let client = program.client;
        let files = client.paths_in_both_scopes(client.profile().settings_files, env);
        Ok(Self {
            env,
            program,
            model,
            timeout,
            is_trusted: install::trusts_project(env, client),
            settings: files.iter().map(|file| settings::read(file)).collect(),
            interrupt: Interrupt::listen().context(|| "cannot listen for signals")?,
        })
    }

    /// `server` is the program and the arguments of cctx's MCP server.
    pub fn run(&self, prompt: &str, server: Option<(&str, &[String])>) -> Result<Said> {
        let Self { env, program, .. } = self;
        if self.interrupt.signal().is_some() {
            return Err(Error::user("interrupted"));
        }
        let folder = tempfile::tempdir().context(|| "cannot make a temporary folder")?;
        let file = folder.path().join(program.form.file_name.unwrap_or_default());
        let launch = (program.form.launch)(&Setup {
            server,
            file: &file,
            is_trusted: self.is_trusted,
            settings: &self.settings,
            variable: &|name| env.variables.text(name),
        });
        if program.form.file_name.is_some() {
            std::fs::write(&file, launch.file).context(|| format!("cannot write {}", file.display()))?;
        }
        let mut command = Command::new(&program.path);
        command.args(launch.arguments).args(self.model.map(|model| format!("--model={model}")));
        // Some clients take their folder from PWD.
        command
            .current_dir(&env.root)
            .env("PWD", &env.root)
            .env(HANDOFF_VARIABLE, "1")
            .envs(launch.variables);
        command.envs(env.state.primary().map(|folder| ("CCTX_HOME", folder)));
        // It is no part of the caller's conversation, and Claude Code refuses to start inside itself.
        let of_callers = Client::all().flat_map(|client| client.profile().session_variables);
        for name in of_callers.chain(&["CCTX_SESSION", "CLAUDECODE"]) {
            command.env_remove(name);
        }
        let prompt =
            if program.form.expands_mentions { prompt.replace('@', "\\@") } else { prompt.to_owned() };
        let started = Instant::now();
        let finished = process::run(command, &prompt, self.timeout, Some(&self.interrupt))
            .context(|| format!("cannot start {}", program.path.display()))?;
        let (text, spent) = self.answer_in(&finished)?;
        // A model copies the escapes with the code that it quotes.
        let text = if program.form.expands_mentions { text.replace("\\@", "@") } else { text };
        Ok(Said {
            text: env.scrubber.text(text.trim()).into_owned(),
            spent,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    fn answer_in(&self, finished: &Finished) -> Result<(String, Spent)> {
        let (title, form) = (self.program.title(), self.program.form.reply);
        let reply = Reply::read(form, &finished.stdout, &self.expected_model());
        let complaint = reply.complaint.or_else(|| {
            reply.text.is_none().then(|| Reply::read(form, &finished.stderr, "").complaint).flatten()
        });
        let status = match finished.ending {
            Ending::Exited(status) => status,
            Ending::Interrupted => return Err(Error::user(format!("interrupted; {title} was stopped"))),
            Ending::Flooded => {
                let most = units::bytes(MAX_OUTPUT_BYTES);
                return Err(Error::user(format!("{title} printed more than {most} and was stopped"))
                    .hint("ask a narrower question"));
            }
            Ending::TimedOut => {
                let last = complaint.map(|said| format!("; it last said: {}", self.quote(&said)));
                let (time, last) = (units::duration(self.timeout), last.unwrap_or_default());
                return Err(Error::user(format!("{title} timed out after {time} and was stopped{last}"))
                    .hint("raise --timeout, or check that it is logged in and can reach its model"));
            }
        };
        match (reply.text.filter(|text| !text.trim().is_empty()), complaint) {
            (Some(text), None) if status.success() && text.len() > MAX_ANSWER_BYTES => {
                Err(Error::user(format!("{title} answered with {} of text", units::bytes(text.len() as u64)))
                    .hint("ask a narrower question"))
            }
            (Some(text), None) if status.success() => Ok((text, reply.spent)),
            (None, None) if status.success() => {
                let said = self.quote(&format!("{}\n{}", finished.stdout, finished.stderr));
                Err(Error::user(format!("{title} ended without an answer. It printed: {said}"))
                    .hint("ask again, or name another client with --harness"))
            }
            (_, Some(complaint)) => Err(self.explain(&complaint)),
            (_, None) if finished.stderr.trim().is_empty() => {
                Err(self.explain(&format!("{}\n{status}", finished.stdout)))
            }
            (_, None) => Err(self.explain(&finished.stderr)),
        }
    }

    fn explain(&self, complaint: &str) -> Error {
        let Program { client, form, .. } = self.program;
        let title = self.program.title();
        let last = complaint.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        let lacks_credit = LACKS_CREDIT.iter().any(|sign| last.to_lowercase().contains(sign));
        let line_with = |signs: &[&str]| {
            let has_sign = |line: &&str| signs.iter().any(|sign| line.to_lowercase().contains(sign));
            // A list of flags may follow the complaint, and warnings may precede it.
            let mut lines = complaint.lines().filter(|line| !line.trim_start().starts_with('-'));
            // The diagnosis is a guess, and the true cause is most often in the last line.
            lines.rfind(has_sign).map(|line| match line == last {
                true => self.quote(line),
                false => format!("{}; it last said: {}", self.quote(line), self.quote(last)),
            })
        };
        if let Some(said) = line_with(REFUSES_A_FLAG) {
            Error::user(format!("{title} refused a flag of the read-only run, and may be too old: {said}"))
                .hint(
                    "upgrade it, or cctx if the client is the newer; cctx does not run it with wider rights",
                )
        } else if let Some((said, trust)) = line_with(LACKS_TRUST).zip(client.profile().trust.first()) {
            Error::user(format!("{title} does not trust this folder: {said}")).hint(trust.step)
        } else if let Some(said) = line_with(LACKS_A_LOGIN).filter(|_| !lacks_credit) {
            Error::user(format!("{title} is not logged in: {said}"))
                .hint(format!("log in with `{}`", form.login))
        } else {
            let hint = match self.model {
                Some(model) => format!("if it lacks the model {model}, name another with --model"),
                None => format!("check that `{}` works in this folder", form.program),
            };
            Error::user(format!("{title} failed: {}", self.quote(complaint))).hint(hint)
        }
    }

    /// The last few lines of `said`, as one. They are scrubbed first, since half a secret is not recognised.
    fn quote(&self, said: &str) -> String {
        let lines: Vec<&str> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
        let line = terminal::one_line(&self.env.scrubber.text(&last));
        if line.is_empty() { "nothing".to_owned() } else { clip(&line, QUOTED_BYTES).into_owned() }
    }

    /// The model that the client will use, where that can be told. Otherwise empty.
    fn expected_model(&self) -> String {
        let configured = || {
            let scope = if self.is_trusted { Scope::Project } else { Scope::User };
            let (_, value) =
                self.program.client.setting(self.program.form.model_setting?, scope, self.env)?;
            value.as_str().map(str::to_owned)
        };
        self.model.map(str::to_owned).or_else(configured).unwrap_or_default()
    }
}
