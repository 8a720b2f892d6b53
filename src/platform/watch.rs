//! Change notices that can serve as a barrier: once a write has returned, its event can be drained.
//!
//! Only inotify on a local file system promises that. Elsewhere `notices.rs` does what can be done.

use std::ffi::OsString;

pub use self::imp::Watcher;

pub type WatchId = i32;

#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Change {
    /// The entry `name` of a watched folder was written, or else came or went.
    Entry { folder: WatchId, name: OsString, came_or_went: bool },
    /// A watched folder was deleted, or its permissions changed.
    Itself(WatchId),
    /// Events were lost, so anything may have changed.
    Unknown,
}

#[cfg(target_os = "linux")]
mod imp {
    use std::ffi::OsStr;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{Change, WatchId};
    use crate::platform::network::NETWORK_SYSTEMS;

    /// Its number in `statfs`. It often stands for another machine's files.
    const FUSE: u32 = 0x6573_5546;

    #[derive(Debug)]
    pub struct Watcher(OwnedFd);

    impl Watcher {
        pub fn new() -> Option<Self> {
            inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Self)
        }

        /// Watches the entries of `folder`. A folder that is already watched keeps its id.
        pub fn add(&self, folder: &Path) -> io::Result<WatchId> {
            // Another machine's writes raise no event.
            let system = rustix::fs::statfs(folder)?.f_type as u32;
            if system == FUSE || NETWORK_SYSTEMS.contains(&system) {
                return Err(io::ErrorKind::Unsupported.into());
            }
            let writes = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CLOSE_WRITE;
            let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            let manner = WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            Ok(inotify::add_watch(&self.0, folder, writes | names | manner)?)
        }

        pub fn remove(&self, id: WatchId) {
            // The watch of a deleted folder is gone already.
            let _ = inotify::remove_watch(&self.0, id);
        }

        /// The changes so far, without waiting.
        pub fn drain(&self) -> Vec<Change> {
            /// A writer that is faster than this reader must not hold up a query for ever.
            const MAX_EVENTS: usize = 1 << 16;
            let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
            let mut reader = inotify::Reader::new(&self.0, &mut buffer);
            let mut changes = Vec::new();
            while changes.len() < MAX_EVENTS {
                match reader.next() {
                    Ok(event) => changes.push(change(&event)),
                    Err(Errno::AGAIN) => return changes,
                    Err(Errno::INTR) => {}
                    Err(_) => break,
                }
            }
            vec![Change::Unknown]
        }
    }

    fn change(event: &inotify::Event<'_>) -> Change {
        if event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
            return Change::Unknown;
        }
        let names = ReadFlags::CREATE | ReadFlags::DELETE | ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO;
        let Some(name) = event.file_name() else { return Change::Itself(event.wd()) };
        let name = OsStr::from_bytes(name.to_bytes()).to_owned();
        Change::Entry { folder: event.wd(), name, came_or_went: event.events().intersects(names) }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use super::{Change, WatchId};

    #[derive(Debug)]
    pub enum Watcher {}

    impl Watcher {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&self, _folder: &std::path::Path) -> std::io::Result<WatchId> {
            match *self {}
        }

        pub fn remove(&self, _id: WatchId) {
            match *self {}
        }

        pub fn drain(&self) -> Vec<Change> {
            match *self {}
        }
    }
}
