//! The bodies of PEM private keys, over many lines or escaped into one.

use super::finding::Finding;
use super::slices::leading;

const KIND: &str = "private-key";

#[derive(Default)]
pub struct KeyBlock {
    is_open: bool,
}

impl KeyBlock {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// For a line that is in an open block, or says `PRIVATE KEY`.
    pub fn find(&mut self, line: &str, findings: &mut Vec<Finding>) {
        let mut at = 0;
        if self.is_open && !line.contains("-----BEGIN ") {
            return self.find_in_body_line(line, findings);
        }
        while let Some(header) = line[at..].contains("-----").then(|| header_end(&line[at..])).flatten() {
            at += header;
            // On one line the body runs to its footer or, if that was cut off, as far as it looks like one.
            let body = leading(&line[at..], |byte| is_base64(byte) || b"\\ ".contains(&byte));
            let has_footer = line[at + body.len()..].starts_with("-----END");
            if body.split([' ', '\\']).any(|piece| piece.len() >= if has_footer { 4 } else { 32 }) {
                findings.push(Finding::new(at..at + body.len(), KIND));
            }
            self.is_open = !has_footer;
        }
    }

    /// The body is the last word of its line, whatever a logger or a source file put around it.
    fn find_in_body_line(&mut self, line: &str, findings: &mut Vec<Finding>) {
        let before_footer = line.split("-----END").next().unwrap_or(line);
        // A JSON log has further fields after the line end in its message.
        let message = before_footer.split("\\n\"").next().unwrap_or(before_footer);
        let text = message.trim_end_matches([' ', '\r', '"', '\'', ',', '+', '\\']);
        let text = text.strip_suffix("\\n").unwrap_or(text);
        let start = text.len() - text.bytes().rev().take_while(|byte| is_base64(*byte)).count();
        let end = start + leading(&line[start..], is_base64).len();
        let (lead, body) = (&line[..start], &line[start..end]);
        // A header quoted in a message has no body, and the lines after it must stay readable.
        let is_alone = !lead.contains(|c: char| c.is_ascii_lowercase());
        let is_mixed = body.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase());
        let is_body = body.len() >= 20 || (is_mixed && (is_alone || body.ends_with('=')));
        let is_preamble =
            ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].iter().any(|name| line.contains(name));
        if is_body && !is_preamble {
            findings.push(Finding::new(start..end, KIND));
        }
        self.is_open = before_footer.len() == line.len() && (is_body || is_preamble || is_alone);
    }
}

/// Where the first private key header in `text` ends.
fn header_end(text: &str) -> Option<usize> {
    ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().find_map(|ending| {
        let is_header =
            |at: usize| text[..at].rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN"));
        text.match_indices(ending).find(|(at, _)| is_header(*at)).map(|(at, _)| at + ending.len())
    })
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}
