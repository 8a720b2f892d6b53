//! Per-user folders, private permissions and path spelling.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Component, Path, PathBuf};

/// One of the system's own folders, which are looked up before there is an `Env`. An empty variable counts as unset.
pub(super) fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Whether other programs hand a command line to a POSIX shell.
pub const HAS_POSIX_SHELL: bool = cfg!(unix);

/// Whether the usual file system takes `A` and `a` for one name.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

pub fn for_this_system<T>([linux, macos, windows]: [T; 3]) -> T {
    match () {
        () if cfg!(windows) => windows,
        () if cfg!(target_os = "macos") => macos,
        () => linux,
    }
}

pub fn state_folder(home: Option<&Path>) -> Option<PathBuf> {
    user_folder("XDG_STATE_HOME", "LOCALAPPDATA", home.map(|home| home.join(".local/state")))
}

pub fn config_folder(home: Option<&Path>) -> Option<PathBuf> {
    user_folder("XDG_CONFIG_HOME", "APPDATA", home.map(|home| home.join(".config")))
}

/// Where desktop applications keep their settings.
pub fn application_folder(home: &Path) -> PathBuf {
    if cfg!(target_os = "macos") {
        return home.join("Library/Application Support");
    }
    path_variable(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" }).unwrap_or(home.join(".config"))
}

/// Where desktop applications keep their data.
pub fn application_data(home: Option<&Path>) -> Option<PathBuf> {
    if cfg!(windows) {
        return path_variable("APPDATA");
    }
    Some(home?.join(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" }))
}

fn user_folder(unix_variable: &str, windows_variable: &str, default: Option<PathBuf>) -> Option<PathBuf> {
    let variable = if cfg!(windows) { windows_variable } else { unix_variable };
    let base = path_variable(variable).filter(|folder| folder.is_absolute()).or(default)?;
    Some(base.join("cctx"))
}

/// This user's folders under the temporary ones. A sandbox often sets its own `TMPDIR`, hence two.
pub fn temporary_folders() -> Vec<PathBuf> {
    #[cfg(unix)]
    let mut folders = {
        let name = format!("cctx-{}", rustix::process::geteuid().as_raw());
        vec![std::env::temp_dir().join(&name), Path::new("/tmp").join(&name)]
    };
    #[cfg(not(unix))]
    let mut folders = vec![std::env::temp_dir().join("cctx")];
    folders.dedup();
    folders
}

/// [`temporary_folders`], and those that a command would have chosen inside Claude Code's sandbox, whose
/// `TMPDIR` no process outside it has.
pub fn readable_temporary_folders() -> Vec<PathBuf> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut folders = temporary_folders();
    #[cfg(unix)]
    {
        let user = rustix::process::geteuid().as_raw();
        let bases =
            path_variable("CLAUDE_CODE_TMPDIR").into_iter().chain([std::env::temp_dir(), "/tmp".into()]);
        for sandbox in bases.map(|base| base.join(format!("claude-{user}"))) {
            let folder = sandbox.join(format!("cctx-{user}"));
            if !folders.contains(&folder) && is_private_folder(&sandbox) {
                folders.push(folder);
            }
        }
    }
    folders
}

/// Creates `folder` and its missing parents for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(folder)
}

/// Options that create a file for this user alone.
pub fn private_file() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Lets everyone read a file, as they can the others of a project.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn make_readable(file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(())
}

/// Whether `folder` is a real folder that no other user controls. Anyone can make one under `/tmp`.
pub fn is_private_folder(folder: &Path) -> bool {
    let Ok(metadata) = folder.symlink_metadata() else { return false };
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o077 != 0 {
            return false;
        }
    }
    metadata.is_dir()
}

/// The canonical path, without the verbatim prefix that other Windows programs refuse.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    let plain =
        path.to_str().and_then(|text| text.strip_prefix(r"\\?\")).filter(|rest| !rest.starts_with("UNC"));
    Ok(plain.map(PathBuf::from).unwrap_or(path))
}

/// `path` with each `..` applied to the name before it, whatever links that holds.
pub fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The path that a shell means by `word`. Git Bash writes the drive `C:` as `/c`.
pub fn shell_path(word: &str) -> PathBuf {
    match word.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => {
            format!("{}:/{}", drive.to_ascii_uppercase() as char, word.get(3..).unwrap_or_default()).into()
        }
        _ => word.into(),
    }
}

/// Gives `file` the name `path` in one step, whoever has the old file open.
pub fn persist(file: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        return file.persist(path).map(drop).map_err(|failure| failure.error);
    }
    // On Windows only the standard library's rename replaces an open file, and a virus scanner holds even that up.
    let (_, temporary) = file.keep()?;
    let mut pauses = [1, 10, 100, 400].into_iter();
    loop {
        let Err(error) = std::fs::rename(&temporary, path) else { return Ok(()) };
        match pauses.next().filter(|_| error.kind() != io::ErrorKind::NotFound) {
            Some(milliseconds) => std::thread::sleep(std::time::Duration::from_millis(milliseconds)),
            None => {
                let _ = std::fs::remove_file(&temporary);
                return Err(error);
            }
        }
    }
}

/// A relative path with forward slashes on every platform.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// The SQLite file layer that takes no locks.
pub const SQLITE_VFS_WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };
