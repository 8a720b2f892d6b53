//! Copies streamed JSON without its secrets, and otherwise as it came, so that broken input is
//! still located by its own lines. It reads strings and brackets only, and so accepts any text.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::argument_list::ArgumentList;
use super::line::LineScrubber;
use super::members::Siblings;
use super::names::SecretName;
use super::redacted::Redacted;
use super::scrubber::{Scrubber, masked_number};
use crate::text::escapes::unescape;

/// Text that is not JSON is passed on in pieces of about this size.
const MAX_BARE_BYTES: usize = 1 << 20;
/// How far after a value its name is waited for.
const MAX_HELD_BYTES: usize = 1 << 20;
/// As deep as the JSON probe reads.
const MAX_DEPTH: usize = 512;

type Secret = Option<SecretName>;

#[derive(Default)]
struct Container {
    is_object: bool,
    secret: Secret,
    key: String,
    siblings: Siblings,
    arguments: ArgumentList,
    /// Its strings that a later member could show to be secrets.
    doubts: Vec<Doubt>,
    /// What the value that comes next is, once a colon has announced it.
    value_secret: Option<Secret>,
}

struct Doubt {
    key: String,
    text: String,
    /// In all that has been copied.
    place: Range<usize>,
}

pub struct JsonCopier<'a> {
    scrubber: &'a Scrubber,
    /// What was handed over last, and then what is held back.
    copied: String,
    /// Where those two start, in all that has been copied.
    copied_start: usize,
    held_start: usize,
    /// The string being read, from its opening quote; or the text since the last string or bracket.
    pending: String,
    in_string: bool,
    is_escaped: bool,
    /// A single quote shows that the line is not JSON, but perhaps Python's or Node's print of an object.
    is_foreign_line: bool,
    foreign_lines: LineScrubber<'a>,
    containers: Vec<Container>,
}

impl<'a> JsonCopier<'a> {
    pub fn new(scrubber: &'a Scrubber) -> Self {
        Self {
            scrubber,
            copied: String::new(),
            copied_start: 0,
            held_start: 0,
            pending: String::new(),
            in_string: false,
            is_escaped: false,
            is_foreign_line: false,
            foreign_lines: scrubber.lines(),
            containers: Vec::new(),
        }
    }

    /// What is complete once `chunk` has come. An empty `chunk` is the end.
    pub fn push(&mut self, chunk: &str) -> Redacted<&str> {
        self.copied.drain(..self.held_start - self.copied_start);
        self.copied_start = self.held_start;
        let mut start = 0;
        for (at, byte) in chunk.bytes().enumerate() {
            if self.in_string {
                let is_escaped = std::mem::take(&mut self.is_escaped);
                self.is_escaped = byte == b'\\' && !is_escaped;
                if (byte == b'"' && !is_escaped) || byte == b'\n' {
                    self.pending += &chunk[std::mem::replace(&mut start, at + 1)..=at];
                    self.end_string(byte == b'"');
                }
            } else if byte == b'\'' || (self.is_foreign_line && byte != b'\n') {
                self.is_foreign_line = true;
            } else if matches!(byte, b'"' | b'{' | b'}' | b'[' | b']' | b',' | b'\n')
                || (byte == b':' && self.expects_colon(&chunk[start..at]))
            {
                self.pending += &chunk[std::mem::replace(&mut start, at + 1)..at];
                self.end_bare();
                self.is_foreign_line = false;
                self.mark(byte);
            }
        }
        self.pending += &chunk[start..];
        if chunk.is_empty() || (!self.in_string && self.pending.len() > MAX_BARE_BYTES) {
            self.end_bare();
        }
        let end = self.copied_start + self.copied.len();
        if self.first_doubt().is_some_and(|start| chunk.is_empty() || end - start > MAX_HELD_BYTES) {
            (0..self.containers.len()).rev().for_each(|depth| self.settle(depth));
        }
        self.held_start = self.first_doubt().unwrap_or(self.copied_start + self.copied.len());
        Redacted(&self.copied[..self.held_start - self.copied_start])
    }

    fn first_doubt(&self) -> Option<usize> {
        self.containers.iter().find_map(|open| Some(open.doubts.first()?.place.start))
    }

    /// Masks those strings of an object that its later members have shown to be secrets. Those of the objects
    /// inside it must have been settled, since masking moves what follows.
    fn settle(&mut self, depth: usize) {
        let open = &mut self.containers[depth];
        while let Some(Doubt { key, text, place }) = open.doubts.pop() {
            let secret = self.scrubber.member_secret(&key, open.secret, |key| open.siblings.get(key));
            if secret.is_some()
                && let Cow::Owned(masked) = self.scrubber.field(secret, &text)
            {
                let place = place.start - self.copied_start..place.end - self.copied_start;
                self.copied.replace_range(place, &Value::from(masked).to_string());
            }
        }
    }

    fn expects_colon(&self, since: &str) -> bool {
        self.pending.trim().is_empty() && since.trim().is_empty()
    }

    fn secret(&self) -> Secret {
        self.containers
            .last()
            .and_then(|open| if open.is_object { open.value_secret.flatten() } else { open.secret })
    }

    /// What `item` is because of the items before it, if it is in a list.
    fn argument(&mut self, item: &str) -> Secret {
        let list = self.containers.last_mut().filter(|open| !open.is_object)?;
        self.scrubber.argument_secret(&mut list.arguments, item)
    }

    fn mark(&mut self, byte: u8) {
        let secret = self.secret();
        match (byte, self.containers.last_mut()) {
            (b'"', _) => {
                self.in_string = true;
                return self.pending.push('"');
            }
            (b'{' | b'[', _) => {
                self.containers.push(Container { is_object: byte == b'{', secret, ..Container::default() })
            }
            (b'}' | b']', Some(_)) => {
                self.settle(self.containers.len() - 1);
                self.containers.pop();
            }
            (b':', Some(open)) => {
                open.value_secret =
                    Some(self.scrubber.member_secret(&open.key, open.secret, |key| open.siblings.get(key)))
            }
            (b',', Some(open)) => open.value_secret = None,
            _ => {}
        }
        // Rows that were cut short leave their brackets open.
        if self.containers.len() > 2 * MAX_DEPTH {
            self.containers.drain(..MAX_DEPTH);
        }
        self.copied.push(char::from(byte));
    }

    fn end_string(&mut self, is_closed: bool) {
        self.in_string = false;
        let string = std::mem::take(&mut self.pending);
        let inside = &string[1..string.len() - 1];
        let text: Cow<'_, str> = if inside.contains('\\') { unescape(inside).into() } else { inside.into() };
        let argument = self.argument(&text);
        let start = self.copied_start + self.copied.len();
        match self.scrubber.field(self.secret().or(argument), &text) {
            Cow::Borrowed(_) => self.copied += &string,
            Cow::Owned(masked) if is_closed => self.copied += &Value::from(masked).to_string(),
            Cow::Owned(masked) => self.copied.extend(["\"", &masked.replace('\n', " "), "\n"]),
        }
        match self.containers.last_mut() {
            Some(open) if !open.is_object => {}
            Some(open) if open.value_secret.is_none() => text.as_ref().clone_into(&mut open.key),
            Some(open) => {
                open.siblings.note(&open.key, &text);
                if is_closed && self.scrubber.depends_on_siblings(&open.key) {
                    let place = start..self.copied_start + self.copied.len();
                    open.doubts.push(Doubt { key: open.key.clone(), text: text.into_owned(), place });
                }
            }
            None => {}
        }
        self.pending = string;
        self.pending.clear();
    }

    fn end_bare(&mut self) {
        let secret = if self.pending.trim().is_empty() { None } else { self.secret().or(self.argument("")) };
        let word = self.pending.trim();
        if let Some(open) = self.containers.last_mut().filter(|_| word == "true") {
            open.siblings.note(&open.key, word);
        }
        let masked = masked_number(secret).filter(|_| crate::text::number::parse(word).is_some());
        match masked {
            Some(masked) => self.copied += &self.pending.replace(word, &Value::from(masked).to_string()),
            None if self.is_foreign_line => self.copied += self.foreign_lines.redact(&self.pending).as_str(),
            None if word.len() < 8 => self.copied += &self.pending,
            None => self.copied += &self.scrubber.secrets(&self.pending),
        }
        self.pending.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_wherever_the_chunks_end_and_the_rest_stays() {
        let text = "{ \"a\\\"\": \"x\",\n \"password\": [\"p1\", 1234], \"env\": {\"name\": \"API_TOKEN\", \"value\": \"t\"}}\n{\"value\": \"t\", \"a\": {\"value\": \"u\"}, \"name\": \"API_TOKEN\"}\nsecret=s3cr3t\n{\"token\":\"cut\n";
        let expected = text
            .replace("p1", "[REDACTED:password]")
            .replace("1234", "\"[REDACTED:password]\"")
            .replace("\"t\"", "\"[REDACTED:token]\"")
            .replace("s3cr3t", "[REDACTED:secret]")
            .replace("cut", "[REDACTED:token]");
        let scrubber = Scrubber::default();
        for cut in 1..text.len() {
            let mut copier = JsonCopier::new(&scrubber);
            let copied = [&text[..cut], &text[cut..], ""].map(|chunk| copier.push(chunk).to_string());
            assert_eq!(copied.concat(), expected, "cut at {cut}");
        }
    }
}
