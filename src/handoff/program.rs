//! Which client answers, where its program is, and whether that is new enough.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::process::{self, Ending};
use crate::clients::{Client, Headless};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::platform::{self, Stamp};
use crate::state;
use crate::text::budget::clip;
use crate::text::terminal;

/// Some clients take seconds to tell their version, far longer than a cached answer.
const VERSIONS: &str = "client-versions/v1";
const QUOTED_BYTES: usize = 200;

pub struct Program {
    pub client: Client,
    pub form: &'static Headless,
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct KnownVersion {
    stamp: Stamp,
    version: String,
}

impl Program {
    /// The client that was named, else the one that this call runs in, else the first that is installed.
    pub fn find(named: Option<Client>, env: &Env) -> Result<Self> {
        let able = || Client::all().filter_map(|client| Some((client, client.profile().headless?)));
        let installed = |(client, form): (Client, &'static Headless)| {
            let path = std::path::absolute(platform::find_program(form.program)?).ok()?;
            Some(Self { client, form, path })
        };
        let names = || able().map(|(client, _)| client.name()).collect::<Vec<_>>().join(", ");
        let Some(client) = named else {
            let is_caller = |(client, _): &(Client, _)| {
                client.profile().session_variables.iter().any(|name| env.variables.path(name).is_some())
            };
            return able().filter(is_caller).chain(able()).find_map(installed).ok_or_else(|| {
                Error::user("no client that can answer a question is on PATH")
                    .hint(format!("install one of {}; `cctx pack QUESTION` needs none", names()))
            });
        };
        let title = client.profile().title;
        let form = client.profile().headless.ok_or_else(|| {
            Error::user(format!("cctx knows no read-only way to run {title}"))
                .hint(format!("give --harness one of {}", names()))
        })?;
        installed((client, form)).ok_or_else(|| {
            Error::user(format!("{title} is not installed: `{}` is not on PATH", form.program))
                .hint("install it, or name another client with --harness")
        })
    }

    pub fn title(&self) -> &'static str {
        self.client.profile().title
    }

    /// Its version, unless that is too old. It is asked again whenever its file has changed.
    pub fn version(&self, env: &Env, timeout: Duration) -> Result<String> {
        let real =
            platform::canonical(&self.path).context(|| format!("cannot read {}", self.path.display()))?;
        let (name, stamp) = (state::key(&real), Stamp::at(&real).unwrap_or_default());
        let known = env.state.readable(VERSIONS).into_iter().find_map(|folder| {
            let known: KnownVersion = state::read_json(&folder.join(&name))?;
            (known.stamp == stamp).then_some(known.version)
        });
        if let Some(version) = known {
            return self.admit(version);
        }
        let version = self.ask_version(env, timeout)?;
        if !self.is_launcher(&real, &version)
            && let Ok(folder) = env.state.writable(VERSIONS)
        {
            // Without the record it is only asked again.
            let _ = state::cache_json(&folder.join(name), &KnownVersion { stamp, version: version.clone() });
        }
        self.admit(version)
    }

    /// Whether `real` is a version manager's shim, which stays the same when the client is replaced.
    fn is_launcher(&self, real: &Path, version: &str) -> bool {
        let mut start = Vec::new();
        let _ = std::fs::File::open(real).and_then(|file| file.take(128).read_to_end(&mut start));
        let first_line = String::from_utf8_lossy(&start).lines().next().unwrap_or_default().to_lowercase();
        let is_shell_script =
            (first_line.starts_with("#!") && first_line.contains("sh")) || first_line.starts_with('@');
        let path = real.to_string_lossy();
        !path.contains(version) && (is_shell_script || !path.contains(self.client.name()))
    }

    fn ask_version(&self, env: &Env, timeout: Duration) -> Result<String> {
        let mut command = Command::new(&self.path);
        command.arg("--version").current_dir(&env.root);
        let finished = process::run(command, "", timeout, None)
            .context(|| format!("cannot start {}", self.path.display()))?;
        let has_succeeded = matches!(finished.ending, Ending::Exited(status) if status.success());
        let version = finished.stdout.split_whitespace().find(|word| numbers(word).is_some());
        version.filter(|_| has_succeeded).map(str::to_owned).ok_or_else(|| {
            let said = match finished.ending {
                Ending::TimedOut => "it timed out".to_owned(),
                _ => terminal::one_line(&env.scrubber.text(&(finished.stderr.clone() + &finished.stdout))),
            };
            let said = clip(said.trim(), QUOTED_BYTES);
            Error::user(format!("cannot tell the version of {}, so it was not run: {said}", self.title()))
                .hint(format!("check that `{} --version` works", self.form.program))
        })
    }

    fn admit(&self, version: String) -> Result<String> {
        if numbers(&version) >= Some(self.form.oldest_version) {
            return Ok(version);
        }
        let oldest = self.form.oldest_version.map(|number| number.to_string()).join(".");
        Err(Error::user(format!("{} {version} is too old to be run read-only", self.title()))
            .hint(format!("upgrade it to {oldest} or later")))
    }
}

/// The three numbers of `v1.2.3-beta`.
fn numbers(word: &str) -> Option<[u32; 3]> {
    let mut parts = word.trim_start_matches('v').split(['.', '-', '+']).map(|part| part.parse().ok());
    Some([parts.next()??, parts.next()??, parts.next()??])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_of_format_1_is_read() {
        let known: KnownVersion =
            serde_json::from_str(include_str!("../../fixtures/stores/client-version-v1.json")).unwrap();
        assert_eq!((known.version.as_str(), known.stamp.size), ("2.1.358", 1024));
    }
}
