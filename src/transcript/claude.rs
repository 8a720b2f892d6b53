//! Claude Code: one row per content block, each assistant row restating its request's usage.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;

use super::event::{Copies, Emitter, EventKind, Origin, Request, Role, Speed, Tokens};
use super::skipped::{Parsed, Unusable};
use super::tool::{Call, Outcome};
use super::value::{Content, Text};

/// Row types, by their start, that say nothing of the conversation.
const BOOKKEEPING: [&str; 14] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-latch",
    "call-started",
    "custom-title",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "queue-operation",
    "summary",
    "tools-used",
];
const SUMMARY_START: &str = "This session is being continued from a previous conversation";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    r#type: Text<'a>,
    subtype: Text<'a>,
    uuid: Text<'a>,
    timestamp: Text<'a>,
    session_id: Text<'a>,
    cwd: Text<'a>,
    git_branch: Text<'a>,
    is_sidechain: Text<'a>,
    agent_id: Text<'a>,
    attribution_agent: Text<'a>,
    is_meta: Text<'a>,
    is_compact_summary: Text<'a>,
    repeats_compact_summary: Text<'a>,
    request_id: Text<'a>,
    message: Option<Message<'a>>,
    attachment: Option<Attachment<'a>>,
    /// An attachment as the model saw it.
    rendered: Text<'a>,
    data: Option<Box<Progress<'a>>>,
    #[serde(rename = "totalCostUSD")]
    total_cost_usd: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Text<'a>,
    model: Text<'a>,
    stop_reason: Text<'a>,
    content: Option<Content<'a, Block<'a>>>,
    usage: Option<Box<Usage<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    input: Text<'a>,
    tool_use_id: Text<'a>,
    content: Text<'a>,
    is_error: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    r#type: Text<'a>,
    model: Text<'a>,
    input_tokens: Text<'a>,
    output_tokens: Text<'a>,
    cache_read_input_tokens: Text<'a>,
    cache_creation_input_tokens: Text<'a>,
    cache_creation: Option<Details<'a>>,
    output_tokens_details: Option<Details<'a>>,
    server_tool_use: Option<Details<'a>>,
    speed: Text<'a>,
    inference_geo: Text<'a>,
    iterations: Option<Vec<Usage<'a>>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    ephemeral_5m_input_tokens: Text<'a>,
    ephemeral_1h_input_tokens: Text<'a>,
    thinking_tokens: Text<'a>,
    web_search_requests: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    r#type: Text<'a>,
    prompt: Text<'a>,
    content: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Progress<'a> {
    agent_id: Text<'a>,
    message: Option<Row<'a>>,
}

pub fn parse(line: &str, out: &mut Emitter<'_>) -> Parsed {
    if is_idle_progress(line) {
        return Ok(());
    }
    let shorter = without_result_copy(line);
    let row = shorter.iter().map(String::as_str).chain([line]).find_map(|it| serde_json::from_str(it).ok());
    let Some(row): Option<Row<'_>> = row else { return judge_misshapen(line) };
    let (kind, record) = (row.r#type.get(), row.uuid.get());
    if matches!(&*kind, "user" | "assistant" | "system" | "attachment" | "progress") {
        locate(&row, out);
    }
    match &*kind {
        "user" => user(&row, out),
        "assistant" => assistant(&row, out),
        "attachment" => attachment(&row, out),
        "progress" => row.data.iter().for_each(|progress| relayed(progress, out)),
        "system" if row.subtype.get() == "compact_boundary" => out.emit(&record, EventKind::Compaction),
        "system" if row.subtype.get() == "microcompact_boundary" => out.emit(&record, EventKind::Rewind),
        "system" => {}
        "cost-state" => {
            row.total_cost_usd.number().into_iter().for_each(|usd| out.emit("", EventKind::ReportedUsd(usd)))
        }
        other => return bookkeeping(other),
    }
    Ok(())
}

/// Progress rows are a third of some transcripts, and only one that relays a request matters.
fn is_idle_progress(line: &str) -> bool {
    static PROGRESS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""type":"progress","data":{"#));
    static USAGE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""usage""#));
    let line = line.as_bytes();
    // Only a type that comes before any nested object is the row's own.
    let head = memchr::memchr_iter(b'{', line).nth(1).map_or(line, |nested| &line[..=nested]);
    line.ends_with(b"}") && PROGRESS.find(head).is_some() && USAGE.find(line).is_none()
}

/// A tool's result is recorded a second time for the client's screen, and that is a quarter of a transcript.
///
/// These keys cannot stand in a string, whose quotes are escaped. If they are at different depths, the shorter line
/// is no JSON. The client writes only more about the result between them.
fn without_result_copy(line: &str) -> Option<String> {
    /// Only a few short fields follow the copy.
    const TAIL_BYTES: usize = 1000;
    static COPY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#","toolUseResult":"#));
    static NEXT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#","sourceToolAssistantUUID":"#));
    let tail = line.len().checked_sub(TAIL_BYTES)?;
    let end = tail + NEXT.find(&line.as_bytes()[tail..])?;
    let start = COPY.find(&line.as_bytes()[..end])?;
    Some([&line[..start], &line[end..]].concat())
}

/// Other rows use the same keys for values of other shapes, which is no damage.
fn judge_misshapen(line: &str) -> Parsed {
    #[derive(Deserialize)]
    struct Typed {
        r#type: String,
    }
    match serde_json::from_str::<Typed>(line)?.r#type.as_str() {
        "user" | "assistant" => Err(Unusable::Damaged),
        "system" | "attachment" | "progress" => Ok(()),
        other => bookkeeping(other),
    }
}

fn bookkeeping(kind: &str) -> Parsed {
    if BOOKKEEPING.iter().any(|known| kind.starts_with(known)) { Ok(()) } else { Err(Unusable::Unknown) }
}

fn locate(row: &Row<'_>, out: &mut Emitter<'_>) {
    out.set_time(row.timestamp);
    row.session_id.update(&mut out.origin.session);
    row.cwd.update(&mut out.origin.cwd);
    row.git_branch.update(&mut out.origin.branch);
    row.attribution_agent.update(&mut out.origin.agent_type);
    if row.is_sidechain.is_true() {
        row.agent_id.update(out.origin.agent.get_or_insert_default());
    } else if row.r#type.get() != "progress" {
        out.origin.agent = None;
    }
}

fn user(row: &Row<'_>, out: &mut Emitter<'_>) {
    let blocks = match row.message.as_ref().and_then(|message| message.content.as_ref()) {
        Some(Content::Text(text)) => return user_text(row, text, out),
        Some(Content::Blocks(blocks)) => blocks,
        None => return,
    };
    for block in blocks {
        match &*block.r#type.get() {
            "text" => user_text(row, &block.text.get(), out),
            "tool_result" => {
                let call_id = block.tool_use_id.get();
                out.emit(
                    "",
                    EventKind::Result(Outcome::new(&call_id, block.content, block.is_error.is_true())),
                );
            }
            _ => {}
        }
    }
}

fn user_text(row: &Row<'_>, text: &str, out: &mut Emitter<'_>) {
    let (record, start) = (row.uuid.get(), text.trim_start());
    let is_marked = row.is_meta.is_true() || row.repeats_compact_summary.is_true();
    if row.is_compact_summary.is_true() || start.starts_with(SUMMARY_START) {
        out.emit(&record, EventKind::Summary(Text::plain(text)));
    } else if is_marked {
        out.emit(&record, EventKind::Injected(Text::plain(text)));
    } else if start.starts_with("<command-")
        && let Some(name) = between(text, "<command-name>", "</command-name>")
    {
        let arguments = between(text, "<command-args>", "</command-args>").unwrap_or_default();
        out.emit(&record, EventKind::Command { name, arguments });
    } else {
        out.emit_user_text(&record, text);
    }
}

fn between<'t>(text: &'t str, open: &str, close: &str) -> Option<&'t str> {
    Some(text.split_once(open)?.1.split_once(close)?.0.trim())
}

fn attachment(row: &Row<'_>, out: &mut Emitter<'_>) {
    let Some(attachment) = &row.attachment else { return };
    // What the user types while the agent works arrives as an attachment.
    if attachment.r#type.get() == "queued_command" {
        out.emit_user_text(&row.uuid.get(), &attachment.prompt.get());
    } else if let Some(text) = [row.rendered, attachment.content].into_iter().find(|text| text.size() > 0) {
        out.emit(&row.uuid.get(), EventKind::Injected(text));
    }
}

fn assistant(row: &Row<'_>, out: &mut Emitter<'_>) {
    // The client writes its own error messages under this model name.
    let Some(message) = row.message.as_ref().filter(|message| message.model.get() != "<synthetic>") else {
        return;
    };
    let record = row.uuid.get();
    let is_compaction = out.origin.agent.as_ref().is_some_and(|agent| agent.starts_with("acompact"));
    requests(row, message, if is_compaction { Role::Aside } else { Role::Turn }, out);
    let blocks = match &message.content {
        Some(Content::Text(text)) => return out.emit(&record, EventKind::Reply(Text::plain(text))),
        Some(Content::Blocks(blocks)) => blocks,
        None => return,
    };
    for block in blocks {
        match &*block.r#type.get() {
            "text" => out.emit(&record, EventKind::Reply(block.text)),
            "tool_use" => {
                out.emit(&record, EventKind::Call(Call::new(&block.id.get(), &block.name.get(), block.input)))
            }
            _ => {}
        }
    }
}

fn relayed(progress: &Progress<'_>, out: &mut Emitter<'_>) {
    let Some(row) = &progress.message else { return };
    let Some(message) = row.message.as_ref().filter(|message| message.usage.is_some()) else { return };
    let mut origin = Origin { agent: Some(progress.agent_id.get().into_owned()), ..out.origin.clone() };
    let out = &mut out.speaking_for(&mut origin);
    out.set_time(row.timestamp);
    requests(row, message, Role::Relayed, out);
}

fn requests(row: &Row<'_>, message: &Message<'_>, role: Role, out: &mut Emitter<'_>) {
    let Some(usage) = &message.usage else { return };
    let (message_id, request_id) = (message.id.or(row.uuid).or(row.timestamp).get(), row.request_id.get());
    let copies = if request_id.is_empty() { Copies::ByIdAndTime } else { Copies::ByMessage(&*message_id) };
    let (id, model) = ([&*message_id, &*request_id].join(" "), message.model.get());
    let iterations = usage.iterations.as_deref().unwrap_or_default();
    let samples: Vec<_> = iterations.iter().filter(|entry| entry.r#type.get() == "message").collect();
    let role = match samples[..] {
        [_, .., last] if role == Role::Turn => Role::Iterated { context: last.tokens().prompt() },
        _ => role,
    };
    let request = Request {
        copies,
        role,
        speed: Speed::named(&usage.speed.get()),
        regional: usage.inference_geo.get() == "us",
        web_searches: usage.server_tool_use.unwrap_or_default().web_search_requests.count(),
        finished: message.stop_reason.is_present(),
        ..Request::new(&id, &model, usage.tokens())
    };
    let regional = request.regional;
    out.emit(&row.uuid.get(), EventKind::Request(request));
    // An advisor's tokens are not in the sums above, and it has a model of its own.
    for (index, advice) in
        iterations.iter().filter(|entry| entry.r#type.get() == "advisor_message").enumerate()
    {
        let (id, model) = (format!("{message_id} advisor {index}"), advice.model.or(message.model).get());
        let request = Request { role: Role::Aside, regional, ..Request::new(&id, &model, advice.tokens()) };
        out.emit(&row.uuid.get(), EventKind::Request(request));
    }
}

impl Usage<'_> {
    fn tokens(&self) -> Tokens {
        let split = self.cache_creation.unwrap_or_default();
        let cache_write_1h = split.ephemeral_1h_input_tokens.count();
        let unsplit = self.cache_creation_input_tokens.count().saturating_sub(cache_write_1h);
        Tokens {
            input: self.input_tokens.count(),
            cache_read: self.cache_read_input_tokens.count(),
            cache_write_5m: unsplit.max(split.ephemeral_5m_input_tokens.count()),
            cache_write_1h,
            output: self.output_tokens.count(),
            reasoning: self.output_tokens_details.unwrap_or_default().thinking_tokens.count(),
        }
    }
}
