//! Replaces this program with a newer release. Until the one rename that does so, nothing has changed.

mod manager;
mod release;

use std::path::Path;
use std::process::{Command, Stdio};

use semver::Version;
use serde::Serialize;
use serde_json::Value;

use self::release::{Address, Archive};
use crate::answer::{self, Answer, ERROR_STATUS};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::text::budget::Budget;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize)]
pub struct Outcome {
    current: &'static str,
    latest: String,
    available: bool,
    upgraded: bool,
    /// The package manager that owns this copy.
    manager: Option<&'static str>,
    /// What the new program said on bringing the clients' files up to date.
    refresh: String,
    refresh_failed: bool,
}

/// `from` takes the place of the release address.
pub fn upgrade(env: &Env, from: Option<&str>, only_check: bool) -> Result<Outcome> {
    let program = platform::own_file().context(|| "cannot find this program's file")?;
    let manager = manager::of(&program);
    if let Some(manager) = manager.filter(|_| !only_check) {
        return Err(Error::user(format!("{} belongs to {manager}, so it was left alone", program.display()))
            .hint(format!(
                "upgrade it with {manager}, as you installed it, then run `cctx upgrade --refresh`"
            )));
    }
    let address = Address::new(env, from)?;
    let archive = address.latest(env)?;
    let available = archive.version > Version::parse(VERSION).context(|| "cannot read this version")?;
    let mut outcome = Outcome {
        current: VERSION,
        latest: archive.version.to_string(),
        available,
        upgraded: available && !only_check,
        manager,
        refresh: String::new(),
        refresh_failed: false,
    };
    if outcome.upgraded {
        let bytes = address.download(env, &archive).context(|| "nothing was changed")?;
        replace(&program, &archive, &bytes)?;
        // Only the new program knows what its own hooks and instructions look like.
        let refreshed =
            Command::new(&program).args(["upgrade", "--refresh", "--root"]).arg(&env.root).output();
        let refreshed =
            refreshed.context(|| "cctx was upgraded, but `cctx upgrade --refresh` did not start")?;
        outcome.refresh =
            String::from_utf8_lossy(&[refreshed.stdout, refreshed.stderr].concat()).into_owned();
        outcome.refresh_failed = !refreshed.status.success();
    }
    Ok(outcome)
}

fn replace(program: &Path, archive: &Archive, bytes: &[u8]) -> Result<()> {
    let action = || format!("cannot replace {}", program.display());
    // A rename is one step only within a file system.
    let stage = tempfile::Builder::new().prefix(".cctx-upgrade-").tempdir_in(program.with_file_name(""));
    let stage = stage.context(action)?;
    let new = stage.path().join(platform::program_file("cctx"));
    archive.unpack_program(bytes, &new).context(action)?;
    let (said, wanted) = (version_of(&new), format!("cctx {}", archive.version));
    if said != wanted {
        return Err(Error::user(format!(
            "the program in {} does not run here as {wanted}: {said}",
            archive.name
        ))
        .hint("nothing was changed; build that release from source"));
    }
    let alias = program.with_file_name(platform::program_file("pctx"));
    // A link or a script follows by itself, and another project has a program of this name.
    let is_copy = !alias.is_symlink() && version_of(&alias) == format!("pctx {VERSION}");
    platform::replace_program(&new, program).context(action)?;
    if is_copy {
        let link = stage.path().join("link");
        let linked =
            platform::link_program(program, &link).and_then(|()| platform::replace_program(&link, &alias));
        linked.context(|| format!("cctx was upgraded, but {} is still the old program", alias.display()))?;
    }
    Ok(())
}

/// What `program` prints as its version, or else why it does not.
fn version_of(program: &Path) -> String {
    match Command::new(program).arg("--version").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Ok(output) => format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr).trim()),
        Err(error) => error.to_string(),
    }
}

impl Answer for Outcome {
    fn text(&self, _budget: Budget) -> String {
        let Self { current, latest, refresh, .. } = self;
        match self.manager {
            _ if self.upgraded => format!("upgraded cctx {current} to {latest}\n{refresh}"),
            _ if !self.available => format!("cctx {current} is up to date; the latest release is {latest}"),
            Some(manager) => {
                format!("cctx {latest} is available, and this is {current}: upgrade it with {manager}")
            }
            None => format!("cctx {latest} is available, and this is {current}: run this without --check"),
        }
    }

    fn json(&self, _budget: Budget) -> Value {
        answer::to_json(self)
    }

    fn status(&self) -> u8 {
        if self.refresh_failed { ERROR_STATUS } else { u8::from(self.available && !self.upgraded) }
    }
}
