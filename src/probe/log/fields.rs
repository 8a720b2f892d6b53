//! The few fields of a JSON log line that a digest needs, found without parsing the whole line.

pub fn is_json(line: &str) -> bool {
    line.starts_with("{\"") && line.ends_with('}')
}

pub fn message(line: &str) -> Option<&str> {
    find(line, &["msg", "message", "event", "@m", "@message", "log", "MESSAGE"])
}

pub fn time(line: &str) -> Option<&str> {
    find(line, &["time", "ts", "timestamp", "@timestamp", "@t", "asctime"])
}

/// Each field's name and value, at any depth.
pub fn all(line: &str) -> impl Iterator<Item = (&str, &str)> {
    memchr::memchr_iter(b':', line.as_bytes()).filter_map(|colon| {
        let before = line[..colon].strip_suffix('"').filter(|before| !before.ends_with('\\'))?;
        let name = &before[before.rfind('"')? + 1..];
        let value = line[colon + 1..].trim_start();
        let value = match value.strip_prefix('"') {
            Some(text) => &text[..memchr::memchr(b'"', text.as_bytes())?],
            None => &value[..memchr::memchr3(b',', b'}', b'"', value.as_bytes())?],
        };
        Some((name, value))
    })
}

/// The first value under one of `keys`: a string's inside with its escapes, or a number.
pub fn find<'a>(line: &'a str, keys: &[&str]) -> Option<&'a str> {
    memchr::memchr_iter(b':', line.as_bytes()).find_map(|colon| {
        let before = line[..colon].strip_suffix('"')?;
        keys.iter().find(|key| before.strip_suffix(**key).is_some_and(|rest| rest.ends_with('"')))?;
        let value = line[colon + 1..].trim_start();
        match value.strip_prefix('"') {
            Some(text) => {
                let end =
                    memchr::memchr_iter(b'"', text.as_bytes()).find(|at| !text[..*at].ends_with('\\'))?;
                Some(&text[..end])
            }
            None => value
                .split([',', '}'])
                .next()
                .filter(|number| number.starts_with(|c: char| c.is_ascii_digit())),
        }
    })
}
