//! A program's file: its name, its release, and putting another in its place.

use std::ffi::OsString;
use std::io;
use std::path::Path;

/// What starts a user's services at login.
pub const SERVICE_MANAGER: Option<&str> = if cfg!(target_os = "macos") {
    Some("launchd")
} else if cfg!(target_os = "linux") {
    Some("systemd")
} else {
    None
};

pub fn program_file(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}

/// The file of this very program, with links followed.
pub fn own_file() -> io::Result<std::path::PathBuf> {
    super::files::canonical(&std::env::current_exe()?)
}

/// The targets whose builds run where this one does, the nearest first.
pub fn release_targets() -> Vec<String> {
    let systems: &[&str] = match std::env::consts::OS {
        "macos" => &["apple-darwin"],
        "windows" => &["pc-windows-msvc", "pc-windows-gnu"],
        "linux" if cfg!(target_env = "gnu") => &["unknown-linux-gnu", "unknown-linux-musl"],
        "linux" => &["unknown-linux-musl"],
        _ => &[std::env::consts::OS],
    };
    systems.iter().map(|system| format!("{}-{system}", std::env::consts::ARCH)).collect()
}

#[cfg_attr(not(unix), expect(unused_variables))]
pub fn make_executable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// Makes `link` another name for `program`, to be moved beside it. A symbolic link needs a privilege on Windows.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(program.file_name().unwrap_or_default(), link);
    #[cfg(not(unix))]
    std::fs::hard_link(program, link)
}

pub const CAN_BECOME_PROGRAM: bool = cfg!(unix);

/// Turns this process into `program`, started as `name`. It returns only why it could not.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn become_program(program: &Path, name: &str, arguments: impl Iterator<Item = OsString>) -> io::Error {
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        std::process::Command::new(program).arg0(name).args(arguments).exec()
    }
    #[cfg(not(unix))]
    io::ErrorKind::Unsupported.into()
}

/// Moves `new` to `program`, which may be running.
pub fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    if cfg!(unix) {
        return std::fs::rename(new, program);
    }
    // Windows lets a running program be renamed, but neither replaced nor deleted. One that an earlier
    // upgrade set aside may still be running too.
    let mut names = (0..100).map(|number| program.with_extension(format!("old{number}")));
    let is_free = |name: &std::path::PathBuf| !name.exists() || std::fs::remove_file(name).is_ok();
    let aside = names.find(is_free).ok_or(io::ErrorKind::ResourceBusy)?;
    std::fs::rename(program, &aside)?;
    std::fs::rename(new, program).inspect_err(|_| drop(std::fs::rename(&aside, program)))
}
