//! Every client's payloads, read as one through the spellings in the client table.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::clients::{Client, FailureForm, Field, Moment, PayloadForm};
use crate::env::Env;
use crate::error::{Context, Result};
use crate::journal::capture::{self, Event, ShellOutput};
use crate::transcript::{self, Action, Call, Text, Transcript};

const MAX_SESSION_BYTES: usize = 128;
/// What a transcript has in the place of a stopped command's output.
const INTERRUPTED: &str = "[Request interrupted by user]";

pub struct Payload<'j> {
    /// Who sent it, which need not be the client whose settings held the hook.
    pub client: Client,
    /// The client's own name for the event.
    pub event: String,
    pub moment: Moment,
    /// Whether the client reads what this event prints.
    pub reads_reply: bool,
    json: &'j Value,
}

/// Picks one field's spellings from a row.
type Column = fn(&PayloadForm) -> Field;

/// A JavaScript client cuts text between the halves of a surrogate pair, which strict JSON refuses.
pub fn parse(text: &str) -> Result<Value> {
    let half_pair = || regex::Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").ok();
    let mended = || serde_json::from_str(&half_pair()?.replace_all(text, "$1")).ok();
    serde_json::from_str(text).or_else(|error| mended().ok_or(error)).context(|| "the payload is not JSON")
}

impl<'j> Payload<'j> {
    /// Nothing for an event that is of no use to us.
    pub fn decode(named: Client, event: Option<&str>, json: &'j Value) -> Option<Self> {
        let client = named.sender(json);
        let unnamed = || {
            let mut marks = sender_first(client).flat_map(|client| client.profile().payload.unnamed_events);
            marks.find(|(pointer, _)| json.pointer(pointer).is_some()).map(|(_, name)| *name)
        };
        let name = text(client, json, |form| form.event).or(event).or_else(unnamed)?;
        let known = sender_first(client)
            .map(Client::profile)
            .flat_map(|profile| [profile.events, profile.guard.events, profile.payload.other_events])
            .flatten()
            .find(|known| known.is_called(name))?;
        Some(Self {
            client,
            event: name.to_owned(),
            moment: known.moment,
            reads_reply: known.reads_reply,
            json,
        })
    }

    pub fn session(&self) -> String {
        let name = self.text(|form| form.session).unwrap_or(self.client.name());
        name[..name.floor_char_boundary(MAX_SESSION_BYTES)].to_owned()
    }

    pub fn cwd(&self) -> Option<&'j Path> {
        self.text(|form| form.folder).map(Path::new)
    }

    pub fn is_subagent(&self) -> bool {
        self.text(|form| form.subagent).is_some()
    }

    /// The id of the context that caused the event: a subagent has one of its own.
    pub fn conversation(&self) -> String {
        self.text(|form| form.own_context).map_or_else(|| self.session(), str::to_owned)
    }

    /// The tool's name and its arguments.
    pub fn tool(&self) -> Option<(&'j str, Value)> {
        let input = self.field(|form| form.tool_input)?;
        let inner = input.as_str().and_then(|json| serde_json::from_str(json).ok());
        Some((self.text(|form| form.tool)?, inner.unwrap_or_else(|| input.clone())))
    }

    /// What tells this tool call from the conversation's others, or nothing.
    pub fn call_id(&self) -> String {
        self.field(|form| form.call).map(Value::to_string).unwrap_or_default()
    }

    /// The largest prompt that the model takes, if the client says.
    pub fn window_tokens(&self) -> Option<u64> {
        self.json["context_window"]["context_window_size"].as_u64()
    }

    /// Whether a start is that of a conversation without a past.
    pub fn starts_anew(&self) -> bool {
        !matches!(self.json["source"].as_str(), Some("compact" | "resume" | "fork"))
    }

    /// Whether this is a start after which the context holds nothing that an earlier hook added.
    pub fn starts_bare(&self) -> bool {
        let forgets = self.client.plugin().is_some_and(|form| !form.keeps_start_context);
        self.moment == Moment::Start && (forgets || self.starts_anew() || self.json["source"] == "compact")
    }

    /// The conversation's transcript, if it is there and in a format that we read.
    pub fn transcript(&self, env: &Env) -> Option<Transcript> {
        let transcripts = self.client.profile().transcripts.as_ref()?;
        let path = match self.text(|form| form.transcript) {
            Some(path) => PathBuf::from(path),
            None => {
                let file = transcripts.session_file?;
                self.client.transcript_places(env).first()?.join(self.session()).join(file)
            }
        };
        path.is_file().then_some(Transcript { client: self.client, path })
    }

    /// What it tells the journal. `digest` is what the model gets in place of a tool's output.
    pub fn events(&self, digest: Option<&str>) -> Vec<Event> {
        match self.moment {
            Moment::Tool => {
                let mut actions = self.actions();
                actions.retain(|action| !self.is_subagent() || matches!(action, Action::Edit { .. }));
                let (output, failed) = if actions.is_empty() { Default::default() } else { self.outcome() };
                let output = digest.unwrap_or(&output);
                Event::of_result(actions, output, failed)
            }
            _ if self.is_subagent() => Vec::new(),
            Moment::Prompt => Event::of_user_text(&self.prompt()).into_iter().collect(),
            Moment::TurnEnd => {
                self.text(|form| form.reply).map(|reply| Event::Reply(reply.to_owned())).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn actions(&self) -> Vec<Action> {
        if let Some(tool) = self.text(|form| form.tool) {
            let input = self
                .field(|form| form.tool_input)
                .map(|input| input.as_str().map_or_else(|| input.to_string(), str::to_owned))
                .unwrap_or_default();
            return capture::actions(&Call::new("", tool, Text::plain(&input)));
        }
        let edit =
            self.text(|form| form.edited_file).map(|path| Action::Edit { paths: vec![path.to_owned()] });
        let shell =
            self.text(|form| form.command).map(|command| Action::Shell { command: command.to_owned() });
        edit.or(shell).into_iter().collect()
    }

    pub fn result(&self) -> &'j Value {
        self.field(|form| form.tool_result).unwrap_or(&Value::Null)
    }

    /// A tool's output, and whether it failed if that can be told.
    pub fn outcome(&self) -> (String, Option<bool>) {
        if let Some(error) = self.field(|form| form.error) {
            let was_stopped = self.json["is_interrupt"] == true;
            return if was_stopped { (INTERRUPTED.to_owned(), None) } else { (as_text(error), Some(true)) };
        }
        let form = &self.client.profile().payload;
        let inner: Option<Value> = self
            .result()
            .as_str()
            .filter(|_| form.result_is_json_text)
            .and_then(|json| serde_json::from_str(json).ok());
        let result = inner.as_ref().unwrap_or(self.result());
        let mut output = as_text(field(self.client, result, |form| form.result_text).unwrap_or(result));
        if let Some(errors) = result["stderr"].as_str().filter(|errors| !errors.is_empty()) {
            output = format!("{output}\n{errors}");
        }
        let stated = field(self.client, result, |form| form.exit_code).and_then(Value::as_i64);
        let exit_code = || stated.or_else(|| ShellOutput::parse(&output).exit_code.map(i64::from));
        if let Some(id) = result["backgroundTaskId"].as_str() {
            return (format!("Command running in background with ID: {id}"), None);
        }
        if result["interrupted"] == true || result["timed_out"] == true || self.json["isBackgrounded"] == true
        {
            return (format!("{output}\n{INTERRUPTED}"), None);
        }
        let failed = match form.failure {
            FailureForm::OwnEvent => Some(false),
            FailureForm::CodeOnFailure => Some(!result["error"].is_null() || exit_code().unwrap_or(0) != 0),
            FailureForm::CodeIfKnown => exit_code().map(|code| code != 0),
        };
        (output, failed)
    }

    fn field(&self, column: Column) -> Option<&'j Value> {
        field(self.client, self.json, column)
    }

    fn text(&self, column: Column) -> Option<&'j str> {
        text(self.client, self.json, column)
    }

    fn prompt(&self) -> String {
        if let Some(prompt) = self.text(|form| form.prompt) {
            return prompt.to_owned();
        }
        let parts = self.json["output"]["parts"].as_array().into_iter().flatten();
        let typed = parts.filter(|part| part["synthetic"] != true).filter_map(|part| part["text"].as_str());
        transcript::without_argument_quotes(&typed.collect::<Vec<_>>().join("\n\n"))
    }
}

/// Clients imitate each other and change their spelling between releases, so the other rows are tried too.
fn sender_first(sender: Client) -> impl Iterator<Item = Client> {
    [sender].into_iter().chain(Client::all().filter(move |client| *client != sender))
}

fn values(sender: Client, json: &Value, column: Column) -> impl Iterator<Item = &Value> {
    let pointers = sender_first(sender).flat_map(move |client| column(&client.profile().payload));
    pointers.filter_map(|pointer| json.pointer(pointer))
}

fn field(sender: Client, json: &Value, column: Column) -> Option<&Value> {
    values(sender, json, column).find(|value| !value.is_null())
}

fn text(sender: Client, json: &Value, column: Column) -> Option<&str> {
    values(sender, json, column).filter_map(Value::as_str).find(|text| !text.is_empty())
}

/// A string, or the text of a list of blocks. Any other shape could hide a secret from the scrubber, as a list
/// of bytes does, so it is dropped.
fn as_text(value: &Value) -> String {
    let text = |block: &'_ Value| {
        block.as_str().or(block["text"].as_str()).or(block["message"].as_str()).map(str::to_owned)
    };
    match value {
        Value::Array(blocks) => blocks.iter().filter_map(text).collect::<Vec<_>>().join("\n"),
        other => text(other).unwrap_or_default(),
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
