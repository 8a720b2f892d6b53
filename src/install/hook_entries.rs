//! Our entries in a client's `hooks` object. An entry is ours when it runs `cctx hook`.

use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::{Value, json};

use super::hook_command::{self, LEAN_FLAG};
use super::json;
use super::launcher::Launcher;
use crate::clients::{Client, Event, HookForm, Moment, RefusalForm};
use crate::error::Result;

/// Above the hook's own deadline, so that it is always the hook that gives up.
const TIMEOUT_SECONDS: u64 = 15;

pub fn add(text: &str, client: Client, launcher: &Launcher) -> Result<String> {
    let profile = client.profile();
    let is_lean = profile.replace.is_some() && launcher.lean.unwrap_or_else(|| is_lean(text));
    let guards = launcher.guards.unwrap_or_else(|| has_any(text, profile.guard.events));
    let events = || profile.events.iter().chain(profile.guard.events.iter().filter(|_| guards));
    json::edit(text, |top| {
        if matches!(profile.hook_form, HookForm::Copilot | HookForm::Cursor) && top.get("version").is_none() {
            top.append("version", json::input(&json!(1)));
        }
        let hooks = json::object_at(top, "hooks")?;
        // An earlier version may have hooked other events.
        for event in hooks.properties() {
            let name = event.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
            let is_wanted = events().any(|wanted| wanted.name == name);
            if !is_wanted && event.array_value().is_some_and(|entries| remove_ours(&entries)) {
                event.remove();
            }
        }
        for Event { name: event, matcher, lean_matcher, moment, .. } in events() {
            let entries = hooks.array_value_or_create(event);
            let entries = entries.ok_or_else(|| json::wrong_type(&format!("`hooks.{event}`"), "an array"))?;
            let folds = is_lean && *moment == Moment::Tool;
            let matcher = match folds && !lean_matcher.is_empty() {
                true => format!("{matcher}|{lean_matcher}"),
                false => (*matcher).to_owned(),
            };
            put(&entries, &entry(client, event, &matcher, folds, launcher));
        }
        Ok(())
    })
}

pub fn remove(text: &str) -> Result<String> {
    json::prune(text, "hooks", |hooks| {
        for event in hooks.properties() {
            if event.array_value().is_some_and(|entries| remove_ours(&entries)) {
                event.remove();
            }
        }
    })
}

/// Whether an earlier install chose `--lean` for this file.
pub fn is_lean(text: &str) -> bool {
    let settings = json::value(text).unwrap_or_default();
    positions(&settings).into_iter().any(|(event, group, index)| {
        handlers(&settings["hooks"][event][group])[index].to_string().contains(&format!(" {LEAN_FLAG}"))
    })
}

fn has_any(text: &str, events: &[Event]) -> bool {
    let settings = json::value(text).unwrap_or_default();
    positions(&settings).into_iter().any(|(name, ..)| events.iter().any(|event| event.name == name))
}

/// The positions of our handlers in parsed settings: event, group, and place in the group.
pub fn positions(settings: &Value) -> Vec<(&str, usize, usize)> {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
            let ours = handlers(entry).iter().enumerate().filter(|(_, handler)| is_ours(handler));
            found.extend(ours.map(|(index, _)| (event.as_str(), group, index)));
        }
    }
    found
}

fn entry(client: Client, event: &str, matcher: &str, folds: bool, launcher: &Launcher) -> Value {
    let arguments = match client.profile().hook_form {
        // These payloads do not name their event.
        HookForm::Copilot => format!("hook {client} {event}"),
        _ => format!("hook {client}"),
    };
    let arguments = if folds { format!("{arguments} {LEAN_FLAG}") } else { arguments };
    let guard = &client.profile().guard;
    let refuses_by_status =
        guard.refusal == RefusalForm::ExitStatus && guard.events.iter().any(|it| it.name == event);
    let form = client.profile().hook_form;
    let command =
        hook_command::spell(client.profile().windows_shell, &launcher.program, &arguments, refuses_by_status);
    let (is_typed, key, timeout) = match form {
        HookForm::Grouped { units_per_second } => (true, "command", Some(("timeout", units_per_second))),
        HookForm::Copilot => (true, "bash", Some(("timeoutSec", 1))),
        HookForm::VsCode => (true, "command", Some(("timeout", 1))),
        HookForm::Cursor => (false, "command", Some(("timeout", 1))),
        HookForm::Windsurf | HookForm::Plugin => (false, "command", None),
    };
    let mut entry = if is_typed { json!({ "type": "command" }) } else { json!({}) };
    entry[key] = command.line.into();
    if let Some((key, line)) = command.on_windows {
        entry[key] = line.into();
    }
    if let Some((key, units_per_second)) = timeout {
        entry[key] = (TIMEOUT_SECONDS * units_per_second).into();
    }
    if matches!(form, HookForm::Grouped { .. }) {
        entry = json!({ "hooks": [entry] });
    }
    if let (Value::Object(fields), false) = (&mut entry, matcher.is_empty()) {
        fields.shift_insert(0, "matcher".to_owned(), matcher.into());
    }
    entry
}

/// Codex trusts a hook by its position, so ours is updated where it stands and otherwise goes last.
fn put(entries: &CstArray, wanted: &Value) {
    let values: Vec<Value> = entries.elements().iter().map(value_of).collect();
    let holds_wanted = |entry: &Value| {
        entry["matcher"] == wanted["matcher"] && handlers(entry).contains(&handlers(wanted)[0])
    };
    if values.iter().any(holds_wanted) {
        return;
    }
    let own_entry =
        values.iter().position(|entry| !handlers(entry).is_empty() && handlers(entry).iter().all(is_ours));
    remove_ours(entries);
    entries.ensure_multiline();
    entries.insert(own_entry.unwrap_or(entries.elements().len()), json::input(wanted));
}

/// Removes our handlers, and the groups that held only those. Tells whether that emptied `entries`.
fn remove_ours(entries: &CstArray) -> bool {
    let was_empty = entries.elements().is_empty();
    for entry in entries.elements() {
        let group = entry.as_object().and_then(|object| object.array_value("hooks"));
        if group.map_or_else(|| is_ours(&value_of(&entry)), |handlers| remove_ours(&handlers)) {
            entry.remove();
        }
    }
    !was_empty && entries.elements().is_empty()
}

fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

/// The handlers of a group, or the entry itself where a client has no groups.
fn handlers(entry: &Value) -> &[Value] {
    entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice)
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().or(handler["bash"].as_str()).is_some_and(hook_command::is_ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn installed(text: &str) -> Value {
        json::value(
            &add(text, Client::Codex, &Launcher { program: "cctx".to_owned(), lean: None, guards: None })
                .unwrap(),
        )
        .unwrap()
    }

    #[test]
    fn an_outdated_entry_is_updated_where_it_stands() {
        let settings = installed(
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "/old/cctx hook codex"}]}, {"hooks": [{"command": "mine"}]}]}}"#,
        );
        assert_eq!(
            settings["hooks"]["Stop"][0]["hooks"][0]["command"],
            "cctx hook codex 2>/dev/null || true"
        );
        assert_eq!(settings["hooks"]["Stop"][1]["hooks"][0]["command"], "mine");
        assert_eq!(settings["hooks"]["Stop"].as_array().unwrap().len(), 2);
    }

    #[test]
    fn an_event_that_is_no_longer_hooked_loses_only_our_entry() {
        let ours = r#"{"hooks": [{"command": "cctx hook codex"}]}"#;
        let settings =
            installed(&format!(r#"{{"hooks": {{"A": [{ours}], "B": [{ours}, {{"command": "mine"}}]}}}}"#));
        assert_eq!(
            (&settings["hooks"]["A"], &settings["hooks"]["B"]),
            (&Value::Null, &json!([{ "command": "mine" }]))
        );
    }

    #[test]
    fn the_users_handler_in_our_group_survives() {
        let text =
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "cctx hook codex"}, {"command": "mine"}]}]}}"#;
        let rest = json::value(&remove(text).unwrap()).unwrap();
        assert_eq!(rest, json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "mine" }] }] } }));
    }
}
