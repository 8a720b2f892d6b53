//! The headings of Markdown and MDX, and the one dialect that everything here parses.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::slug::Slugs;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub level: u8,
    /// The text without markup.
    pub title: String,
    /// Unique in its document.
    pub anchor: String,
    /// Other names that lead here, such as `{#id}`.
    pub aliases: Vec<String>,
    /// The byte at which its line starts.
    pub start: usize,
}

/// CommonMark with tables and front matter, each event with its place in `source`.
pub fn events(source: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    // The parser would take any later pair of `---` lines for front matter too, so it is cut off here.
    let body = front_matter_end(source);
    let kind = pulldown_cmark::MetadataBlockKind::YamlStyle;
    let front = [Event::Start(Tag::MetadataBlock(kind)), Event::End(TagEnd::MetadataBlock(kind))];
    let rest = Parser::new_ext(&source[body..], Options::ENABLE_TABLES).into_offset_iter();
    let front = front.into_iter().filter(move |_| body > 0).map(move |event| (event, 0..body));
    front.chain(rest.map(move |(event, range)| (event, range.start + body..range.end + body)))
}

fn front_matter_end(source: &str) -> usize {
    let mut lines = source.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return 0 };
    let mut end = first.len();
    for (index, line) in lines.enumerate() {
        end += line.len();
        if line.trim_end() == first.trim_end() {
            return end;
        } else if index == 0 && line.trim().is_empty() {
            break;
        }
    }
    0
}

pub fn headings(source: &str) -> Vec<Heading> {
    let mut slugs = Slugs::default();
    let mut headings = Vec::new();
    let mut events = events(source);
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::Heading { level, .. }) = event else { continue };
        let (mut text, mut aliases) = (String::new(), Vec::new());
        for (inner, _) in events.by_ref() {
            match inner {
                Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
                Event::SoftBreak | Event::HardBreak => text.push(' '),
                Event::InlineHtml(tag) => aliases.extend(html_id(&tag).map(str::to_owned)),
                Event::End(TagEnd::Heading(_)) => break,
                _ => {}
            }
        }
        let (title, id) = split_id(text.trim());
        aliases.extend(id.map(str::to_owned));
        let start = source[..range.start].rfind('\n').map_or(0, |end| end + 1);
        let anchor = slugs.of_title(title);
        headings.push(Heading { level: level as u8, title: title.to_owned(), anchor, aliases, start });
    }
    headings
}

/// `code` in a fence that is longer than any run of backticks within it.
pub fn fenced(language: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end_matches('\n'))
}

/// `Title {#id}`, or MDX's `Title {/* #id */}`. Other braces, as in `GET /users/{id}`, are text.
fn split_id(text: &str) -> (&str, Option<&str>) {
    let split = || {
        let (title, inside) = text.strip_suffix('}')?.rsplit_once('{')?;
        let id = inside.trim_matches(['/', '*', ' ', ':']).strip_prefix('#')?.split(' ').next()?;
        Some((title.trim_end(), Some(id)))
    };
    split().unwrap_or((text, None))
}

/// The `id` or `name` of an HTML start tag.
fn html_id(tag: &str) -> Option<&str> {
    let (_, value) = tag.split_once(" id=").or_else(|| tag.split_once(" name="))?;
    value.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', '>']).next().filter(|id| !id.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_skip_code_and_front_matter_and_keep_ids() {
        let source = "---\ntitle: x\n---\n# The `run` *step* {#go}\n```\n# no\n```\n---\nGET /u/{id}\n---\n";
        let found: Vec<_> = headings(source).into_iter().map(|h| (h.anchor, h.aliases, h.start)).collect();
        assert_eq!(
            found,
            [("the-run-step".into(), vec!["go".to_owned()], 17), ("get-uid".into(), vec![], 59)]
        );
    }
}
