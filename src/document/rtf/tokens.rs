//! The syntax of RTF.

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Open,
    Close,
    /// `\word`, `\word12`, or a symbol such as `\~`.
    Control(&'a str, Option<i32>),
    /// A byte of text in the current code page.
    Byte(u8),
}

pub fn tokens(mut rest: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let start = rest.iter().position(|byte| !matches!(byte, b'\r' | b'\n' | 0))?;
        let (token, length) = match &rest[start..] {
            [b'{', ..] => (Token::Open, 1),
            [b'}', ..] => (Token::Close, 1),
            [b'\\', b'\'', high, low, ..] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
                (Token::Byte(digit(high) * 16 + digit(low)), 4)
            }
            [b'\\', escaped @ (b'\\' | b'{' | b'}'), ..] => (Token::Byte(*escaped), 2),
            [b'\\', b'\r' | b'\n', ..] => (Token::Control("par", None), 2),
            [b'\\', after @ ..] if !after.is_empty() => {
                let (token, length) = control(after);
                (token, length + 1)
            }
            text => (Token::Byte(text[0]), 1),
        };
        rest = rest.get(start + length..).unwrap_or_default();
        Some(token)
    })
}

/// The control word at the start of `bytes` and its length, with the raw data of `\bin`.
fn control(bytes: &[u8]) -> (Token<'_>, usize) {
    let text = |range: std::ops::Range<usize>| std::str::from_utf8(&bytes[range]).unwrap_or_default();
    let letters = bytes.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    if letters == 0 {
        return (Token::Control(text(0..1), None), 1);
    }
    let digits_start = letters + usize::from(bytes.get(letters) == Some(&b'-'));
    let digits = bytes[digits_start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let end = if digits == 0 { letters } else { digits_start + digits };
    let (word, number) = (text(0..letters), text(letters..end).parse::<i32>().ok());
    let data = number.filter(|_| word == "bin").and_then(|size| usize::try_from(size).ok()).unwrap_or(0);
    (Token::Control(word, number), end + usize::from(bytes.get(end) == Some(&b' ')) + data)
}
