//! One running command: its merged output, its deadline, and the end of its process group.

use std::fmt;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::step::Invocation;
use crate::answer::SIGNAL_STATUS;
use crate::platform::{self, Interrupt};
use crate::probe::spool::Draft;
use crate::text::decode::Decoder;
use crate::text::lines::Scrubbed;
use crate::text::scrub::Scrubber;

/// How long processes get to say their last words: after the command's own end, and after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
const MAX_POLL: Duration = Duration::from_millis(20);
/// As `timeout` and the shells have them.
const TIMED_OUT_STATUS: i32 = 124;
const CANNOT_RUN_STATUS: i32 = 126;
const NOT_FOUND_STATUS: i32 = 127;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut {
        by_policy: bool,
    },
    /// This process got the signal, and ended the command.
    Interrupted(i32),
}

impl Ending {
    /// As a shell, or `timeout`, would give it.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(signal) | Self::Interrupted(signal) => SIGNAL_STATUS + signal,
            Self::TimedOut { .. } => TIMED_OUT_STATUS,
        }
    }

    /// A shell reports its own child's signal as 128 plus the number.
    pub fn signal(self) -> Option<&'static str> {
        platform::signal_name(
            self.status().checked_sub(SIGNAL_STATUS).filter(|signal| (1..32).contains(signal))?,
        )
    }

    fn of(status: ExitStatus) -> Self {
        platform::ending_signal(status)
            .map_or_else(|| Self::Exited(status.code().unwrap_or(1)), Self::Signalled)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}", self.status())?;
        match (self, self.signal()) {
            (Self::TimedOut { by_policy: true }, _) => f.write_str(" (timed out)"),
            (Self::TimedOut { .. }, _) => f.write_str(" (timed out; raise --timeout)"),
            (Self::Interrupted(_), Some(signal)) => write!(f, " (interrupted by {signal})"),
            (_, Some(signal)) => write!(f, " ({signal})"),
            (_, None) => Ok(()),
        }
    }
}

pub struct Limits<'a> {
    pub deadline: Option<Instant>,
    pub is_deadline_by_policy: bool,
    pub memory_bytes: Option<u64>,
    pub file_bytes: Option<u64>,
    pub interrupt: &'a Interrupt,
}

/// Runs `invocations` until one fails, with their scrubbed output going to `draft`. Also returns notes.
pub fn run_in_turn(
    invocations: &[Invocation],
    cwd: &Path,
    limits: &Limits<'_>,
    scrubber: &Scrubber,
    draft: &mut Draft,
) -> (Ending, Vec<String>) {
    let (mut ending, mut notes) = (Ending::Exited(0), Vec::new());
    for (program, arguments) in invocations.iter().filter_map(|words| words.split_first()) {
        let mut command = platform::command(program, arguments);
        command.current_dir(cwd);
        platform::limit_resources(&mut command, limits.memory_bytes, limits.file_bytes);
        ending = match Supervised::start(command, limits) {
            Ok(child) => child.capture(scrubber, draft, &mut notes),
            Err(error) => {
                let missing = if cwd.is_dir() {
                    program.display().to_string()
                } else {
                    format!("in {}", cwd.display())
                };
                draft.push(&scrubber.redact(&format!("cannot run {missing}: {error}\n")));
                Ending::Exited(if error.kind() == io::ErrorKind::NotFound {
                    NOT_FOUND_STATUS
                } else {
                    CANNOT_RUN_STATUS
                })
            }
        };
        if ending.status() != 0 {
            break;
        }
    }
    (ending, notes)
}

/// Reads as the child's output, and ends when the child does or must.
struct Supervised<'a> {
    child: platform::Group,
    limits: &'a Limits<'a>,
    /// Filled by a thread of its own, which can be left behind if a stray process keeps the pipe open.
    chunks: Option<Receiver<Vec<u8>>>,
    unread: Cursor<Vec<u8>>,
    exit: Option<(Ending, Instant)>,
    /// Why and when the group was asked to end.
    stop: Option<(Ending, Instant)>,
}

impl<'a> Supervised<'a> {
    fn start(mut command: Command, limits: &'a Limits<'a>) -> io::Result<Self> {
        // One pipe for both streams keeps their order without touching the command line.
        let (mut output, input) = io::pipe()?;
        let child =
            platform::Group::spawn(command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input))?;
        let (sender, chunks) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                match output.read(&mut buffer) {
                    Ok(read @ 1..) if sender.send(buffer[..read].to_vec()).is_ok() => {}
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => break,
                }
            }
        });
        Ok(Self { child, limits, chunks: Some(chunks), unread: Cursor::default(), exit: None, stop: None })
    }

    fn capture(mut self, scrubber: &Scrubber, draft: &mut Draft, notes: &mut Vec<String>) -> Ending {
        let read = Decoder::new(&mut self).and_then(|mut decoder| {
            if decoder.is_binary() {
                return Err(io::Error::other("it is binary data"));
            }
            Scrubbed::new(scrubber).read(&mut decoder, |piece| draft.push_piece(piece))
        });
        if let Err(error) = read {
            notes.push(format!("some output was not kept, because {error}"));
            let _ = io::copy(&mut self, &mut io::sink());
        }
        if self.stop.is_some() {
            self.child.end();
        }
        let exit = self.child.wait().map_or(Ending::Exited(1), Ending::of);
        if self.stop.is_some_and(|(why, _)| why == exit) {
            notes.push("a background process still held the output and was ended".to_owned());
        }
        self.stop.map_or(exit, |(why, _)| why)
    }

    /// Looks at the child and the clock, and tells whether there is anything left to wait for.
    fn is_over(&mut self) -> bool {
        let now = Instant::now();
        if self.exit.is_none() {
            self.exit = self.child.try_wait().ok().flatten().map(|status| (Ending::of(status), now));
        }
        if self.exit.is_some() && self.chunks.is_none() {
            return true;
        }
        if let Some((_, since)) = self.stop {
            return now > since + GRACE;
        }
        let why = match self.exit {
            Some((ending, since)) => (now > since + GRACE).then_some(ending),
            None if self.limits.deadline.is_some_and(|deadline| now >= deadline) => {
                Some(Ending::TimedOut { by_policy: self.limits.is_deadline_by_policy })
            }
            None => self.limits.interrupt.signal().map(Ending::Interrupted),
        };
        if let Some(why) = why {
            self.child.ask_to_end();
            self.stop = Some((why, now));
        }
        false
    }
}

impl Read for Supervised<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut pause = Duration::from_micros(50);
        loop {
            let read = self.unread.read(buffer)?;
            if read > 0 || buffer.is_empty() || self.is_over() {
                return Ok(read);
            }
            match self.chunks.as_ref().map(|chunks| chunks.recv_timeout(MAX_POLL)) {
                Some(Ok(chunk)) => self.unread = Cursor::new(chunk),
                Some(Err(RecvTimeoutError::Timeout)) => {}
                Some(Err(RecvTimeoutError::Disconnected)) => self.chunks = None,
                None => {
                    std::thread::sleep(pause);
                    pause = MAX_POLL.min(pause * 2);
                }
            }
        }
    }
}
