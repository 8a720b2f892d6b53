//! Text that arrives in chunks, to clean and scrubbed lines, in bounded memory.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;

use super::decode::Decoder;
use super::scrub::{LOOK_AHEAD_LINES, LineScrubber, Redacted, Scrubber};
use super::terminal;

/// A longer line is handled in pieces.
const MAX_PIECE_BYTES: usize = 1 << 20;

/// A line without its line end, or a piece of a very long one.
#[derive(Debug, Clone, Copy)]
pub struct Piece<'a> {
    pub text: Redacted<&'a str>,
    pub ends_line: bool,
}

pub struct Scrubbed<'s> {
    scrubber: LineScrubber<'s>,
    pending: String,
    /// A clean line that later ones could show to hold a secret, and those that have come since.
    held: VecDeque<String>,
    is_mid_line: bool,
    line_end: Option<u8>,
    /// Whether the last line was the head or a line of a diff's hunk.
    is_in_hunk: bool,
}

impl<'s> Scrubbed<'s> {
    pub fn new(scrubber: &'s Scrubber) -> Self {
        Self {
            scrubber: scrubber.lines(),
            pending: String::new(),
            held: VecDeque::new(),
            is_mid_line: false,
            line_end: None,
            is_in_hunk: false,
        }
    }

    /// Hands every piece of `decoder` to `each`.
    pub fn read(mut self, decoder: &mut Decoder<'_>, mut each: impl FnMut(Piece<'_>)) -> io::Result<()> {
        let read = loop {
            match decoder.next_chunk() {
                Ok("") => break Ok(()),
                Ok(chunk) => {
                    self.line_end.get_or_insert_with(|| line_end_of(chunk));
                    self.push(chunk, &mut each);
                }
                Err(error) => break Err(error),
            }
        };
        self.finish(&mut each);
        read
    }

    /// Hands every piece of a whole `text` to `each`.
    pub fn read_text(mut self, text: &str, mut each: impl FnMut(Piece<'_>)) {
        self.line_end = Some(line_end_of(text));
        self.push(text, &mut each);
        self.finish(&mut each);
    }

    pub fn push(&mut self, mut chunk: &str, each: &mut impl FnMut(Piece<'_>)) {
        while let Some(end) = memchr::memchr(self.line_end.unwrap_or(b'\n'), chunk.as_bytes()) {
            if self.pending.is_empty() {
                self.emit(&chunk[..end], true, each);
            } else {
                let line = std::mem::take(&mut self.pending) + &chunk[..end];
                self.emit(&line, true, each);
            }
            chunk = &chunk[end + 1..];
        }
        self.pending.push_str(chunk);
        if self.pending.len() > MAX_PIECE_BYTES {
            self.shorten_pending(each);
        }
    }

    /// Hands over a last line that has no line end.
    pub fn finish(&mut self, each: &mut impl FnMut(Piece<'_>)) {
        if !self.pending.is_empty() || self.is_mid_line {
            let line = std::mem::take(&mut self.pending);
            self.emit(&line, true, each);
        }
        self.release(0, each);
    }

    fn shorten_pending(&mut self, each: &mut impl FnMut(Piece<'_>)) {
        let mut line = std::mem::take(&mut self.pending);
        // A progress bar may redraw for hours on one line.
        if let Some(redraw) = line.trim_end().rfind('\r').filter(|at| *at > 0 && !self.is_in_hunk) {
            self.pending = line.split_off(redraw);
            return;
        }
        // Cutting after a comma or a space keeps a secret and its name in one piece.
        let late = |at: &usize| *at > line.len() / 2;
        let cut = line.rfind(",\"").filter(late).or_else(|| line.rfind([',', ' ']).filter(late));
        self.pending = line.split_off(cut.map_or(line.len(), |at| at + 1));
        self.emit(&line, false, each);
    }

    fn emit(&mut self, raw: &str, ends_line: bool, each: &mut impl FnMut(Piece<'_>)) {
        let starts_line = !std::mem::replace(&mut self.is_mid_line, !ends_line);
        // Joining files leaves their byte-order marks at the start of lines.
        let raw = raw.strip_prefix('\u{feff}').unwrap_or(raw);
        let is_of_hunk =
            |line: &Cow<'_, str>| !starts_line || line.is_empty() || line.starts_with(['+', '-', ' ', '\\']);
        let quoted = self.is_in_hunk.then(|| terminal::clean_quoted_line(raw)).filter(is_of_hunk);
        self.is_in_hunk = quoted.is_some();
        let clean = quoted.unwrap_or_else(|| terminal::clean_line(raw));
        self.is_in_hunk |= clean.starts_with("@@");
        if starts_line && ends_line && (!self.held.is_empty() || LineScrubber::needs_later_lines(&clean)) {
            self.held.push_back(clean.into_owned());
            return self.release(LOOK_AHEAD_LINES, each);
        }
        self.release(0, each);
        each(Piece { text: self.scrubber.redact(&clean).borrowed(), ends_line });
    }

    /// Hands over the held lines, up to one that needs later lines and has fewer than `wanted`.
    #[inline]
    fn release(&mut self, wanted: usize, each: &mut impl FnMut(Piece<'_>)) {
        while let Some(line) = self.held.pop_front() {
            if self.held.len() < wanted && LineScrubber::needs_later_lines(&line) {
                return self.held.push_front(line);
            }
            let text = self.scrubber.redact_before(&line, self.held.make_contiguous());
            each(Piece { text: text.borrowed(), ends_line: true });
        }
    }
}

/// Old Mac files end lines with a carriage return alone, as a progress bar does with its percentages.
fn line_end_of(head: &str) -> u8 {
    let head = &head[..head.floor_char_boundary(8192)];
    // A test runner gives percentages too, but not on every line.
    let ended = head.rsplit_once('\r').map_or("", |(ended, _)| ended);
    // A bar may start with a return, but it draws no empty lines.
    let is_drawn = (head.starts_with('\r') && !head.contains("\r\r"))
        || ended.split('\r').all(|line| line.contains('%') || line.trim().is_empty());
    let has_own_lines = head.trim_end().contains('\r') && !head.contains('\n');
    if has_own_lines && !is_drawn { b'\r' } else { b'\n' }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<String> {
        let mut joined = String::new();
        let mut decoder = Decoder::new(text.as_bytes()).unwrap();
        let each =
            |piece: Piece<'_>| joined.extend([piece.text.as_str(), if piece.ends_line { "\n" } else { "" }]);
        Scrubbed::new(&Scrubber::default()).read(&mut decoder, each).unwrap();
        joined.lines().map(str::to_owned).collect()
    }

    #[test]
    fn every_line_end_reads_the_same() {
        for text in ["one\ntwo\n", "one\r\ntwo", "one\rtwo\r", "\u{feff}one\n\u{feff}two\n"] {
            assert_eq!(lines(text), ["one", "two"], "{text:?}");
        }
        assert_eq!(lines("\rone\r\rtwo\r"), ["", "one", "", "two"]);
        assert_eq!(lines("\rone\rtwo"), ["two"]);
        assert_eq!(lines("10%\r50%\r100%"), ["100%"]);
    }

    #[test]
    fn nothing_in_a_hunk_erases_its_sign() {
        let text = "@@ -1 +1 @@\n-x\rdone\r\n\x1b[32m+\x08y\x1b[Gz\r\x1b[m\n10%\r100%\n-a\rb\n";
        assert_eq!(lines(text), ["@@ -1 +1 @@", "-x␍done", "+␈y␛[Gz", "100%", "b"]);
    }

    #[test]
    fn a_value_waits_for_its_name_and_lines_keep_their_order() {
        let entry = |name: &str| format!("- value: hunter2\n  from: file\n  name: {name}\n");
        let text = [entry("DB_PASSWORD"), entry("MODE")].concat().repeat(5);
        let masked = entry("DB_PASSWORD").replace("hunter2", "[REDACTED:password]");
        assert_eq!(lines(&text).join("\n") + "\n", (masked + &entry("MODE")).repeat(5));
    }

    #[test]
    fn a_huge_line_stays_one_line_and_loses_its_secrets() {
        let line = r#"{"id":1,"password": "hunter2"},"#.repeat(100_000);
        assert!(lines(&line) == [line.replace("hunter2", "[REDACTED:password]")]);
    }
}
