//! Borrowed JSON values that accept any shape, so that one odd field never costs its record.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use jiff::Timestamp;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, de};
use serde_json::value::RawValue;

/// Far above any real counter, and low enough that sums of counters cannot overflow.
const MAX_COUNT: f64 = 1e12;

/// A screenshot takes about 1,500 tokens whatever its encoded size, like this much text.
const IMAGE_BYTES: usize = 4500;

/// Text that is decoded only when asked for: a string, or the text of a list of content blocks.
#[derive(Debug, Clone, Copy)]
pub struct Text<'a>(Form<'a>);

#[derive(Debug, Clone, Copy)]
enum Form<'a> {
    Plain(&'a str),
    Json(&'a str),
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Text<'a>,
    text: Text<'a>,
    content: Text<'a>,
}

impl<'a> Text<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self(Form::Plain(text))
    }

    pub(super) fn json(json: &'a str) -> Self {
        if json == "null" { Self::default() } else { Self(Form::Json(json)) }
    }

    /// The text. A value that is neither a string nor a list gives its JSON.
    pub fn get(self) -> Cow<'a, str> {
        match self.0 {
            Form::Plain(text) => Cow::Borrowed(text),
            Form::Json(json) => match (string_body(json), self.blocks()) {
                (Some(body), _) if memchr::memchr(b'\\', body.as_bytes()).is_none() => Cow::Borrowed(body),
                (Some(_), _) => match self.parse::<Content<'a, de::IgnoredAny>>() {
                    Some(Content::Text(text)) => text,
                    _ => Cow::Borrowed(json),
                },
                (None, Some(blocks)) => {
                    let texts = blocks.iter().map(Block::text).filter(|text| text.is_present());
                    Cow::Owned(texts.map(Text::get).collect::<Vec<_>>().join("\n"))
                }
                (None, None) => Cow::Borrowed(json),
            },
        }
    }

    /// The room that it takes in a context, in bytes of text, found without decoding.
    pub fn size(self) -> usize {
        match self.0 {
            Form::Plain(text) => text.len(),
            Form::Json(json) => match (string_body(json), self.blocks()) {
                (Some(body), _) => unescaped_len(body.as_bytes()),
                (None, Some(blocks)) => blocks.iter().map(Block::size).sum(),
                (None, None) => json.len(),
            },
        }
    }

    /// Whether it holds `word`, which must be one that JSON never escapes.
    pub fn mentions(self, word: &str) -> bool {
        let (Form::Plain(text) | Form::Json(text)) = self.0;
        text.contains(word)
    }

    /// Whether the record has the field, with a value other than null.
    pub(super) fn is_present(self) -> bool {
        !matches!(self.0, Form::Plain(""))
    }

    pub(super) fn is_true(self) -> bool {
        matches!(self.0, Form::Json("true"))
    }

    pub(super) fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    pub(super) fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        let (Form::Plain(json) | Form::Json(json)) = self.0;
        serde_json::from_str(json).ok()
    }

    pub(super) fn number(self) -> Option<f64> {
        self.get().parse::<f64>().ok().filter(|number| number.is_finite())
    }

    /// A token counter; 0 when it is absent or no number.
    pub(super) fn count(self) -> u64 {
        self.number().map_or(0, |number| number.min(MAX_COUNT) as u64)
    }

    /// Milliseconds since the Unix epoch, from those or from an RFC 3339 stamp.
    pub(super) fn time(self) -> Option<i64> {
        let stamp = self.get().parse::<Timestamp>().ok();
        let stamp = stamp.or_else(|| Timestamp::from_millisecond(self.number()? as i64).ok())?;
        Some(stamp.as_millisecond())
    }

    /// Replaces `target` unless the text is empty.
    pub(super) fn update(self, target: &mut String) {
        let text = self.get();
        if !text.is_empty() && *target != text {
            *target = text.into_owned();
        }
    }

    fn blocks(self) -> Option<Vec<Block<'a>>> {
        matches!(self.0, Form::Json(json) if json.starts_with('[')).then(|| self.parse()).flatten()
    }
}

impl<'a> Block<'a> {
    fn text(&self) -> Text<'a> {
        self.text.or(self.content)
    }

    fn size(&self) -> usize {
        if self.r#type.get().ends_with("image") { IMAGE_BYTES } else { self.text().size() }
    }
}

impl Default for Text<'_> {
    fn default() -> Self {
        Self::plain("")
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::json(<&RawValue>::deserialize(deserializer)?.get()))
    }
}

fn string_body(json: &str) -> Option<&str> {
    json.strip_prefix('"')?.strip_suffix('"')
}

fn unescaped_len(body: &[u8]) -> usize {
    let (mut len, mut escape_end) = (body.len(), 0);
    for at in memchr::memchr_iter(b'\\', body) {
        if at < escape_end {
            continue;
        }
        let (escaped, decoded) = match body.get(at + 1..at + 6) {
            Some([b'u', b'0', b'0', b'0'..=b'7', _]) => (6, 1),
            // Half of a surrogate pair is half of a four-byte character.
            Some([b'u', b'0', b'0'..=b'7', ..] | [b'u', b'd' | b'D', b'8'..=b'9' | b'A'..=b'f', ..]) => {
                (6, 2)
            }
            Some([b'u', ..]) => (6, 3),
            _ => (2, 1),
        };
        len -= escaped - decoded;
        escape_end = at + escaped;
    }
    len
}

/// A message's content: one string, or blocks. Read in a single pass, since it is most of a transcript.
pub(super) enum Content<'a, B> {
    Text(Cow<'a, str>),
    Blocks(Vec<B>),
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Read as bytes, a string may hold half of a surrogate pair, as one that a client cut often does.
        deserializer.deserialize_bytes(ContentVisitor(PhantomData))
    }
}

struct ContentVisitor<'a, B>(PhantomData<Content<'a, B>>);

impl<'de: 'a, 'a, B: Deserialize<'de>> Visitor<'de> for ContentVisitor<'a, B> {
    type Value = Content<'a, B>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of blocks")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(text_of(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(Cow::Owned(text_of(bytes).into_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
    }
}

fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_is_read_from_strings_blocks_and_broken_pairs() {
        assert_eq!(Text::json(r#"[{"text":"a\n"},{"type":"image"},{"text":"b"}]"#).get(), "a\n\nb");
        assert_eq!(Text::json(r#"[{"type":"image","source":{"data":"AAAA"}}]"#).size(), IMAGE_BYTES);
        assert!(Text::json(r#""cut \ud83d""#).get().starts_with("cut \u{fffd}"));
        assert_eq!(Text::json(r#""\u001b\u00e9\ud55c\ud83d\ude00\\u""#).size(), "\x1bé한😀\\u".len());
    }

    #[test]
    fn counters_of_any_shape_are_bounded() {
        let counts =
            ["12", "12.0", "\"12\"", "null", "-3", "{}", "1e300"].map(|json| Text::json(json).count());
        assert_eq!(counts, [12, 12, 12, 0, 0, 0, MAX_COUNT as u64]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn size_is_the_decoded_length(text in "[\\x00-\\x7fé한😀]*") {
            let json = serde_json::to_string(&text).unwrap();
            prop_assert_eq!(Text::json(&json).size(), text.len());
            prop_assert_eq!(Text::json(&json).get(), text);
        }
    }
}
