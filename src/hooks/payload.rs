//! Nine clients' payloads, read as one. They differ mostly in spelling, so each field is a list of names.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::clients::Client;
use crate::error::{Context, Result};
use crate::journal::capture::{self, Event, ShellOutput};
use crate::transcript::{self, Action, Call, Text, Transcript};

/// JSON pointers, of which the first that is present counts.
type Field = &'static [&'static str];

const EVENT: Field = &["/hook_event_name", "/hookEventName", "/agent_action_name", "/type"];
const SESSION: Field = &[
    "/conversation_id",
    "/session_id",
    "/sessionId",
    "/trajectory_id",
    "/input/sessionID",
    "/properties/sessionID",
];
const FOLDER: Field = &["/workspace_roots/0", "/cwd", "/workspaceRoot", "/tool_info/cwd"];
const TRANSCRIPT: Field = &["/transcript_path", "/transcriptPath"];
const PROMPT: Field = &["/prompt", "/tool_info/user_prompt"];
const REPLY: Field = &["/last_assistant_message", "/prompt_response"];
const TOOL: Field = &["/tool_name", "/toolName", "/input/tool"];
const TOOL_INPUT: Field = &["/tool_input", "/toolArgs", "/toolInput", "/input/args"];
const TOOL_RESULT: Field = &["/tool_response", "/toolResult", "/tool_result", "/tool_output", "/output"];
const ERROR: Field = &["/error", "/error_message"];
/// Within a tool's result.
const RESULT_TEXT: Field =
    &["/stdout", "/llmContent", "/textResultForLlm", "/text_result_for_llm", "/output"];
const EXIT_CODE: Field = &["/exitCode", "/exit_code", "/metadata/exit"];
const MAX_SESSION_BYTES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Start {
        is_new: bool,
    },
    Prompt,
    /// A tool call has ended.
    Tool,
    Compaction,
    TurnEnd,
    /// Our plugin asks what to add to the system prompt.
    SystemPrompt,
}

pub struct Payload<'j> {
    /// Who sent it, which need not be the client whose settings held the hook.
    pub client: Client,
    /// The client's own name for the event.
    pub event: String,
    pub moment: Moment,
    json: &'j Value,
}

/// A JavaScript client cuts text between the halves of a surrogate pair, which strict JSON refuses.
pub fn parse(text: &str) -> Result<Value> {
    let half_pair = || regex::Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").ok();
    let mended = || serde_json::from_str(&half_pair()?.replace_all(text, "$1")).ok();
    serde_json::from_str(text).or_else(|error| mended().ok_or(error)).context(|| "the payload is not JSON")
}

impl<'j> Payload<'j> {
    /// Nothing for an event that is of no use to us.
    pub fn decode(named: Client, event: Option<&str>, json: &'j Value) -> Option<Self> {
        let event = text(json, EVENT).or(event).or_else(|| unnamed_event(json))?;
        let spelling: String =
            event.trim_start_matches("event.").chars().filter(char::is_ascii_alphabetic).collect();
        let moment = match spelling.to_ascii_lowercase().as_str() {
            "sessionstart" => Moment::Start {
                is_new: !matches!(json["source"].as_str(), Some("compact" | "resume" | "fork")),
            },
            "userpromptsubmit"
            | "userpromptsubmitted"
            | "beforeagent"
            | "beforesubmitprompt"
            | "preuserprompt"
            | "chatmessage" => Moment::Prompt,
            "posttooluse"
            | "posttoolusefailure"
            | "aftertool"
            | "toolexecuteafter"
            | "afterfileedit"
            | "aftershellexecution"
            | "postwritecode"
            | "postruncommand" => Moment::Tool,
            "precompact" | "experimentalsessioncompacting" | "sessioncompacted" => Moment::Compaction,
            "stop" | "agentstop" | "afteragent" | "sessionend" => Moment::TurnEnd,
            "experimentalchatsystemtransform" => Moment::SystemPrompt,
            _ => return None,
        };
        Some(Self { client: sender(named, json), event: event.to_owned(), moment, json })
    }

    pub fn session(&self) -> String {
        let name = text(self.json, SESSION).unwrap_or(self.client.profile().name);
        name[..name.floor_char_boundary(MAX_SESSION_BYTES)].to_owned()
    }

    pub fn cwd(&self) -> Option<&'j Path> {
        text(self.json, FOLDER).map(Path::new)
    }

    pub fn is_subagent(&self) -> bool {
        text(self.json, &["/agent_id"]).is_some()
    }

    /// Whether the client reads what this event prints.
    pub fn can_answer(&self) -> bool {
        self.client != Client::Cursor || self.event == "postToolUse"
    }

    /// The conversation's transcript, if it is there and in a format that we read.
    pub fn transcript(&self, home: Option<&Path>) -> Option<Transcript> {
        let client = match self.client {
            Client::Claude => transcript::Client::Claude,
            Client::Codex => transcript::Client::Codex,
            Client::Gemini => transcript::Client::Gemini,
            Client::Copilot => transcript::Client::Copilot,
            _ => return None,
        };
        // Most of Copilot's payloads leave the path out.
        let usual = || {
            Some(
                Client::Copilot.folder(home?).join("session-state").join(self.session()).join("events.jsonl"),
            )
        };
        let path = text(self.json, TRANSCRIPT)
            .map(PathBuf::from)
            .or_else(|| usual().filter(|_| self.client == Client::Copilot))?;
        path.is_file().then_some(Transcript { client, path })
    }

    /// What it tells the journal. `digest` is what the model gets in place of a tool's output.
    pub fn events(&self, digest: Option<&str>) -> Vec<Event> {
        match self.moment {
            Moment::Tool => {
                let mut actions = self.actions();
                actions.retain(|action| !self.is_subagent() || matches!(action, Action::Edit { .. }));
                let (output, failed) = if actions.is_empty() { Default::default() } else { self.outcome() };
                let output = digest.unwrap_or(&output);
                actions
                    .into_iter()
                    .map(|action| Event::Tool { action, output: output.to_owned(), failed })
                    .collect()
            }
            _ if self.is_subagent() => Vec::new(),
            Moment::Prompt => {
                Event::typed(transcript::without_injected(&self.prompt())).into_iter().collect()
            }
            Moment::TurnEnd => {
                text(self.json, REPLY).map(|reply| Event::Reply(reply.to_owned())).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn actions(&self) -> Vec<Action> {
        if let Some(tool) = text(self.json, TOOL) {
            let input = field(self.json, TOOL_INPUT).map(as_text).unwrap_or_default();
            return capture::actions(&Call::new("", tool, Text::plain(&input)));
        }
        // Cursor and Windsurf have an event for each kind of tool.
        let edit = text(self.json, &["/file_path", "/tool_info/file_path"])
            .map(|path| Action::Edit { paths: vec![path.to_owned()] });
        let shell = text(self.json, &["/command", "/tool_info/command_line"])
            .map(|command| Action::Shell { command: command.to_owned() });
        edit.or(shell).into_iter().collect()
    }

    pub fn result(&self) -> &'j Value {
        field(self.json, TOOL_RESULT).unwrap_or(&Value::Null)
    }

    /// A tool's output, and whether it failed if that can be told.
    pub fn outcome(&self) -> (String, Option<bool>) {
        if let Some(error) = field(self.json, ERROR) {
            let was_stopped = self.json["is_interrupt"] == true;
            return if was_stopped { (String::new(), None) } else { (as_text(error), Some(true)) };
        }
        // Cursor's result is JSON inside a string.
        let inner: Option<Value> = self
            .result()
            .as_str()
            .filter(|_| self.client == Client::Cursor)
            .and_then(|json| serde_json::from_str(json).ok());
        let result = inner.as_ref().unwrap_or(self.result());
        let mut output = as_text(field(result, RESULT_TEXT).unwrap_or(result));
        output.extend(text(result, &["/stderr"]).map(|errors| format!("\n{errors}")));
        let stated = field(result, EXIT_CODE).and_then(Value::as_i64);
        let failed = match self.client {
            Client::Claude if result["interrupted"] == true || !result["backgroundTaskId"].is_null() => None,
            Client::Claude => Some(false),
            _ if stated.is_some() => stated.map(|code| code != 0),
            Client::Gemini => Some(
                !result["error"].is_null()
                    || ShellOutput::parse(&output).exit_code.is_some_and(|code| code != 0),
            ),
            _ => ShellOutput::parse(&output).exit_code.map(|code| code != 0),
        };
        (output, failed)
    }

    fn prompt(&self) -> String {
        if let Some(prompt) = text(self.json, PROMPT) {
            return prompt.to_owned();
        }
        let parts = self.json["output"]["parts"].as_array().into_iter().flatten();
        let typed = parts.filter(|part| part["synthetic"] != true).filter_map(|part| part["text"].as_str());
        let typed = typed.collect::<Vec<_>>().join("\n\n");
        // `opencode run` puts quotes around its argument.
        let unquoted = typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        unquoted
            .filter(|inner| !inner.replace("\\\"", "").contains('"'))
            .map_or(typed.clone(), |inner| inner.replace("\\\"", "\""))
    }
}

/// Several clients run the hooks in Claude Code's settings, and two share Copilot's, with their own payloads.
fn sender(named: Client, json: &Value) -> Client {
    let has = |key: &str| json.get(key).is_some();
    let transcript = text(json, TRANSCRIPT).unwrap_or_default().replace('\\', "/");
    let is_claudes = named == Client::Claude
        && (!has("timestamp") || has("prompt_id") || transcript.contains("/projects/"));
    let is_snake_case =
        json["hookEventName"].as_str().is_some_and(|event| event.starts_with(char::is_lowercase));
    let is_copilots = has("tool_result")
        || has("initial_prompt")
        || transcript.ends_with("/events.jsonl")
        || text(json, EVENT).is_none();
    match named {
        Client::Codex | Client::Gemini | Client::OpenCode | Client::Windsurf => named,
        _ if has("cursor_version") || has("conversation_id") => Client::Cursor,
        _ if has("workspaceRoot") || is_snake_case => Client::Grok,
        Client::Cursor | Client::Grok => named,
        _ if is_claudes && !has("hookEventName") => Client::Claude,
        _ if is_copilots => Client::Copilot,
        _ if named == Client::VsCode
            || has("hookEventName")
            || has("tool_response")
            || !transcript.is_empty() =>
        {
            Client::VsCode
        }
        _ => Client::Copilot,
    }
}

/// Copilot's and OpenCode's payloads do not name their event, but its fields give it away.
fn unnamed_event(json: &Value) -> Option<&'static str> {
    let marks = [
        ("/toolResult", "postToolUse"),
        ("/error", "postToolUseFailure"),
        ("/prompt", "userPromptSubmitted"),
        ("/source", "sessionStart"),
        ("/trigger", "preCompact"),
        ("/stopReason", "agentStop"),
        ("/input/args", "tool.execute.after"),
        ("/output/parts", "chat.message"),
        ("/output/context", "experimental.session.compacting"),
    ];
    marks.into_iter().find(|(pointer, _)| json.pointer(pointer).is_some()).map(|(_, event)| event)
}

fn field(json: &Value, names: Field) -> Option<&Value> {
    names.iter().find_map(|pointer| json.pointer(pointer).filter(|value| !value.is_null()))
}

fn text(json: &Value, names: Field) -> Option<&str> {
    names.iter().find_map(|pointer| json.pointer(pointer)?.as_str().filter(|text| !text.is_empty()))
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_payload_that_came_through_claudes_settings_names_its_sender() {
        let cases = [
            (json!({ "hook_event_name": "Stop", "session_id": "s" }), Client::Claude),
            (
                json!({ "hook_event_name": "Stop", "timestamp": "t", "transcript_path": "/h/.claude/projects/p/s.jsonl" }),
                Client::Claude,
            ),
            (json!({ "hook_event_name": "Stop", "timestamp": "t" }), Client::Copilot),
            (
                json!({ "hook_event_name": "Stop", "timestamp": "t", "transcript_path": "/c/transcripts/s.jsonl" }),
                Client::VsCode,
            ),
            (json!({ "hookEventName": "Stop", "sessionId": "s" }), Client::VsCode),
            (json!({ "hookEventName": "stop", "sessionId": "s" }), Client::Grok),
            (json!({ "hook_event_name": "stop", "cursor_version": "3" }), Client::Cursor),
        ];
        for (json, client) in cases {
            assert_eq!(Payload::decode(Client::Claude, None, &json).unwrap().client, client, "{json}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_does_not_cost_the_payload() {
        assert_eq!(parse(r#"["\ud83d\ude00 \\ud83d cut \ud83d"]"#).unwrap(), json!(["😀 \\ud83d cut "]));
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let key =
            "tool_name|tool_input|tool_response|command|input|output|parts|prompt|error|session_id|cwd|todos";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            "Bash|sql|TodoWrite|\"|/|.{0,9}".prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 40, 6, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((key, inner), 0..8).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn no_payload_panics(json in any_json(), event in "PostToolUse|chat\\.message|Stop") {
            for client in Client::all() {
                let payload = Payload::decode(client, Some(&event), &json).unwrap();
                payload.events(None);
                prop_assert!(!payload.session().is_empty());
            }
        }
    }
}
