//! How much memory this process holds, how much the machine has, and how much is left.

pub use self::system::{heap_bytes, machine_memory};

#[derive(Default)]
pub struct MachineMemory {
    pub physical_bytes: Option<u64>,
    /// What could still be taken. On Linux, the least of the machine's and of each enclosing cgroup's.
    pub available_bytes: Option<u64>,
}

/// Hands freed memory back to the system, which glibc's allocator does not do by itself.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions and is thread-safe.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes this process fail, without a core file, when its heap passes `bytes`. macOS does not keep to it.
pub fn limit_memory(bytes: u64) {
    #[cfg(unix)]
    for (resource, most) in [(rustix::process::Resource::Data, bytes), (rustix::process::Resource::Core, 0)] {
        // A lower limit that is already in force makes this fail, and does as well.
        let _ = rustix::process::setrlimit(
            resource,
            rustix::process::Rlimit { current: Some(most), maximum: Some(most) },
        );
    }
    #[cfg(windows)]
    let _ = super::windows::job::limit_own_memory(bytes);
}

/// Makes a failed allocation end this process with an error and `status`, where it would abort. Not on Windows.
///
/// Stable Rust has no hook for that. An allocator of our own would also end the process for the allocations that
/// may fail, such as that of `fs::read`. So the abort is caught, and `errno` tells what led to it.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn on_out_of_memory_exit(status: u8) {
    #[cfg(unix)]
    {
        use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

        const MESSAGE: &str = "error: cctx ran out of memory\n\
            hint: give it less input or more memory; `pctx log` searches a text of any size\n";
        static STATUS: AtomicU8 = AtomicU8::new(0);

        extern "C" fn on_abort(_signal: libc::c_int) {
            if std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
                // SAFETY: both calls are safe in a signal handler, and the length is the message's.
                unsafe {
                    libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
                    libc::_exit(STATUS.load(Relaxed).into());
                }
            }
            // SAFETY: as above. The signal is delivered once the handler has returned.
            unsafe {
                libc::signal(libc::SIGABRT, libc::SIG_DFL);
                libc::raise(libc::SIGABRT);
            }
        }

        STATUS.store(status, Relaxed);
        // SAFETY: the handler allocates nothing and takes no lock.
        unsafe { libc::signal(libc::SIGABRT, on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    }
}

/// Linux. On another Unix these files are missing, and nothing is known.
#[cfg(not(any(windows, target_os = "macos")))]
mod system {
    use std::fs;
    use std::path::Path;

    use crate::platform::memory::MachineMemory;

    /// Bytes of this process that the system cannot drop, which leaves out mapped files.
    pub fn heap_bytes() -> Option<u64> {
        Some(field(&fs::read_to_string("/proc/self/status").ok()?, "RssAnon:")? * 1024)
    }

    pub fn machine_memory() -> MachineMemory {
        let Ok(table) = fs::read_to_string("/proc/meminfo") else { return MachineMemory::default() };
        let bytes = |name| Some(field(&table, name)? * 1024);
        MachineMemory {
            physical_bytes: bytes("MemTotal:"),
            available_bytes: bytes("MemAvailable:").map(within_cgroups),
        }
    }

    fn within_cgroups(available_bytes: u64) -> u64 {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let group = Path::new(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
        let limits =
            group.ancestors().filter_map(|group| cgroup_headroom(&Path::new("/sys/fs/cgroup").join(group)));
        limits.fold(available_bytes, u64::min)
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

#[cfg(target_os = "macos")]
mod system {
    use std::ffi::CStr;

    use crate::platform::memory::MachineMemory;

    /// The figure that Activity Monitor shows.
    pub fn heap_bytes() -> Option<u64> {
        // SAFETY: the structure is plain numbers, and is the one that the version names.
        unsafe {
            let mut usage: libc::rusage_info_v2 = std::mem::zeroed();
            let status = libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
            (status == 0).then_some(usage.ri_phys_footprint)
        }
    }

    pub fn machine_memory() -> MachineMemory {
        let physical_bytes = kernel_number(c"hw.memsize");
        let percent_free = kernel_number(c"kern.memorystatus_level");
        let available_bytes = physical_bytes.zip(percent_free).map(|(bytes, percent)| bytes / 100 * percent);
        MachineMemory { physical_bytes, available_bytes }
    }

    /// One of four bytes fills the low half, since every Mac is little-endian.
    fn kernel_number(name: &CStr) -> Option<u64> {
        let (mut number, mut size) = (0u64, size_of::<u64>());
        // SAFETY: `size` is that of `number`.
        let status = unsafe {
            libc::sysctlbyname(name.as_ptr(), (&raw mut number).cast(), &mut size, std::ptr::null_mut(), 0)
        };
        (status == 0).then_some(number)
    }
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    use crate::platform::memory::MachineMemory;

    /// Its private bytes, which leaves out mapped files.
    pub fn heap_bytes() -> Option<u64> {
        let mut counters = PROCESS_MEMORY_COUNTERS::default();
        let size = size_of_val(&counters) as u32;
        // SAFETY: `size` is that of `counters`.
        let is_known = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) } != 0;
        is_known.then_some(counters.PagefileUsage as u64)
    }

    pub fn machine_memory() -> MachineMemory {
        let mut status =
            MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
        // SAFETY: the structure states its own size.
        if unsafe { GlobalMemoryStatusEx(&mut status) } == 0 {
            return MachineMemory::default();
        }
        MachineMemory {
            physical_bytes: Some(status.ullTotalPhys),
            available_bytes: Some(status.ullAvailPhys),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_holds_this_process_and_what_is_left() {
        let machine = machine_memory();
        let physical = machine.physical_bytes.unwrap();
        assert!((1..physical).contains(&heap_bytes().unwrap()));
        assert!((1..=physical).contains(&machine.available_bytes.unwrap()));
    }
}
