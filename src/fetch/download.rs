//! A URL as another probe's source: the whole body, or a file that is read by range requests.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::header::{ACCEPT_ENCODING, RANGE};
use ureq::http::{HeaderValue, StatusCode};

use super::address::parse_url;
use super::client::{Call, Client, Response};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::text::budget::clip;
use crate::text::scrub::Scrubber;
use crate::text::terminal::flatten;

/// Enough to recognise a format, and all of a small file.
const FIRST_BYTES: u64 = 16 * 1024;
const MAX_DOWNLOAD_BYTES: u64 = 1_000_000_000;
const MAX_REASON_BYTES: usize = 200;

pub enum Download {
    Whole(Vec<u8>),
    Ranges(Arc<RemoteFile>),
}

pub struct RemoteFile {
    client: Client,
    /// Past any redirects.
    call: Call,
    length: u64,
    version: Option<String>,
    scrubber: Scrubber,
}

/// The body at `url`.
pub fn fetch(env: &Env, url: &str, timeout: Duration) -> Result<Vec<u8>> {
    let fetched = Client::new(timeout, env.variables).send(Call::get(parse_url(url)?));
    fetched
        .map_err(Error::from)
        .and_then(|mut response| body(&mut response, &env.scrubber))
        .context(|| format!("cannot fetch {url}"))
}

/// The body at `url`, unless the server has ranges and `seeks` finds a format that is read in parts.
pub fn download(env: &Env, url: &str, timeout: Duration, seeks: fn(&[u8]) -> bool) -> Result<Download> {
    let (client, call) = (Client::new(timeout, env.variables), Call::get(parse_url(url)?));
    let download = || -> Result<Download> {
        let mut first = client.send(ranged(call.clone(), 0..FIRST_BYTES))?;
        if first.status == StatusCode::RANGE_NOT_SATISFIABLE {
            return body(&mut client.send(call)?, &env.scrubber).map(Download::Whole);
        }
        let head = body(&mut first, &env.scrubber)?;
        match total_length(&first) {
            _ if first.status != StatusCode::PARTIAL_CONTENT => Ok(Download::Whole(head)),
            Some(length) if length == head.len() as u64 => Ok(Download::Whole(head)),
            Some(length) if seeks(&head) => {
                let version = first.header("etag").map(str::to_owned);
                Ok(Download::Ranges(Arc::new(RemoteFile {
                    client,
                    call: first.call,
                    length,
                    version,
                    scrubber: env.scrubber.clone(),
                })))
            }
            _ => body(&mut client.send(call)?, &env.scrubber).map(Download::Whole),
        }
    };
    download().context(|| format!("cannot fetch {url}"))
}

impl RemoteFile {
    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn range(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let mut response = self.client.send(ranged(self.call.clone(), range.clone()))?;
        let bytes = body(&mut response, &self.scrubber)?;
        let is_as_asked = response
            .header("content-range")
            .is_some_and(|given| given.starts_with(&format!("bytes {}-", range.start)))
            && bytes.len() as u64 == range.end - range.start;
        let is_same_file = total_length(&response) == Some(self.length)
            && response.header("etag") == self.version.as_deref();
        if !is_as_asked || !is_same_file {
            return Err(Error::system(
                "the file changed while it was read, or the server sent another range of it",
            )
            .hint("try again, or download it first"));
        }
        Ok(bytes)
    }
}

fn ranged(mut call: Call, range: Range<u64>) -> Call {
    if let Ok(value) = HeaderValue::try_from(format!("bytes={}-{}", range.start, range.end - 1)) {
        call.headers.insert(RANGE, value);
    }
    // A range of a packed body cannot be unpacked.
    call.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    call
}

fn total_length(response: &Response) -> Option<u64> {
    response.header("content-range")?.rsplit_once('/')?.1.trim().parse().ok()
}

fn body(response: &mut Response, scrubber: &Scrubber) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if response.status.is_success() {
        response.read_into(&mut bytes, MAX_DOWNLOAD_BYTES)?;
        return Ok(bytes);
    }
    // The status is the error; the body only adds to it.
    let _ = response.read_into(&mut bytes, FIRST_BYTES);
    let text = String::from_utf8_lossy(&bytes);
    let text = flatten(&scrubber.text(&text));
    let reason = if text.is_empty() || text.starts_with('<') {
        String::new()
    } else {
        format!(": {}", clip(&text, MAX_REASON_BYTES))
    };
    Err(Error::user(format!("HTTP {}{reason}", response.status))
        .hint("`pctx http` shows the whole reply, and can send credentials with --env-header"))
}
