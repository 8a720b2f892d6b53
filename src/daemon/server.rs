//! The daemon's own side: answering connections, evicting workspaces and knowing when to exit.

use std::io::{BufReader, Read};
use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::protocol::{Address, Info, Question, Response, build_of, receive, send};
use crate::cancellation::Cancellation;
use crate::env::Env;
use crate::error::{Context, Result};
use crate::index::pool::Pool;
use crate::index::trigram::Store;
use crate::panics::lock;
use crate::platform::{self, Listener, Stream};
use crate::policy::Policy;
use crate::state::Lock;
use crate::tools::Request;

const TICK: Duration = Duration::from_millis(500);
/// A client that neither sends nor reads must not hold a thread for ever.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_QUESTION_BYTES: u64 = 8 << 20;
const MAX_WAITING_THREADS: isize = 3;

struct Server {
    address: Address,
    build: String,
    pool: Pool,
    started: Instant,
    last_call: Mutex<Instant>,
    stop: Sender<()>,
    listener: Listener,
    /// The threads that wait for a connection.
    waiting: AtomicIsize,
}

/// Serves until it is told to stop, or its socket or state folder is gone. Unless it `stays`, idleness ends it too.
///
/// The process must end soon after: work in other threads is abandoned, which every store survives.
pub fn serve(env: &Env, stays: bool) -> Result<()> {
    let (state, limits) = (&env.state, &env.config.index);
    let address = Address::of(state)?;
    let life = Lock::acquire(&address.life_lock(), Duration::from_secs(1))
        .context(|| "a daemon is running already")?;
    let listener = Listener::bind(&address.socket)
        .context(|| format!("cannot listen on {}", address.socket.display()))?;
    let ours = address.identity();
    let (stop, stopped) = mpsc::channel();
    let server = Arc::new(Server {
        address: address.clone(),
        build: build_of(&std::env::current_exe().unwrap_or_default()),
        pool: Pool::new(state, env.fault_log(), true),
        started: Instant::now(),
        last_call: Mutex::new(Instant::now()),
        stop,
        listener,
        waiting: AtomicIsize::new(0),
    });
    server.add_worker();
    Store::prune(state);
    while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) && address.identity() == ours {
        server.pool.evict(limits);
        if !stays && lock(&server.last_call).elapsed() > limits.idle_time() && !server.pool.is_busy() {
            break;
        }
    }
    if address.identity()[1] == ours[1] {
        let _ = std::fs::remove_file(&address.socket);
    }
    // Whoever waits for the lock waits for the process to be gone.
    std::mem::forget(life);
    Ok(())
}

impl Server {
    /// Adds a thread that answers connections. Without one, the client gives up and answers by itself.
    fn add_worker(self: &Arc<Self>) {
        let server = self.clone();
        if std::thread::Builder::new().spawn(move || server.work()).is_ok() {
            self.waiting.fetch_add(1, Ordering::SeqCst);
        }
    }

    /// Threads are kept, since starting one costs a good part of a query. One is always left waiting.
    fn work(self: Arc<Self>) {
        loop {
            let Ok(stream) = self.listener.accept() else {
                // Out of descriptors, most likely; requests that end will free some.
                std::thread::sleep(TICK);
                continue;
            };
            if self.waiting.fetch_sub(1, Ordering::SeqCst) <= 1 {
                self.add_worker();
            }
            // A client that went away needs no answer.
            let _ = self.converse(Arc::new(stream));
            if self.waiting.load(Ordering::SeqCst) >= MAX_WAITING_THREADS {
                return;
            }
            self.waiting.fetch_add(1, Ordering::SeqCst);
        }
    }

    fn converse(&self, connection: Arc<Stream>) -> std::io::Result<()> {
        let stream = &*connection;
        stream.set_read_timeout(Some(CLIENT_TIMEOUT))?;
        stream.set_write_timeout(Some(CLIENT_TIMEOUT))?;
        let question = receive(&mut BufReader::new(stream.take(MAX_QUESTION_BYTES)), &mut Vec::new())?;
        let watched = connection.clone();
        let response =
            Cancellation::during(move || platform::has_hung_up(&watched), || self.respond(&question))?;
        let sent = send(stream, &response);
        if matches!(question, Question::Stop) {
            let _ = self.stop.send(());
        }
        sent
    }

    fn respond(&self, question: &Question) -> std::io::Result<Response> {
        Ok(match question {
            Question::Ping | Question::Stop => Response::Alive(self.info()),
            Question::Progress(root) => {
                Response::Progress(self.pool.peek(root).and_then(|workspace| workspace.progress()))
            }
            Question::Call { build, .. } if *build != self.build => Response::OtherBuild,
            Question::Call { call, .. } => {
                let request: Request = serde_json::from_str(call.get())?;
                if !Policy::has_same_paths_with(request.call.settings_file.as_deref()) {
                    return Ok(Response::OtherPolicy);
                }
                let answer = request.answer(&self.pool);
                *lock(&self.last_call) = Instant::now();
                Response::Answer(answer)
            }
        })
    }

    fn info(&self) -> Info {
        Info {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            build: self.build.clone(),
            socket: self.address.socket.clone(),
            uptime_seconds: self.started.elapsed().as_secs(),
            workspaces: self.pool.roots().len(),
            heap_bytes: platform::heap_bytes(),
        }
    }
}
