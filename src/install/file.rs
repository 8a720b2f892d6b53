//! Somebody else's text file, with the habits that an edit must keep: links, a BOM, line ends, permissions.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::clients::real_path;
use crate::error::{Context, Error, Result};
use crate::state;

pub const BOM: char = '\u{feff}';
/// Claude Code's `.claude.json` grows to tens of megabytes.
const MAX_BYTES: u64 = 64 << 20;

pub struct SettingsFile {
    pub path: PathBuf,
    /// With links followed, so that a write replaces their target and not the link.
    pub real_path: PathBuf,
    pub original: Option<String>,
    is_shared: bool,
}

impl SettingsFile {
    /// A project's file must lie `within` it: links arrive with a clone and can point anywhere.
    pub fn open(path: &Path, within: Option<&Path>) -> Result<Self> {
        let real_path = real_path(path);
        let refuse = |why: &str, fix: &str| Err(Error::user(format!("{} {why}", path.display())).hint(fix));
        if within.is_some_and(|root| !real_path.starts_with(root)) {
            return refuse("leads outside the project", "use --scope user, or replace the link with a file");
        }
        let original = match real_path.metadata() {
            Err(_) if real_path.is_symlink() => return refuse("is a broken link", "mend or remove it"),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(metadata) if !metadata.is_file() || metadata.len() > MAX_BYTES => {
                return refuse("is not a file of at most 64 MiB", "move it away");
            }
            _ => {
                let bytes = fs::read(&real_path).context(|| format!("cannot read {}", path.display()))?;
                match String::from_utf8(bytes) {
                    Ok(text) if !text.contains('\0') => Some(text),
                    _ => return refuse("is not UTF-8", "save it as UTF-8, which its client expects too"),
                }
            }
        };
        Ok(Self { path: path.to_owned(), real_path, original, is_shared: within.is_some() })
    }

    pub fn content(&self) -> &str {
        self.original.as_deref().unwrap_or_default()
    }

    /// Applies `change`, which sees neither a BOM nor CRLF, to `content`.
    pub fn edit(&self, content: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<String> {
        let text = content.trim_start_matches(BOM);
        let bom = &content[..content.len() - text.len()];
        let is_crlf = text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
        let changed = match is_crlf {
            true => change(&text.replace("\r\n", "\n")).map(|text| text.replace('\n', "\r\n")),
            false => change(text),
        };
        Ok(bom.to_owned() + &changed.context(|| format!("{} was left alone", self.path.display()))?)
    }

    /// Replaces the file in one step, or deletes it.
    pub fn write(&self, content: Option<&str>) -> Result<()> {
        let action = || format!("cannot change {}", self.path.display());
        if self.real_path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(Error::user(format!("{}: it is read-only", action())).hint("make it writable"));
        }
        let Some(content) = content else { return fs::remove_file(&self.real_path).context(action) };
        self.real_path.parent().map_or(Ok(()), fs::create_dir_all).context(action)?;
        match self.is_shared && self.original.is_none() {
            true => state::write_readable(&self.real_path, content.as_bytes()),
            false => state::write_atomic(&self.real_path, content.as_bytes()),
        }
    }
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    real_path(a) == real_path(b)
}

/// Whether the file may hold something of ours. One that cannot need not even parse.
pub fn mentions_cctx(path: &Path) -> bool {
    mentions(path, &["cctx"])
}

pub fn mentions_hook(path: &Path) -> bool {
    mentions(path, &["cctx hook", "cctx' hook"])
}

pub fn mentions_status_line(path: &Path) -> bool {
    mentions(path, &["cctx statusline", "cctx' statusline", "cctx.exe statusline", "cctx.exe' statusline"])
}

fn mentions(path: &Path, needles: &[&str]) -> bool {
    let holds = |bytes: Vec<u8>| {
        needles.iter().any(|needle| memchr::memmem::find(&bytes, needle.as_bytes()).is_some())
    };
    path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_BYTES)
        && fs::read(path).is_ok_and(holds)
}
