//! Markdown's headings, each with the section that it starts.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::layout::Layout;
use super::{Kind, Symbol};

struct Heading {
    level: HeadingLevel,
    bytes: Range<usize>,
    title: String,
}

pub fn headings(source: &str, layout: &Layout) -> Vec<Symbol> {
    let headings = read(source);
    let section = |(index, heading): (usize, &Heading)| {
        let next = headings[index + 1..].iter().find(|next| next.level <= heading.level);
        let start = heading.bytes.start;
        let span =
            start..start + source[start..next.map_or(source.len(), |it| it.bytes.start)].trim_end().len();
        let header = layout.lines_of(&heading.bytes);
        Symbol {
            name: heading.title.clone(),
            kind: Kind::Heading,
            container: String::new(),
            signature: format!("{} {}", "#".repeat(heading.level as usize), heading.title),
            lines: layout.lines_of(&span),
            header,
            name_line: header.start,
            name_columns: 0..layout.bytes_of(header.start).len(),
            span,
            parent: None,
            is_prototype: false,
        }
    };
    headings.iter().enumerate().filter(|(_, heading)| !heading.title.is_empty()).map(section).collect()
}

fn read(source: &str) -> Vec<Heading> {
    let body = source.trim_start_matches('\u{feff}');
    let skipped = source.len() - body.len();
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_HEADING_ATTRIBUTES;
    let (mut headings, mut open) = (Vec::new(), None);
    for (event, bytes) in Parser::new_ext(body, options).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading {
                    level,
                    bytes: bytes.start + skipped..bytes.end + skipped,
                    title: String::new(),
                });
            }
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.title.push_str(&text),
            (Event::SoftBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}
