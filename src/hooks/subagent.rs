//! A subagent starts with none of its parent's context, and often without the instruction files.

use super::payload::Payload;
use crate::clients::Client;
use crate::env::Env;
use crate::error::Result;
use crate::journal::Journal;
use crate::prompt::rules::{self, Style, Target};

/// cctx's instructions and the user's standing constraints. `hooked_by` is the client whose settings held the hook.
pub fn briefing(
    env: &Env,
    journal: &Journal<'_>,
    payload: &Payload<'_>,
    hooked_by: Client,
) -> Result<Option<String>> {
    let sender = payload.client;
    let own_files = || sender.paths_in_both_scopes(sender.profile().hook_files, env);
    // A client that also runs another's hooks would get it twice.
    if sender != hooked_by && own_files().iter().any(|file| file.is_file()) {
        return Ok(None);
    }
    let constraints = journal.resume_for_subagent(&payload.session())?.block().unwrap_or_default();
    Ok(Some((rules::render(Style::default(), Target::Instructions) + &constraints).trim_end().to_owned()))
}
