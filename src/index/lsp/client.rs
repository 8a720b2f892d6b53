//! One running language server. No wait outlasts the deadline, and its processes end when this is dropped.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use serde_json::{Value, json};
use url::Url;

use super::pipes;
use super::servers::Server;
use crate::error::{Context, Error, Result};
use crate::platform::{self, Interrupt};
use crate::text::budget::clip;
use crate::text::{terminal, units};

const POLL: Duration = Duration::from_millis(50);
/// How long a server gets to end by itself, and to say why it did.
const GRACE: Duration = Duration::from_secs(1);
/// Requests that are under way together.
const WINDOW: usize = 32;
/// Some servers answer with nothing while they load, and do not say so. The first answers are doubted this long.
const SILENT_LOADING: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
const MAX_RETRIES: u32 = 5;
const MAX_COMPLAINT_BYTES: usize = 300;

type Reply = Result<Value, ResponseError>;

pub struct Client<'a> {
    child: platform::Group,
    outgoing: Sender<Message>,
    incoming: Receiver<std::io::Result<Message>>,
    error_lines: Receiver<String>,
    interrupt: &'a Interrupt,
    started: Instant,
    timeout: Duration,
    requests: i32,
    /// The tokens of the work that it has begun and not ended.
    tasks: HashSet<String>,
    /// rust-analyzer's own word for it.
    is_loading: bool,
    /// Whether it was at work at any time since the last questions were sent.
    was_busy: bool,
    quiet_since: Instant,
    pub has_answered: bool,
    /// The last error that it reported.
    pub complaint: Option<String>,
}

impl<'a> Client<'a> {
    pub fn start(
        server: &Server,
        program: &Path,
        root: &Path,
        timeout: Duration,
        interrupt: &'a Interrupt,
    ) -> Result<Self> {
        let action = || format!("cannot run {}", program.display());
        let ((input_end, mut input), (output, output_end)) =
            (std::io::pipe().context(action)?, std::io::pipe().context(action)?);
        let (errors, errors_end) = std::io::pipe().context(action)?;
        let child = platform::Group::spawn(
            Command::new(program)
                .args(server.arguments)
                .current_dir(root)
                .stdin(Stdio::from(input_end))
                .stdout(output_end)
                .stderr(errors_end),
        )
        .context(action)?;
        // Each pipe has a thread, so that a server that neither reads nor writes cannot hold up this one.
        let (outgoing, to_write) = mpsc::channel::<Message>();
        std::thread::spawn(move || to_write.iter().try_for_each(|message| message.write(&mut input)));
        let (read, incoming) = mpsc::sync_channel(WINDOW);
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            while let Some(message) = pipes::read_message(&mut output).transpose()
                && read.send(message).is_ok()
            {}
        });
        let (last_line, error_lines) = mpsc::channel();
        std::thread::spawn(move || {
            let is_error = |line: &str| line.to_lowercase().contains("error");
            let telling = pipes::lines(BufReader::new(errors))
                .filter(|line| !line.trim().is_empty())
                .reduce(|kept, next| if is_error(&kept) && !is_error(&next) { kept } else { next });
            telling.map(|line| last_line.send(line))
        });
        let started = Instant::now();
        let mut client = Self {
            child,
            outgoing,
            incoming,
            error_lines,
            interrupt,
            started,
            timeout,
            requests: 0,
            tasks: HashSet::default(),
            is_loading: false,
            was_busy: false,
            quiet_since: started,
            has_answered: false,
            complaint: None,
        };
        client.initialize(server, root)?;
        Ok(client)
    }

    fn initialize(&mut self, server: &Server, root: &Path) -> Result<()> {
        let uri = address(root)?;
        let parameters = json!({
            "processId": std::process::id(),
            "clientInfo": { "name": "cctx" },
            "rootUri": uri,
            "workspaceFolders": [{ "uri": uri, "name": "root" }],
            "initializationOptions": serde_json::from_str::<Value>(server.options).context(|| server.program)?,
            "capabilities": {
                "textDocument": { "definition": { "linkSupport": true } },
                "window": { "workDoneProgress": true },
                "experimental": { "serverStatusNotification": true },
            },
        });
        if let Some(Err(error)) = self.ask("initialize", [parameters])?.pop() {
            return Err(Error::user(format!("it refused to start: {}", brief(&error.message))));
        }
        self.notify("initialized", json!({}));
        self.quiet_since = Instant::now();
        Ok(())
    }

    /// The answer for each line and UTF-16 column of a file, both from 0. It is a list of locations, perhaps empty.
    pub fn definitions(
        &mut self,
        file: &Path,
        language_id: &str,
        text: &str,
        positions: &[(u32, usize)],
    ) -> Result<Vec<Vec<Value>>> {
        let uri = address(file)?;
        let document = json!({ "uri": uri, "languageId": language_id, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let mut answers = vec![Vec::new(); positions.len()];
        let (mut retries, mut was_blank) = (0, !self.has_answered);
        loop {
            self.wait_until_loaded()?;
            let open: Vec<usize> = (0..answers.len()).filter(|at| answers[*at].is_empty()).collect();
            let questions = open.iter().map(|at| positions[*at]).map(|(line, character)| {
                json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } })
            });
            for (at, reply) in open.iter().zip(self.ask("textDocument/definition", questions)?) {
                match reply {
                    Ok(Value::Array(locations)) => answers[*at] = locations,
                    Ok(Value::Null) => {}
                    Ok(location) => answers[*at] = vec![location],
                    Err(error) if is_passing(&error) => self.was_busy = true,
                    Err(error) => self.complaint = Some(brief(&error.message)),
                }
            }
            let is_blank = was_blank && answers.iter().all(Vec::is_empty);
            // It may have finished loading between two of these questions.
            self.was_busy |= was_blank && !is_blank;
            was_blank = is_blank;
            let may_know_more = (self.was_busy && retries < MAX_RETRIES)
                || (is_blank && self.quiet_since.elapsed() < SILENT_LOADING);
            if !may_know_more || !answers.iter().any(Vec::is_empty) {
                break;
            }
            retries += u32::from(self.was_busy);
            let paused = Instant::now();
            while paused.elapsed() < RETRY_PAUSE {
                self.receive()?;
            }
        }
        self.has_answered |= !answers.iter().all(Vec::is_empty);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
        Ok(answers)
    }

    /// Once it has answered, its tasks are the checks of open files, which do not matter.
    fn is_busy(&self) -> bool {
        self.is_loading || (!self.has_answered && !self.tasks.is_empty())
    }

    fn wait_until_loaded(&mut self) -> Result<()> {
        while self.is_busy() {
            self.receive()?;
        }
        self.was_busy = false;
        Ok(())
    }

    fn ask(&mut self, method: &str, questions: impl IntoIterator<Item = Value>) -> Result<Vec<Reply>> {
        let (mut questions, mut replies) = (questions.into_iter(), Vec::new());
        let mut awaited = HashMap::default();
        loop {
            for parameters in questions.by_ref().take(WINDOW - awaited.len()) {
                awaited.insert(self.request(method, parameters), replies.len());
                replies.push(Ok(Value::Null));
            }
            if awaited.is_empty() {
                return Ok(replies);
            }
            if let Some(response) = self.receive()?
                && let Some(at) = awaited.remove(&response.id)
            {
                replies[at] = response.response_result;
            }
        }
    }

    /// Waits a moment for a message, and deals with it unless it is a response.
    fn receive(&mut self) -> Result<Option<Response>> {
        if self.interrupt.signal().is_some() {
            return Err(Error::user("interrupted"));
        }
        if self.started.elapsed() >= self.timeout {
            let what = if self.has_answered { "finished" } else { "loaded" };
            return Err(Error::user(format!("it had not {what} after {}", units::duration(self.timeout)))
                .hint("raise --timeout, or run it again to go on"));
        }
        match self.incoming.recv_timeout(POLL) {
            Ok(Ok(Message::Response(response))) => return Ok(Some(response)),
            Ok(Ok(Message::Request(request))) => {
                // Its own defaults stand for every setting that it asks about.
                let settings = request.params["items"].as_array().map(|items| vec![Value::Null; items.len()]);
                self.send(Response::new_ok(request.id, settings));
            }
            Ok(Ok(Message::Notification(notification))) => self.note(&notification),
            Ok(Err(error)) => {
                return Err(Error::user(format!(
                    "it does not speak the protocol: {}",
                    brief(&error.to_string())
                )));
            }
            // A process that it started may still hold the pipe.
            Err(RecvTimeoutError::Timeout) if matches!(self.child.try_wait(), Ok(None)) => {}
            Err(_) => {
                self.child.end();
                let last_words = self.error_lines.recv_timeout(GRACE).ok().or(self.complaint.take());
                let cause = last_words.map(|words| format!(": {}", brief(&words))).unwrap_or_default();
                return Err(Error::user(format!("it ended early{cause}")));
            }
        }
        Ok(None)
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let message = params["message"].as_str().map(brief);
        let was_busy = self.is_busy();
        match (method.as_str(), params["value"]["kind"].as_str()) {
            ("$/progress", Some("begin")) => drop(self.tasks.insert(params["token"].to_string())),
            ("$/progress", Some("end")) => drop(self.tasks.remove(&params["token"].to_string())),
            ("experimental/serverStatus", _) => {
                self.is_loading = params["quiescent"] == false;
                self.complaint = message.filter(|_| params["health"] != "ok");
            }
            ("window/showMessage", _) if params["type"] == 1 => self.complaint = message,
            _ => {}
        }
        if was_busy || self.is_busy() {
            (self.was_busy, self.quiet_since) = (true, Instant::now());
        }
    }

    fn request(&mut self, method: &str, parameters: Value) -> RequestId {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.to_owned(), parameters));
        self.requests.into()
    }

    fn notify(&self, method: &str, parameters: Value) {
        self.send(Notification::new(method.to_owned(), parameters));
    }

    fn send(&self, message: impl Into<Message>) {
        // If the server has gone, the next wait for it says so.
        let _ = self.outgoing.send(message.into());
    }
}

impl Drop for Client<'_> {
    /// A server that may end by itself also removes its temporary files.
    fn drop(&mut self) {
        (self.started, self.timeout) = (Instant::now(), GRACE);
        if self.ask("shutdown", [Value::Null]).is_ok() {
            self.notify("exit", Value::Null);
            while self.receive().is_ok() {}
        }
        self.child.end();
        let _ = self.child.wait();
    }
}

fn is_passing(error: &ResponseError) -> bool {
    [ErrorCode::ContentModified, ErrorCode::ServerCancelled, ErrorCode::ServerNotInitialized]
        .iter()
        .any(|code| *code as i32 == error.code)
}

fn address(path: &Path) -> Result<String> {
    let no_address = |()| Error::user(format!("{} has no file address", path.display()));
    Url::from_file_path(path).map(String::from).map_err(no_address)
}

fn brief(text: &str) -> String {
    clip(&terminal::one_line(text), MAX_COMPLAINT_BYTES).into_owned()
}
