//! The way of a question: evidence, the cache, the client, the check, and the records.

use std::sync::OnceLock;
use std::time::Duration;

use super::cache::{self, Entry, Evidence};
use super::citations::{Checked, Files};
use super::commit::clean_commit;
use super::program::Program;
use super::prompt::{Wanted, prompt};
use super::runner::Runner;
use crate::clients::{Client, HANDOFF_VARIABLE, Scope, SmallModel, settings};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::index::coverage::Coverage;
use crate::platform::Stamp;
use crate::state;
use crate::text::{decode, units};
use crate::usage::handoffs::{self, Record, Side, Spent};

const MAX_QUESTION_BYTES: usize = 16_000;
const MAX_SETTINGS_BYTES: u64 = 16 << 20;

/// What the command line chose.
pub struct Choices {
    pub client: Option<Client>,
    pub model: Option<String>,
    pub uses_cache: bool,
    pub timeout: Duration,
}

/// What the transport provides.
pub struct Surroundings<'a> {
    pub env: &'a Env,
    /// The evidence pack for a question.
    pub evidence: &'a (dyn Fn(&str) -> Result<String> + Sync),
    /// The program and the arguments of cctx's MCP server.
    pub server: (&'a str, &'a [String]),
    /// Shows the user a line at once.
    pub tell: &'a (dyn Fn(&str) + Sync),
}

/// One call of `run` or `ask`.
pub struct Session<'a> {
    pub env: &'a Env,
    pub program: Program,
    pub version: String,
    pub files: Files<'a>,
    pub questions: Vec<Question>,
    wanted: Wanted,
    model: Option<String>,
    timeout: Duration,
    /// The commit of a clean tree, if the cache is used.
    commit: Option<String>,
    /// Why there is none, unless the user turned the cache off.
    why_uncached: Option<&'static str>,
    /// A hash of all that decides which model answers.
    model_hash: String,
    /// A hash of all that decides the evidence, beside the commit and the question.
    evidence_hash: String,
    evidence: &'a (dyn Fn(&str) -> Result<String> + Sync),
    server: (&'a str, &'a [String]),
    tell: &'a (dyn Fn(&str) + Sync),
    is_announced: OnceLock<()>,
}

pub struct Question {
    /// Scrubbed.
    pub text: String,
    evidence: OnceLock<Result<String>>,
}

pub struct Outcome {
    pub checked: Checked,
    /// For a cached answer, what its first run spent.
    pub spent: Spent,
    pub seconds: f64,
    pub is_cached: bool,
}

impl<'a> Session<'a> {
    pub fn open(
        around: &Surroundings<'a>,
        choices: &Choices,
        wanted: Wanted,
        questions: &[String],
    ) -> Result<Self> {
        let env = around.env;
        refuse_bad_calls(env, questions)?;
        let program = Program::find(choices.client, env)?;
        let (version, commit, files) = std::thread::scope(|scope| {
            let version = scope.spawn(|| program.version(env, choices.timeout));
            let commit = scope.spawn(|| choices.uses_cache.then(|| clean_commit(&env.root)));
            let files = Files::new(env);
            (joined(version), joined(commit), files)
        });
        let question = |text: &String| Question {
            text: env.scrubber.text(text.trim()).into_owned(),
            evidence: OnceLock::new(),
        };
        let small = || if wanted == Wanted::Places { small_model(env, &program) } else { None };
        let model = choices.model.clone().or_else(small);
        Ok(Self {
            env,
            version: version?,
            questions: questions.iter().map(question).collect(),
            files: files?,
            evidence_hash: evidence_hash(env),
            evidence: around.evidence,
            model_hash: model_hash(env, &program, model.as_deref()),
            program,
            wanted,
            model,
            timeout: choices.timeout,
            why_uncached: commit.clone().and_then(Result::err),
            commit: commit.and_then(Result::ok),
            server: around.server,
            tell: around.tell,
            is_announced: OnceLock::new(),
        })
    }

    pub fn runner(&self) -> Result<Runner<'_>> {
        Runner::new(self.env, &self.program, self.model.as_deref(), self.timeout)
    }

    /// The scrubbed evidence pack. It is made on first use, since it takes longer than all of a cached answer.
    pub fn evidence<'q>(&self, question: &'q Question) -> Result<&'q str> {
        let make = || Ok(self.env.scrubber.text(&(self.evidence)(&question.text)?).into_owned());
        question.evidence.get_or_init(make).as_deref().map_err(Error::clone)
    }

    /// The stored answer, if the lines that it cites and those of its evidence are the same.
    pub fn cached(&self, question: &Question) -> Option<Outcome> {
        let entry = cache::get(self.env, &self.key(question)?)?;
        let checked = self.files.check(self.env.scrubber.text(&entry.answer).into_owned());
        let is_unchanged = |seen: Evidence| self.files.check(seen.places).code_hash() == seen.code_hash;
        let is_same = checked.is_verified()
            && checked.code_hash() == entry.code_hash
            && entry.evidence.is_none_or(is_unchanged);
        is_same.then_some(Outcome { checked, spent: entry.spent, seconds: 0.0, is_cached: true })
    }

    /// Has the client answer with the evidence and cctx's tools, and keeps the answer if it may be reused.
    pub fn answer(&self, runner: &Runner<'_>, question: &Question) -> Result<Outcome> {
        let evidence = self.evidence(question)?;
        let seen = self.files.check(evidence.to_owned()).places();
        let seen = Evidence { code_hash: self.files.check(seen.clone()).code_hash(), places: seen };
        let prompt = prompt(self.wanted, &question.text, Some(evidence));
        let outcome = self.hand_off(runner, &prompt, Some(self.server))?;
        if let Some((key, commit)) = self.key(question).zip(self.commit.as_ref())
            && outcome.checked.is_verified()
            // The files may have changed while the client read them.
            && clean_commit(&self.env.root).as_ref() == Ok(commit)
        {
            let entry = Entry {
                at: self.env.clock.milliseconds(),
                root: self.env.root.display().to_string(),
                commit: commit.clone(),
                command: self.wanted.command().to_owned(),
                client: self.program.client.name().to_owned(),
                version: self.version.clone(),
                question: question.text.clone(),
                answer: outcome.checked.text.clone(),
                code_hash: outcome.checked.code_hash(),
                spent: outcome.spent.clone(),
                evidence: Some(seen),
            };
            if let Err(error) = cache::put(self.env, &key, &self.env.scrubber.redact_record(entry)) {
                (self.tell)(&format!("warning: the answer is not cached: {}", error.message));
            }
        }
        Ok(outcome)
    }

    /// Has the client answer with neither.
    pub fn baseline(&self, runner: &Runner<'_>, question: &Question) -> Result<Outcome> {
        self.hand_off(runner, &prompt(self.wanted, &question.text, None), None)
    }

    /// Tells `cctx usage` what was spent.
    pub fn record(&self, question: &Question, with: &Outcome, without: Option<&Outcome>) {
        let side = |outcome: &Outcome| Side {
            spent: outcome.spent.clone(),
            seconds: outcome.seconds,
            citations: outcome.checked.citations.len(),
            verified: outcome.checked.verified(),
        };
        let record = Record {
            at: self.env.clock.milliseconds(),
            root: self.env.root.display().to_string(),
            command: self.wanted.command().to_owned(),
            client: self.program.client.name().to_owned(),
            question_hash: state::key(&question.text),
            with: side(with),
            without: without.map(side),
        };
        handoffs::append(&self.env.state, self.env.clock.now(), &record);
    }

    fn hand_off(
        &self,
        runner: &Runner<'_>,
        prompt: &str,
        server: Option<(&str, &[String])>,
    ) -> Result<Outcome> {
        self.is_announced.get_or_init(|| self.announce());
        let said = runner.run(prompt, server)?;
        Ok(Outcome {
            checked: self.files.check(said.text),
            spent: said.spent,
            seconds: said.seconds,
            is_cached: false,
        })
    }

    fn announce(&self) {
        let (title, client) = (self.program.title(), self.program.client);
        let model = self.model.as_deref().unwrap_or("its default model");
        (self.tell)(&format!("asking {title} ({model}), read-only; this spends your credit"));
        if let Some(reason) = self.why_uncached {
            (self.tell)(&format!("the cache is not used: {reason}"));
        }
        let files = client.paths_in_both_scopes(client.profile().mcp_files, self.env);
        if let Some(pointer) = self.program.form.installed_server
            && files.iter().all(|file| settings::read(file).pointer(pointer).is_none())
        {
            (self.tell)(&format!("{title} has cctx's tools only after `cctx install --target {client}`"));
        }
    }

    fn key(&self, question: &Question) -> Option<String> {
        let (root, commit) = (self.env.root.to_string_lossy(), self.commit.as_ref()?);
        let client = self.program.client.name();
        // Where the commit does not decide the evidence, only the evidence itself tells that it is the same.
        let evidence = if self.files.coverage.is_widened() { self.evidence(question).ok()? } else { "" };
        let prompt = prompt(self.wanted, &question.text, Some(evidence));
        Some(cache::key([
            &*root,
            commit,
            client,
            &self.version,
            &self.model_hash,
            &self.evidence_hash,
            &prompt,
        ]))
    }
}

/// What a thread returned. Its panic goes on in this one.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn refuse_bad_calls(env: &Env, questions: &[String]) -> Result<()> {
    if env.variables.text(HANDOFF_VARIABLE).is_some() {
        return Err(Error::user("a question that was handed off cannot be handed off again")
            .hint("use `cctx pack` or `cctx search`"));
    }
    if questions.iter().any(|question| question.trim().is_empty()) {
        return Err(Error::user("the question is empty")
            .hint("ask it in quotes, such as 'where is a session saved?'"));
    }
    if questions.iter().any(|question| question.len() > MAX_QUESTION_BYTES) {
        let most = units::bytes(MAX_QUESTION_BYTES as u64);
        return Err(Error::user(format!("the question is longer than {most}"))
            .hint("name files instead of pasting them"));
    }
    Ok(())
}

fn small_model(env: &Env, program: &Program) -> Option<String> {
    match program.form.small_model {
        SmallModel::Named(name) => Some(name.to_owned()),
        SmallModel::Setting(pointer) => {
            program.client.setting(pointer, Scope::Project, env)?.1.as_str().map(str::to_owned)
        }
        SmallModel::Unknown => None,
    }
}

/// This build of cctx, and the settings, policies and ignore rules that no commit holds.
fn evidence_hash(env: &Env) -> String {
    let build = std::env::current_exe().ok().and_then(|program| Stamp::at(&program)).unwrap_or_default();
    let files = Coverage::outside_files(&env.root, &env.state);
    let contents = files.iter().map(|file| decode::read_file(file, MAX_SETTINGS_BYTES).unwrap_or_default());
    cache::key([format!("{} {}", build.size, build.modified)].into_iter().chain(contents))
}

/// Only the client knows how its settings choose a model, so any change to them counts as a new one.
fn model_hash(env: &Env, program: &Program, named: Option<&str>) -> String {
    let Program { client, form, .. } = program;
    let in_home = form.model_files.iter().filter_map(|file| Some(env.home.as_ref()?.join(file)));
    let files = client.paths_in_both_scopes(client.profile().settings_files, env).into_iter().chain(in_home);
    let contents = files.map(|file| decode::read_file(&file, MAX_SETTINGS_BYTES).unwrap_or_default());
    let variables = form.model_variables.iter().map(|name| env.variables.text(name).unwrap_or_default());
    cache::key([named.unwrap_or_default().to_owned()].into_iter().chain(variables).chain(contents))
}
