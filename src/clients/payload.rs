//! The columns that describe a client's hook payloads.

use serde_json::Value;

/// What an event means to cctx.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    /// A tool is about to run.
    BeforeTool,
    /// A tool call has ended.
    Tool,
    Compaction,
    TurnEnd,
    SubagentStart,
    /// Our plugin asks what to add to the system prompt.
    SystemPrompt,
}

pub struct Event {
    /// The client's name for it.
    pub name: &'static str,
    pub moment: Moment,
    /// The tools for which it is to fire, or empty for all.
    pub matcher: &'static str,
    /// The tools that `install --lean` adds to those.
    pub lean_matcher: &'static str,
    /// Whether the client reads what the hook prints.
    pub reads_reply: bool,
}

impl Event {
    /// Whether a payload means this event by `name`. `PreCompact`, `preCompact` and `pre_compact` are one.
    pub fn is_called(&self, name: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase())
        }
        letters(self.name).eq(letters(name.trim_start_matches("event.")))
    }
}

pub struct Guard {
    /// They fire before a tool runs. `install` hooks them only where there is a policy.
    pub events: &'static [Event],
    pub refusal: RefusalForm,
}

/// The one shape in which a client takes a refusal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalForm {
    /// `hookSpecificOutput.permissionDecision` and its reason
    Nested,
    /// `"deny"` under the first key, and the reason under each of the others.
    Flat(&'static str, &'static [&'static str]),
    /// Standard error and exit status 2, into which the installed command turns what the hook prints.
    ExitStatus,
}

/// JSON pointers, of which the first that is present counts.
pub type Field = &'static [&'static str];

pub struct PayloadForm {
    pub event: Field,
    pub session: Field,
    pub folder: Field,
    pub transcript: Field,
    /// Present when a subagent caused the event.
    pub subagent: Field,
    /// That subagent's own id.
    pub own_context: Field,
    pub prompt: Field,
    pub reply: Field,
    pub tool: Field,
    pub tool_input: Field,
    /// Equal when two hook files report one tool call.
    pub call: Field,
    /// For clients that have an event for each kind of tool, and no tool name.
    pub edited_file: Field,
    pub command: Field,
    pub error: Field,
    pub tool_result: Field,
    /// Within the tool's result.
    pub result_text: Field,
    pub exit_code: Field,
    /// Whether the tool's result is JSON inside a string.
    pub result_is_json_text: bool,
    pub failure: FailureForm,
    /// Events that are understood when the user hooks them, though `install` does not.
    pub other_events: &'static [Event],
    /// For payloads that do not name their event: a field that gives it away, and its name.
    pub unnamed_events: &'static [(&'static str, &'static str)],
    /// How to recognise it when another client's hook file is run, or its own by another client.
    pub signs: &'static [Sign],
}

/// How a client tells that a shell command failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureForm {
    /// By an event with an `error`, so any other result is a success.
    OwnEvent,
    /// By an exit code, so a result without one is a success.
    CodeOnFailure,
    /// A result without an exit code tells nothing.
    CodeIfKnown,
}

/// Marks that together point to a payload's sender.
pub struct Sign {
    pub marks: &'static [Mark],
    pub strength: Strength,
    /// Where this was seen or read.
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for whoever has to check the sign again"))]
    pub source: &'static str,
}

pub enum Mark {
    Has(&'static str),
    Lacks(&'static str),
    /// The path at this key contains this text.
    PathHas(&'static str, &'static str),
    /// The text at this key starts with a small letter.
    IsLowerCase(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Another client sends this too.
    Shared,
    Typical,
    /// No other client sends this.
    Unique,
}

impl Sign {
    pub fn is_in(&self, payload: &Value) -> bool {
        self.marks.iter().all(|mark| match *mark {
            Mark::Has(key) => payload.get(key).is_some(),
            Mark::Lacks(key) => payload.get(key).is_none(),
            Mark::PathHas(key, part) => {
                payload[key].as_str().is_some_and(|path| path.replace('\\', "/").contains(part))
            }
            Mark::IsLowerCase(key) => {
                payload[key].as_str().is_some_and(|text| text.starts_with(char::is_lowercase))
            }
        })
    }
}
