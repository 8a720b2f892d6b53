//! Shell output that its client would cut blindly is spooled whole, and the model gets its digest.

use std::path::Path;

use super::payload::Payload;
use crate::clients::{Moment, ReplaceForm};
use crate::env::Env;
use crate::error::Result;
use crate::journal;
use crate::journal::capture::ShellOutput;
use crate::lean::LONG_CHECK_BYTES;
use crate::probe::log::{self, CommandOutput};
use crate::probe::spool::Spool;
use crate::state::ledger;
use crate::text::budget::Budget;
use crate::text::{decode, shell};
use crate::transcript::Action;

/// More could not be digested within the hook's deadline, and the client's own file still has it.
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
/// Below this a digest would be mostly its own heading.
const MIN_DIGEST_BYTES: usize = 512;
/// From here on a digest halves what Claude Code shows of a failed command, which is at most 10,000 characters.
const LONG_FAILURE_BYTES: usize = 8192;

/// What to show in place of the tool's output, if that is too large.
///
/// With `is_lean`, so is long output of a test, a lint or a build.
pub fn digest(env: &Env, payload: &Payload<'_>, is_lean: bool) -> Result<Option<String>> {
    let form = payload
        .client
        .profile()
        .replace
        .filter(|_| payload.moment == Moment::Tool && !payload.result().is_null());
    let (Some(form), Some(Action::Shell { command }), true) =
        (form, payload.actions().pop(), env.config.hooks.digest)
    else {
        return Ok(None);
    };
    let (seen, failed) = payload.outcome();
    let output = ShellOutput::parse(&seen);
    // What our own commands print is already as large as the agent asked for.
    let is_ours = shell::runs_cctx(&command);
    let is_long_check = is_lean && output.body.len() > LONG_CHECK_BYTES && journal::only_checks(&command);
    let threshold = env.config.hooks.digest_over_bytes.or(is_long_check.then_some(LONG_CHECK_BYTES));
    let threshold = threshold.filter(|_| !is_ours).map(|bytes| bytes.max(MIN_DIGEST_BYTES));
    let (whole, preview_bytes) = match cut_by_client(form, payload, &seen) {
        _ if payload.result()["isImage"] == true => return Ok(None),
        Some((file, preview_bytes)) => (decode::read_file(file, MAX_OUTPUT_BYTES)?, preview_bytes),
        None if threshold.is_some_and(|bytes| output.body.len() > bytes) => {
            (output.body.to_owned(), seen.len())
        }
        None => return Ok(None),
    };
    let replaced = Replaced {
        command: &command,
        text: &whole,
        exit_code: output.exit_code,
        failed,
        shown_bytes: preview_bytes,
    };
    let ending = output.exit_code.map(exit_line).unwrap_or_default();
    replaced.digest(env, threshold.unwrap_or(usize::MAX), "", &ending).map(Some)
}

/// What the plugin's module shows in place of a long failed command's output in Claude Code.
pub fn of_failure(env: &Env, payload: &Payload<'_>) -> Result<Option<String>> {
    let (Some(Action::Shell { command }), (seen, _)) = (payload.actions().pop(), payload.outcome()) else {
        return Ok(None);
    };
    let ShellOutput { body, exit_code } = ShellOutput::parse(&seen);
    let settings = &env.config.hooks;
    let threshold = settings.digest_over_bytes.unwrap_or(LONG_FAILURE_BYTES).max(MIN_DIGEST_BYTES);
    // An error without an exit code is the client's own, such as a refusal.
    let Some(code) =
        exit_code.filter(|_| settings.digest && body.len() > threshold && !shell::runs_cctx(&command))
    else {
        return Ok(None);
    };
    let lost =
        body.lines().find_map(|line| line.strip_prefix("... [")?.strip_suffix(" characters truncated] ..."));
    let ending = lost.filter(|count| count.parse::<u64>().is_ok()).map_or_else(String::new, |count| {
        format!("The client had dropped {count} characters from the middle, which no count above covers; `pctx batch` keeps all.\n")
    });
    let replaced =
        Replaced { command: &command, text: body, exit_code, failed: Some(true), shown_bytes: seen.len() };
    replaced.digest(env, threshold, &exit_line(code), &ending).map(Some)
}

/// A command's output that gives way to its digest.
struct Replaced<'a> {
    command: &'a str,
    text: &'a str,
    exit_code: Option<i32>,
    failed: Option<bool>,
    /// How much of it the client would have shown.
    shown_bytes: usize,
}

impl Replaced<'_> {
    /// Spools the output, and tells the ledger of the digest, which stands between `heading` and `ending`.
    fn digest(self, env: &Env, max_bytes: usize, heading: &str, ending: &str) -> Result<String> {
        let Self { command, text, exit_code, failed, shown_bytes } = self;
        let handle = Spool::of_text(env, text, command, exit_code)?.handle();
        let status = exit_code.or(failed.map(i32::from));
        let output = CommandOutput { text, command: Some(command), status, handle: Some(&handle) };
        let budget = Budget::of(max_bytes).min(Budget::PROBE).minus(heading.len() + ending.len());
        let digest = [heading, &log::digest_output(output, &env.scrubber, budget).1, ending].concat();
        let entry = env.ledger_entry("hook", shown_bytes as u64);
        ledger::append(&env.state, env.clock.now(), ledger::Entry { shown: digest.len() as u64, ..entry });
        Ok(digest)
    }
}

fn exit_line(code: i32) -> String {
    format!("Exit code {code}\n")
}

/// The file in which the client put all of the output, and how many bytes the model would have got.
pub fn cut_by_client<'p>(
    form: ReplaceForm,
    payload: &'p Payload<'_>,
    seen: &'p str,
) -> Option<(&'p Path, usize)> {
    let (file, preview_bytes) = match form {
        ReplaceForm::UpdatedToolOutput => {
            // The client makes its preview after the hook has run.
            (
                payload.result()["persistedOutputPath"].as_str()?,
                payload.client.profile().shell_cap?.preview_bytes,
            )
        }
        ReplaceForm::Output => (payload.result()["metadata"]["outputPath"].as_str()?, seen.len()),
        ReplaceForm::ModifiedResult => (copilots_file(seen)?, seen.len()),
    };
    Some((Path::new(file), preview_bytes))
}

/// Copilot CLI names its file only in the text, which a command could print too: hence the check of the name.
fn copilots_file(seen: &str) -> Option<&str> {
    let notice = seen.lines().next()?.strip_prefix("Output too large to read at once")?;
    let (_, file) = notice.split_once("Saved to: ")?;
    Path::new(file).file_name()?.to_str()?.contains("-copilot-tool-output-").then_some(file)
}
