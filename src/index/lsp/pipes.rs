//! What a server prints, read in bounded memory. `lsp_server`'s own reader allocates whatever a header asks for.

use std::io::{self, BufRead, Read};

use lsp_server::Message;

use crate::text::units;

/// Far above the diagnostics of a large file. Parsed, a message takes many times its size.
const MAX_MESSAGE_BYTES: u64 = 32 << 20;
const MAX_LINE_BYTES: u64 = 4096;

/// The next message, or nothing at the end of the output.
pub fn read_message(output: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut length = None;
    loop {
        let Some(line) = start_of_line(output)? else { return Ok(None) };
        let malformed = || io::Error::other(format!("malformed header: {line:?}"));
        let header = line.strip_suffix("\r\n").ok_or_else(malformed)?;
        if header.is_empty() {
            break;
        }
        let (name, value) = header.split_once(": ").ok_or_else(malformed)?;
        if name.eq_ignore_ascii_case("content-length") {
            length = Some(value.parse::<u64>().map_err(|_| malformed())?);
        }
    }
    let length = length.ok_or_else(|| io::Error::other("no Content-Length"))?;
    if length > MAX_MESSAGE_BYTES {
        let limit = units::bytes(MAX_MESSAGE_BYTES);
        return Err(io::Error::other(format!("a message is larger than the limit of {limit}")));
    }
    let mut body = vec![0; length as usize];
    output.read_exact(&mut body)?;
    Ok(Some(serde_json::from_slice(&body)?))
}

/// The start of each line.
pub fn lines(mut errors: impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let line = start_of_line(&mut errors).ok()??;
        if !line.ends_with('\n') {
            errors.skip_until(b'\n').ok()?;
        }
        Some(line.trim_end().to_owned())
    })
}

fn start_of_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_read_up_to_its_length() {
        let mut output = &b"content-length: 14\r\nContent-Type: a\r\n\r\n{\"method\":\"a\"}"[..];
        assert!(matches!(read_message(&mut output), Ok(Some(Message::Notification(_)))));
        assert!(matches!(read_message(&mut output), Ok(None)));
    }

    #[test]
    fn an_endless_message_or_header_is_refused_unread() {
        for (start, fault) in
            [("Content-Length: 5000000000\r\n\r\n", "larger than"), ("", "malformed header")]
        {
            let mut output = io::BufReader::new(start.as_bytes().chain(io::repeat(b'x')));
            assert!(read_message(&mut output).unwrap_err().to_string().contains(fault));
        }
    }

    #[test]
    fn only_the_start_of_a_long_line_is_kept() {
        let errors = "x".repeat(9000) + "\nerror\nend";
        assert_eq!(lines(errors.as_bytes()).map(|line| line.len()).collect::<Vec<_>>(), [4096, 5, 3]);
    }
}
