//! The words of failure, and the settings in which they mean none: names, paths, flags and counts of zero.

use super::{Role, Signal};

const FOREIGN_WORDS: &[&str] =
    &["오류", "실패", "에러", "错误", "失败", "錯誤", "エラー", "失敗", "шибка", "échec", "échoué"];
const LONGEST_WORD: usize = 16;

pub fn judge(text: &str) -> Signal {
    let bytes = text.as_bytes();
    let mut best = Signal::default();
    let mut hints = 0_u8;
    let mut start = 0;
    while let Some(skipped) = bytes[start..].iter().position(u8::is_ascii_alphabetic) {
        start += skipped;
        let end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let word = Word { before: &text[..start], text: &text[start..end], after: &text[end..] };
        start = end;
        let Some(signal) = word.judge() else { continue };
        // What a line calls itself first is what it is.
        if signal.role == Role::Warning {
            if best.weight < super::STATED {
                return signal;
            }
            continue;
        }
        hints = hints.saturating_add(1);
        if signal.weight > best.weight || (signal.role == Role::Tally && best.weight < 1.0) {
            best = signal;
        }
    }
    if hints > 1 && best.weight < 0.65 {
        best.weight += 0.1;
    }
    if best.weight < 0.7 && !text.is_ascii() && FOREIGN_WORDS.iter().any(|word| text.contains(word)) {
        return diagnostic(0.8);
    }
    best
}

struct Word<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl Word<'_> {
    fn judge(&self) -> Option<Signal> {
        if self.text.len() < 2 {
            return None;
        }
        if self.is_exception_name() {
            let is_thrown = self.after.starts_with(':') || self.after.is_empty();
            let opens_line = !self.before.contains(' ');
            return Some(diagnostic(if is_thrown {
                1.0
            } else if opens_line {
                0.8
            } else {
                0.4
            }));
        }
        let mut lower = [0; LONGEST_WORD];
        let lower = lower.get_mut(..self.text.len())?;
        lower.copy_from_slice(self.text.as_bytes());
        lower.make_ascii_lowercase();
        self.by_meaning(lower).filter(|_| !self.is_part_of_a_name())
    }

    fn by_meaning(&self, lower: &[u8]) -> Option<Signal> {
        let then = |next: &[&str]| next.iter().any(|next| self.after.starts_with(next));
        let is_shouted = || self.text.bytes().all(|byte| byte.is_ascii_uppercase());
        let weight = match lower {
            b"fail" | b"failed" | b"failure" | b"failures" | b"failing" | b"error" | b"errors"
            | b"errored" | b"problem" | b"problems" | b"offenses" | b"offense" | b"vulnerabilities"
            | b"violations" => {
                return self.of_countable(lower, is_shouted());
            }
            b"warning" | b"warn" | b"deprecated" | b"deprecation"
                if is_shouted() || then(&[":", "]", "[", "  "]) || self.before.ends_with("npm ") =>
            {
                return Some(Signal::new(Role::Warning, 0.2));
            }
            b"fatal" | b"panic" | b"critical" | b"severe" | b"fehler" | b"erreur"
                if is_shouted() || then(&[":", " error"]) =>
            {
                1.0
            }
            b"err" if then(&["!"]) || is_shouted() => 0.7,
            b"panicked" | b"segfault" | b"sigsegv" | b"sigabrt" | b"sigkill" | b"addresssanitizer" => 1.0,
            b"segmentation" | b"traceback" | b"unhandled" | b"uncaught" | b"deadlock" => 0.9,
            b"undefined" if then(&[" reference", " symbol", " method", ":"]) => 0.9,
            b"caused" if then(&[" by"]) => 0.9,
            b"out" if then(&[" of memory"]) => 0.9,
            b"command" if then(&[" not found"]) => 0.9,
            b"aborted" | b"aborting" | b"killed" | b"crashed" | b"exception" | b"assertion" | b"denied"
            | b"fatal" => 0.6,
            b"exit" | b"exited" | b"returned" if self.gives_failing_status() => 0.6,
            b"expected" | b"actual" | b"received" | b"got" | b"want" | b"left" | b"right"
                if then(&[":", " :"]) =>
            {
                0.6
            }
            b"cannot" | b"unable" | b"refused" | b"unexpected" | b"unresolved" | b"mismatch"
            | b"mismatched" | b"forbidden" | b"unauthorized" | b"exceeded" | b"couldn" => 0.45,
            b"could" | b"did" | b"does" if then(&[" not "]) => 0.4,
            b"can" | b"doesn" | b"didn" if then(&["'t "]) => 0.4,
            b"not"
                if then(&[
                    " found",
                    " defined",
                    " exist",
                    " allowed",
                    " permitted",
                    " supported",
                    " accessible",
                ]) =>
            {
                0.45
            }
            b"no" if then(&[" such ", " space left", " matching ", " tests found", " rule to make"]) => 0.55,
            b"timed" if then(&[" out"]) => 0.55,
            b"expected" | b"invalid" | b"missing" | b"undefined" | b"conflict" | b"wrong" | b"illegal"
            | b"violation" | b"unsupported" | b"incompatible" | b"rejected" | b"fails" | b"broken"
            | b"corrupt" | b"corrupted" => 0.35,
            _ => return None,
        };
        Some(diagnostic(weight))
    }

    /// A word that may label a line, name a result or be counted.
    fn of_countable(&self, lower: &[u8], is_shouted: bool) -> Option<Signal> {
        let previous = self.before.split_whitespace().next_back().unwrap_or("");
        if ["no", "without", "zero"].iter().any(|none| previous.eq_ignore_ascii_case(none)) {
            return None;
        }
        let is_error = lower == b"error";
        let after_sign = self.after.strip_prefix([':', '=']).unwrap_or(self.after).trim_start();
        let following = after_sign.split([',', ' ', ';', ')', '.']).next().unwrap_or("");
        let is_listed = after_sign[following.len()..]
            .chars()
            .next()
            .is_none_or(|c| c != ' ' || self.after.starts_with('='));
        let count_after = following
            .parse::<u32>()
            .ok()
            .filter(|_| is_listed && !is_error && after_sign.len() < self.after.len());
        // In `Failures: 0 Errors: 1` and `12:5  error  …` the number before is another word's.
        let is_count_before = self.before.ends_with(' ')
            && !self.before.ends_with("  ")
            && !(is_error && self.after.starts_with(':'));
        let count_before = previous
            .trim_start_matches(['(', '['])
            .parse::<u32>()
            .ok()
            .filter(|_| is_count_before && !is_shouted);
        match count_after.or(count_before) {
            Some(0) => return None,
            Some(_) => return Some(Signal::new(Role::Tally, 0.85)),
            None => {}
        }
        let has_code = self.after.starts_with(' ')
            && following.ends_with(':')
            && following.contains(|c: char| c.is_ascii_digit());
        let is_label = self.after.starts_with([':', '[', '!'])
            || has_code
            || (self.before.ends_with("  ") && self.after.starts_with("  "));
        let is_empty_field = ["null", "nil", "<nil>", "none", "false", "\"\""].iter().any(|none| {
            self.after
                .trim_start_matches(['"', ':', '=', ' '])
                .get(..none.len())
                .is_some_and(|value| value.eq_ignore_ascii_case(none))
        });
        Some(match lower {
            _ if is_empty_field && !self.after.starts_with(' ') && !self.after.starts_with(": ") => {
                return None;
            }
            b"fail" | b"failed" if is_shouted => Signal::new(Role::Verdict, 0.95),
            b"failure" if is_shouted && self.before.ends_with("<<< ") => Signal::new(Role::Verdict, 0.95),
            b"error" if is_shouted && (self.before.ends_with("<<< ") || self.before.ends_with("... ")) => {
                Signal::new(Role::Verdict, 0.95)
            }
            b"error" if is_label => diagnostic(1.0),
            _ if is_shouted || (is_label && lower.starts_with(b"fail")) => diagnostic(0.85),
            b"error" if self.before.ends_with('[') && self.after.starts_with(']') => diagnostic(0.85),
            b"failed" | b"error" if self.text.starts_with(char::is_uppercase) => diagnostic(0.7),
            b"failed" => diagnostic(0.65),
            b"error" | b"failure" => diagnostic(0.5),
            _ => diagnostic(0.3),
        })
    }

    /// `ValueError` or `java.io.IOException`, but not `ErrorTest.java` or a path through such a folder.
    fn is_exception_name(&self) -> bool {
        self.text.len() > 6
            && self.text.starts_with(|c: char| c.is_ascii_uppercase())
            && ["Error", "Exception", "Failure"]
                .iter()
                .any(|end| self.text.len() > end.len() && self.text.ends_with(end))
            && (self.after.is_empty() || self.after.starts_with([' ', ':']))
            && !self.after.starts_with("::")
            && !self.before.ends_with(['/', '_'])
    }

    /// `quick-error`, `src/error.rs`, `--fail-fast`, `on_failure`.
    fn is_part_of_a_name(&self) -> bool {
        let joins = |sign: Option<&u8>, beyond: Option<&u8>| match sign {
            Some(b'_' | b'\\') => true,
            Some(b'/' | b'.' | b'-') => beyond.is_some_and(u8::is_ascii_alphanumeric),
            _ => false,
        };
        let (mut before, mut after) = (self.before.as_bytes().iter().rev(), self.after.as_bytes().iter());
        // RSpec's `Failure/Error:` is a label.
        let is_label = self.text == "Error" && self.after.starts_with(": ");
        !is_label
            && (joins(before.next(), before.next())
                || joins(after.next(), after.next())
                || self.before.ends_with(" --")
                || self.before.ends_with("::")
                || self.after.starts_with("::")
                || (self.after.starts_with('(') && !self.after.starts_with("(s)")))
    }

    fn gives_failing_status(&self) -> bool {
        let mut words = self.after.split([' ', ':', '.', ')']).filter(|word| !word.is_empty());
        let status = words.find(|word| !matches!(*word, "with" | "code" | "status" | "exit" | "value"));
        status.and_then(|word| word.parse::<u8>().ok()).is_some_and(|status| status != 0)
    }
}

fn diagnostic(weight: f32) -> Signal {
    Signal::new(Role::Diagnostic, weight)
}
