//! A model behind Ollama, Text Embeddings Inference (TEI) or Amazon Bedrock.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

use super::bedrock;
use super::settings::{Credentials, KEY_VARIABLE, Settings};
use crate::cancellation::Cancellation;
use crate::config::EmbeddingBackend;
use crate::error::{Error, Result};
use crate::fetch::{self, Call, Cause, Client, Failure};
use crate::text::budget::clip;
use crate::text::terminal::flatten;
use crate::variables::Variables;

const OLLAMA: &str = "http://127.0.0.1:11434";
const TEI: &str = "http://127.0.0.1:3000";
/// Half of what TEI takes by default, and a few seconds for Ollama on a processor.
const BATCH: usize = 16;
/// Long enough for Ollama to load a small model.
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const BUILD_TIMEOUT: Duration = Duration::from_secs(180);
/// The waits double, and so add up to over the minute by which Bedrock counts its quotas.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const MAX_WAIT: Duration = Duration::from_secs(60);
const THROTTLED_RETRIES: u32 = 8;
const FAULT_RETRIES: u32 = 3;
const MAX_REPLY_BYTES: u64 = 32 << 20;
const MAX_REASON_BYTES: usize = 160;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Someone waits, and words can answer instead: one short attempt.
    Query,
    /// A busy server is waited for.
    Build,
}

pub struct Server {
    settings: Settings,
    url: Url,
    for_queries: Client,
    for_builds: Client,
}

/// What came back in place of vectors.
enum Refusal {
    Unreached(Failure),
    Status { status: StatusCode, body: Vec<u8>, retry_after: Option<Duration> },
}

#[derive(Deserialize)]
struct OllamaReply {
    embeddings: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
struct TitanReply {
    embedding: Vec<f32>,
}

impl Server {
    pub fn new(settings: &Settings) -> Result<Self> {
        let (default_origin, path) = match settings.backend() {
            EmbeddingBackend::Bedrock if settings.credentials.is_none() => {
                return Err(Error::user("Bedrock needs credentials").hint(
                    "set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; \
                     `aws configure export-credentials --format env` prints a profile's",
                ));
            }
            EmbeddingBackend::Bedrock => (bedrock::origin(settings), bedrock::path(&settings.model)),
            EmbeddingBackend::Tei => (Ok(TEI.to_owned()), "/embed".to_owned()),
            _ => (Ok(OLLAMA.to_owned()), "/api/embed".to_owned()),
        };
        let origin = settings.url.clone().map_or(default_origin, Ok)?;
        let url = fetch::parse_url(&format!("{}{path}", origin.trim().trim_end_matches('/')))
            .map_err(|error| error.hint(format!("set embeddings.url to an address such as {OLLAMA}")))?;
        if settings.credentials.is_some() && url.scheme() != "https" && !fetch::is_loopback(&url) {
            return Err(Error::user("credentials are not sent to another machine over plain http")
                .hint("give embeddings.url an https address"));
        }
        let client = |timeout| Client::new(timeout, Variables::Process);
        Ok(Self {
            settings: settings.clone(),
            url,
            for_queries: client(QUERY_TIMEOUT),
            for_builds: client(BUILD_TIMEOUT),
        })
    }

    pub fn batch_size(&self) -> usize {
        // Titan takes one text a request.
        if self.settings.backend() == EmbeddingBackend::Bedrock { 1 } else { BATCH }
    }

    pub fn workers(&self) -> usize {
        if self.settings.backend() == EmbeddingBackend::Bedrock { 8 } else { 2 }
    }

    pub fn embed(&self, texts: &[String], urgency: Urgency) -> Result<Vec<Vec<f32>>> {
        let mut retries = 0;
        loop {
            let refusal = match self.post(self.call(texts)?, urgency) {
                Ok(body) => return self.vectors_in(&body),
                Err(refusal) => refusal,
            };
            let (most_retries, asked_wait) = match &refusal {
                Refusal::Status { status, retry_after, .. } => match status.as_u16() {
                    // TEI has both for a batch above the limit that it was started with.
                    413 | 422 if texts.len() > 1 => {
                        let (first, second) = texts.split_at(texts.len() / 2);
                        return Ok([self.embed(first, urgency)?, self.embed(second, urgency)?].concat());
                    }
                    429 => (THROTTLED_RETRIES, *retry_after),
                    408 | 500 | 502..=504 => (FAULT_RETRIES, *retry_after),
                    _ => (0, None),
                },
                Refusal::Unreached(failure) if failure.kind == Cause::Connection => (FAULT_RETRIES, None),
                Refusal::Unreached(_) => (0, None),
            };
            if urgency == Urgency::Query || retries >= most_retries {
                return Err(self.explain(refusal));
            }
            std::thread::sleep(asked_wait.unwrap_or(FIRST_WAIT * 2_u32.pow(retries)).min(MAX_WAIT));
            Cancellation::current().check()?;
            retries += 1;
        }
    }

    fn call(&self, texts: &[String]) -> Result<Call> {
        let body = match self.settings.backend() {
            EmbeddingBackend::Bedrock => json!({ "inputText": texts.concat() }),
            EmbeddingBackend::Tei => json!({ "inputs": texts, "truncate": true }),
            _ => json!({ "model": self.settings.model, "input": texts, "truncate": true }),
        };
        let body = body.to_string().into_bytes();
        let proof = match self.settings.credentials.clone() {
            None => Vec::new(),
            Some(Credentials::Bearer(key)) => vec![("authorization", format!("Bearer {key}"))],
            Some(Credentials::Aws { key_id, secret, session_token }) => {
                let key = aws_credential_types::Credentials::new(key_id, secret, session_token, None, "cctx");
                bedrock::signature(&self.settings, key, &self.url, &body)?
            }
        };
        let mut headers = HeaderMap::new();
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        for (name, value) in proof {
            let value = HeaderValue::try_from(value).map_err(|_| {
                Error::user("the key holds a character that no header may").hint(self.credentials_hint())
            })?;
            headers.insert(name, value);
        }
        Ok(Call { method: Method::POST, url: self.url.clone(), headers, body: Some(body.into()) })
    }

    fn post(&self, call: Call, urgency: Urgency) -> Result<Vec<u8>, Refusal> {
        let client = if urgency == Urgency::Query { &self.for_queries } else { &self.for_builds };
        let mut response = client.send(call).map_err(Refusal::Unreached)?;
        let mut body = Vec::new();
        response.read_into(&mut body, MAX_REPLY_BYTES).map_err(Refusal::Unreached)?;
        if response.status.is_success() {
            return Ok(body);
        }
        let seconds = response.header("retry-after").and_then(|seconds| seconds.parse().ok());
        Err(Refusal::Status { status: response.status, body, retry_after: seconds.map(Duration::from_secs) })
    }

    fn vectors_in(&self, body: &[u8]) -> Result<Vec<Vec<f32>>> {
        let vectors = match self.settings.backend() {
            EmbeddingBackend::Bedrock => {
                serde_json::from_slice(body).map(|it: TitanReply| vec![it.embedding])
            }
            EmbeddingBackend::Tei => serde_json::from_slice(body),
            _ => serde_json::from_slice(body).map(|it: OllamaReply| it.embeddings),
        };
        vectors.map_err(|_| {
            Error::system(format!("{} answered with something other than vectors", self.settings.label()))
                .hint("check embeddings.backend, embeddings.url and embeddings.model")
        })
    }

    fn explain(&self, refusal: Refusal) -> Error {
        let label = self.settings.label();
        let (status, body) = match refusal {
            Refusal::Unreached(failure) => {
                let hint = match failure.kind {
                    Cause::Timeout => "check that the server is not stuck or overloaded",
                    Cause::Refused => "start the server, or correct embeddings.url",
                    Cause::Size => "check embeddings.backend, embeddings.url and embeddings.model",
                    _ => failure.hint(),
                };
                return Error::system(format!("{label} did not answer: {}", failure.message)).hint(hint);
            }
            Refusal::Status { status, body, .. } => (status, body),
        };
        let hint = match (status.as_u16(), self.settings.backend()) {
            (401 | 403, _) => self.credentials_hint(),
            (404, EmbeddingBackend::Ollama) => format!("run `ollama pull {}`", self.settings.model),
            (400 | 404, EmbeddingBackend::Bedrock) => {
                "check that embeddings.model is a Titan text embedding model of this region".to_owned()
            }
            (408 | 424 | 429 | 500.., _) => "try again later, or check the server's log".to_owned(),
            _ => "check embeddings.backend, embeddings.url and embeddings.model".to_owned(),
        };
        Error::system(format!("{label} answered HTTP {}{}", status.as_u16(), self.reason_in(&body)))
            .hint(hint)
    }

    /// The server's own words, on one line and without any key that it repeats.
    fn reason_in(&self, body: &[u8]) -> String {
        let fields: Value = serde_json::from_slice(body).unwrap_or_default();
        let Some(reason) = ["error", "message", "Message"].iter().find_map(|key| fields[key].as_str()) else {
            return String::new();
        };
        let mut reason = flatten(reason);
        if let Some(Credentials::Bearer(key) | Credentials::Aws { session_token: Some(key), .. }) =
            &self.settings.credentials
        {
            reason = reason.replace(key, "[REDACTED:token]");
        }
        format!(": {}", clip(&reason, MAX_REASON_BYTES))
    }

    fn credentials_hint(&self) -> String {
        match self.settings.backend() {
            EmbeddingBackend::Bedrock => {
                "check that the AWS credentials have not expired, and may invoke this model".to_owned()
            }
            _ => format!("set {KEY_VARIABLE} to the server's key"),
        }
    }
}
