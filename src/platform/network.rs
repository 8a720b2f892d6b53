//! Whether a file is on a network file system.

use std::path::Path;

/// By the numbers that `statfs` gives them.
#[cfg(target_os = "linux")]
pub(super) const NETWORK_SYSTEMS: [u32; 12] = [
    0x6969,      // NFS
    0x517b,      // SMB
    0xff53_4d42, // CIFS
    0xfe53_4d42, // SMB2
    0x5346_414f, // OpenAFS
    0x6b41_4653, // The kernel's AFS
    0x00c3_6400, // Ceph
    0x0bd0_0bd0, // Lustre
    0x4750_4653, // GPFS
    0x1983_0326, // BeeGFS
    0x0102_1997, // 9P
    0x786f_4256, // VirtualBox's shared folders
];

#[cfg(target_os = "linux")]
pub fn is_on_network(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|system| NETWORK_SYSTEMS.contains(&(system.f_type as u32)))
}

#[cfg(target_os = "macos")]
pub fn is_on_network(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|system| system.f_flags & libc::MNT_LOCAL as u32 == 0)
}

/// Windows spells a share, and a drive that is mapped to one, so.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_on_network(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.to_string_lossy().starts_with(r"\\?\UNC\"))
}
