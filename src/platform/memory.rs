//! How much memory this process holds and how much is left. Only Linux tells; elsewhere both are unknown.

use std::fs;
use std::path::Path;

/// Bytes of this process that the system cannot drop, which leaves out mapped files.
pub fn heap_bytes() -> Option<u64> {
    Some(field(&fs::read_to_string("/proc/self/status").ok()?, "RssAnon:")? * 1024)
}

/// Bytes that could still be taken: the least of the machine's and of each enclosing cgroup's.
pub fn available_bytes() -> Option<u64> {
    let machine = field(&fs::read_to_string("/proc/meminfo").ok()?, "MemAvailable:")? * 1024;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let limits =
        group.ancestors().filter_map(|group| cgroup_headroom(&Path::new("/sys/fs/cgroup").join(group)));
    Some(limits.fold(machine, u64::min))
}

/// Hands freed memory back to the system, which glibc's allocator does not do by itself.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions and is thread-safe.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes this process fail, without a core file, when its heap passes `bytes`. Elsewhere it does nothing.
pub fn limit_memory(bytes: u64) {
    #[cfg(unix)]
    for (resource, most) in [(rustix::process::Resource::Data, bytes), (rustix::process::Resource::Core, 0)] {
        // A lower limit that is already in force makes this fail, and does as well.
        let _ = rustix::process::setrlimit(
            resource,
            rustix::process::Rlimit { current: Some(most), maximum: Some(most) },
        );
    }
    #[cfg(not(unix))]
    let _ = bytes;
}

fn cgroup_headroom(group: &Path) -> Option<u64> {
    let read = |name: &str| fs::read_to_string(group.join(name)).ok();
    let number = |name: &str| read(name)?.trim().parse::<u64>().ok();
    let limit = number("memory.max")?;
    // Cached files count as used, yet give way at once.
    let cached = field(&read("memory.stat")?, "file")?;
    Some(limit.saturating_sub(number("memory.current")?.saturating_sub(cached)))
}

fn field(table: &str, name: &str) -> Option<u64> {
    let mut rows = table.lines().map(str::split_whitespace);
    rows.find_map(|mut row| (row.next() == Some(name)).then(|| row.next()?.parse().ok()))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cgroup_has_its_limit_left_less_what_cannot_be_dropped() {
        let group = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(group.path().join(name), text).unwrap();
        write("memory.current", "900\n");
        write("memory.stat", "anon 300\nfile_mapped 5\nfile 600\n");
        write("memory.max", "1000\n");
        assert_eq!(cgroup_headroom(group.path()), Some(700));
        write("memory.max", "max\n");
        assert_eq!(cgroup_headroom(group.path()), None);
    }
}
