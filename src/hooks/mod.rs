//! `cctx hook`: a guest on the client's hot path.
//!
//! It always exits 0, on its own deadline, and faults go to our log. It never grants a permission,
//! rewrites a command or starts a daemon.

mod guard;
mod large_output;
mod lean;
mod payload;
mod plugin;
mod reply;
mod subagent;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use self::lean::ToolCall;
use self::payload::Payload;
use crate::clients::{Client, ContextForm, HANDOFF_VARIABLE, Moment, Restore};
use crate::env::{self, Env};
use crate::error::{Context, Error, Result};
use crate::journal::capture::{Conversation, Event};
use crate::journal::{Journal, Session};
use crate::platform;
use crate::text::units;
use crate::variables::Variables;

/// A client writes the payload as it starts us.
const INPUT_DEADLINE: Duration = Duration::from_secs(2);
/// Enough to read a transcript of several hundred megabytes for the first time.
const WORK_DEADLINE: Duration = Duration::from_secs(8);
/// For each of a hook's few writes, which together must end before the deadline.
const LOCK_TIMEOUT: Duration = Duration::from_millis(1500);
const MAX_PAYLOAD_BYTES: u64 = 128 << 20;
/// Hooks that two settings files attach to one event fire within this many milliseconds.
const DOUBLE_FIRING: i64 = 10_000;

/// The event under which the plugin's module for Claude Code asks for the digest of a failed command.
const MODULE_EVENT: &str = "tool.call";

/// What the command line said.
#[derive(Clone)]
pub struct Invocation {
    pub client: String,
    pub event: Option<String>,
    pub root: Option<PathBuf>,
    pub is_lean: bool,
    pub is_plugin: bool,
}

pub fn run(invocation: &Invocation) {
    let (owned, label) = (invocation.clone(), &invocation.client);
    let root = invocation.root.clone();
    std::panic::set_hook(Box::new(move |panic| {
        env::fault_log(root.as_deref()).note(&format!("internal error: {panic}"))
    }));
    platform::on_out_of_memory_exit(0);
    let reply = within(INPUT_DEADLINE, "no whole payload came on standard input", read_payload)
        .and_then(|json| within(WORK_DEADLINE, "the work was cut short", move || answer(&owned, &json)));
    match reply {
        Ok(Some(reply)) => drop(writeln!(io::stdout(), "{reply}")),
        Ok(None) => {}
        Err(error) => env::fault_log(invocation.root.as_deref()).note(&format!("{label}: {error}")),
    }
}

/// Abandons `work` at the deadline. Every store survives that, as it would a kill.
fn within<T: Send + 'static>(
    deadline: Duration,
    if_late: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(work())).context(|| "cannot start a thread")?;
    receiver.recv_timeout(deadline).map_err(|cause| Error::system(format!("{if_late}: {cause}")))?
}

/// Stops at the end of the JSON value, since a client may leave the pipe open.
fn read_payload() -> Result<Value> {
    let mut input = io::BufReader::new(io::Read::take(io::stdin(), MAX_PAYLOAD_BYTES));
    // PowerShell starts a pipe with a byte-order mark.
    if io::BufRead::fill_buf(&mut input).is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        io::BufRead::consume(&mut input, '\u{feff}'.len_utf8());
    }
    let first = serde_json::Deserializer::from_reader(&mut input)
        .into_iter::<Box<serde_json::value::RawValue>>()
        .next();
    if input.get_ref().limit() == 0 && !matches!(first, Some(Ok(_))) {
        let limit = units::bytes(MAX_PAYLOAD_BYTES);
        return Err(Error::user(format!("the payload is larger than the limit of {limit}")));
    }
    let raw =
        first.ok_or_else(|| Error::user("the payload is empty"))?.context(|| "the payload is not JSON")?;
    payload::parse(raw.get())
}

fn answer(invocation: &Invocation, json: &Value) -> Result<Option<Value>> {
    let via = Client::named(&invocation.client).ok_or_else(|| Error::user("there is no such client"))?;
    let Some(payload) = Payload::decode(via, invocation.event.as_deref(), json) else { return Ok(None) };
    if payload.moment == Moment::BeforeTool {
        return Ok(
            guard::refusal(&payload, invocation.root.as_deref()).map(|why| reply::refusal(&payload, &why))
        );
    }
    // A handed-off question is no conversation of the user's, and its baseline must not meet cctx.
    if Variables::Process.text(HANDOFF_VARIABLE).is_some() {
        return Ok(None);
    }
    let call = invocation.is_lean.then(|| ToolCall::of(&payload, via)).flatten();
    let is_only_for_folding = call.as_ref().is_some_and(ToolCall::is_only_for_folding);
    if is_only_for_folding && call.as_ref().is_some_and(|call| !call.may_act(&env::state())) {
        return Ok(None);
    }
    let root = invocation.root.clone().or_else(|| project_of(payload.cwd()?));
    let env = Env { session: Some(payload.session()), ..Env::discover(root.as_deref())? };
    if invocation.event.as_deref() == Some(MODULE_EVENT) {
        return Ok(large_output::of_failure(&env, &payload)?.map(|digest| json!({ "digest": digest })));
    }
    if invocation.is_plugin && plugin::gives_way(&env, via, &payload, json) {
        return Ok(None);
    }
    if matches!(payload.moment, Moment::Start) {
        env.config.warnings.iter().for_each(|warning| env.fault_log().note(warning));
    }
    // Each part goes on without the others: a full disk must not cost the block.
    let folding = call.as_ref().and_then(|call| or_logged(&env, call.respond(&env))).unwrap_or_default();
    if payload.moment == Moment::Compaction {
        or_logged(&env, crate::lean::after_compaction(&env, &payload.conversation()));
    }
    let digest = match folding.folded.is_some() || folding.is_second_read {
        true => None,
        false => or_logged(&env, large_output::digest(&env, &payload, invocation.is_lean)).flatten(),
    };
    let open = if payload.moment == Moment::Tool { Journal::open } else { Journal::open_verified };
    let journal = (!is_only_for_folding).then(|| or_logged(&env, open(&env, LOCK_TIMEOUT))).flatten();
    let mut lacks_instructions = invocation.is_plugin && payload.starts_bare();
    let block = journal.and_then(|journal| {
        journal.warnings.iter().for_each(|warning| env.fault_log().note(warning));
        remember(&env, &journal, &payload, digest.as_deref());
        // The other clients have had the instructions with the start that follows a compaction.
        let learns_late = invocation.is_plugin && payload.client.profile().restore != Restore::OnStart;
        let was_compacted = learns_late && journal.owes_block(&payload.session()).unwrap_or(false);
        let block = or_logged(&env, block(&env, &journal, &payload, via)).flatten();
        lacks_instructions |= was_compacted && block.is_some() && !payload.is_subagent();
        block
    });
    let instructions = lacks_instructions.then(|| plugin::instructions(&env, &payload)).flatten();
    let notices = folding.warnings.iter().cloned().chain(guard::unreadable_rules(&env, &payload));
    let context = notices.chain(instructions).chain(block).reduce(|first, next| format!("{first}\n{next}"));
    Ok(match call.and_then(|call| call.read_response(&folding)) {
        Some(response) => Some(reply::with_read(&payload, context, response)),
        None => reply::build(&payload, context, folding.folded.or(digest)),
    })
}

fn or_logged<T>(env: &Env, result: Result<T>) -> Option<T> {
    result.inspect_err(|error| env.fault_log().note(&error.to_string())).ok()
}

/// Outside Git nothing marks the root of a folder that the agent has entered, but the client may say.
fn project_of(cwd: &Path) -> Option<PathBuf> {
    let root = env::enclosing_root(cwd).ok()?;
    let stated = Client::stated_root(Variables::Process);
    Some(stated.filter(|stated| root.starts_with(stated) && !root.join(".git").exists()).unwrap_or(root))
}

fn remember(env: &Env, journal: &Journal<'_>, payload: &Payload<'_>, digest: Option<&str>) {
    let profile = payload.client.profile();
    let conversation = Conversation {
        session: payload.session(),
        client: profile.name,
        cwd: payload.cwd().unwrap_or(&env.root).to_owned(),
    };
    let transcript = payload.transcript(env);
    // Only a client that announces no compaction needs its transcript watched on every call.
    let is_watched = profile.restore == Restore::OnNextHook;
    if let Some(transcript) = transcript.as_ref().filter(|_| is_watched || payload.moment != Moment::Tool) {
        or_logged(env, journal.catch_up(&conversation.session, transcript));
    }
    let mut events = payload.events(digest);
    // A compaction that is announced may fail or still be running, so a transcript knows better.
    if payload.moment == Moment::Compaction && !(is_watched && transcript.is_some()) {
        events.push(Event::Compaction);
    }
    or_logged(env, journal.capture(&conversation, &payload.event, events));
    if matches!(payload.moment, Moment::Start | Moment::Prompt) {
        or_logged(env, journal.prune());
    }
}

/// The resume block, if this hook is the one to deliver it.
fn block(
    env: &Env,
    journal: &Journal<'_>,
    payload: &Payload<'_>,
    hooked_by: Client,
) -> Result<Option<String>> {
    let (profile, session, via) = (payload.client.profile(), payload.session(), hooked_by.name());
    let now = journal.now();
    let is_first = |state: &Session| state.delivered_via == via || now - state.delivered_at > DOUBLE_FIRING;
    let is_owed = |state: &Session| state.compacted_at > state.delivered_at;
    let (is_due, has_history) = match (payload.moment, profile.restore) {
        _ if profile.context == ContextForm::None => (false, false),
        (Moment::SubagentStart, _) => return subagent::briefing(env, journal, payload, hooked_by),
        (Moment::SystemPrompt, _) if payload.is_subagent() => {
            return Ok(journal.resume_for_subagent(&session)?.block());
        }
        _ if payload.is_subagent() => (false, false),
        // Twice is better than never when the journal cannot be written.
        (Moment::Start, _) => (
            or_logged(env, journal.claim_delivery(&session, via, is_first)).unwrap_or(true),
            !payload.starts_anew(),
        ),
        (Moment::Prompt | Moment::Tool, Restore::OnNextHook) | (Moment::Tool, Restore::OnNextTool) => {
            (payload.reads_reply && journal.claim_delivery(&session, via, is_owed)?, true)
        }
        (Moment::SystemPrompt, _) => (true, journal.was_compacted(&session)?),
        _ => (false, false),
    };
    if !is_due {
        return Ok(None);
    }
    Ok(journal.resume(has_history.then_some(&session), None)?.block())
}
