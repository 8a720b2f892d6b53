//! What a hook prints. Clients drop a reply with one key too many, silently, so each gets only its own shape.

use serde_json::{Value, json};

use super::payload::Payload;
use crate::clients::{ContextForm, ReplaceForm};

/// `context` is added to the conversation, and `digest` takes the place of a shell command's output.
pub fn build(payload: &Payload<'_>, context: Option<String>, digest: Option<String>) -> Option<Value> {
    let profile = payload.client.profile();
    let mut reply = Value::Null;
    match (context, profile.context) {
        (Some(context), ContextForm::Nested) => {
            specific(&mut reply, payload)["additionalContext"] = context.into()
        }
        (Some(context), ContextForm::Flat(key)) => reply[key] = context.into(),
        (None, _) | (_, ContextForm::None) => {}
    }
    match digest.zip(profile.replace) {
        Some((digest, ReplaceForm::UpdatedToolOutput)) => {
            let mut response = payload.result().as_object()?.clone();
            // With these the client would still show a preview of its own file.
            response.retain(|key, _| !key.starts_with("persistedOutput"));
            response.extend([("stdout".to_owned(), digest.into()), ("stderr".to_owned(), "".into())]);
            specific(&mut reply, payload)["updatedToolOutput"] = response.into();
        }
        Some((digest, ReplaceForm::ModifiedResult)) => {
            reply["modifiedResult"] = json!({ "resultType": "success", "textResultForLlm": digest });
        }
        Some((digest, ReplaceForm::Output)) => reply["output"] = digest.into(),
        None => {}
    }
    Some(reply).filter(|reply| !reply.is_null())
}

fn specific<'r>(reply: &'r mut Value, payload: &Payload<'_>) -> &'r mut Value {
    let specific = &mut reply["hookSpecificOutput"];
    specific["hookEventName"] = payload.event.as_str().into();
    specific
}
