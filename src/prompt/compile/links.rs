//! Rewrites relative imports and links, so that they lead from an output's folder where they led from the source's.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, Tag};
use regex::Regex;

use crate::clients::real_path;
use crate::document::markdown;
use crate::platform;
use crate::prompt::{blocks, loading, pattern};

/// These would end a link's path, or be read as an escape.
const ESCAPED_IN_LINKS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'\'')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'?');

/// The folders between which text moves.
pub struct Rebase {
    root: PathBuf,
    from: PathBuf,
    to: PathBuf,
}

impl Rebase {
    pub fn new(root: &Path, source: &Path, output: &Path) -> Self {
        // A client resolves imports from the file that a symbolic link leads to.
        let folder = |file: &Path| {
            let mut path = real_path(&std::path::absolute(file).unwrap_or_else(|_| file.to_owned()));
            path.pop();
            path
        };
        Self { root: real_path(root), from: folder(source), to: folder(output) }
    }

    pub fn apply(&self, text: &str) -> String {
        let mut edits = Vec::new();
        for (start, written) in loading::imports(text) {
            let path = self.moved(&written.replace(r"\ ", " "), Path::is_file, false);
            edits.extend(path.map(|path| (start..start + written.len(), path.replace(' ', r"\ "))));
        }
        for range in link_paths(text) {
            // HTML that names no file is more likely an example than a link.
            let is_in_html = text[..range.start].ends_with(['"', '\'']);
            let path = self.moved(
                &percent_decode_str(&text[range.clone()]).decode_utf8_lossy(),
                Path::exists,
                is_in_html,
            );
            edits.extend(path.map(|path| (range, escaped(&path))));
        }
        edits.sort_by_key(|(range, _)| range.start);
        let (mut rebased, mut at) = (String::new(), 0);
        for (range, path) in edits {
            if range.start >= at {
                rebased.extend([&text[at..range.start], &path]);
                at = range.end;
            }
        }
        rebased + &text[at..]
    }

    /// `path` as the output must write it. None if it is not relative, or may be no path, as in `@alice`.
    fn moved(&self, path: &str, is_there: fn(&Path) -> bool, is_in_html: bool) -> Option<String> {
        if path.is_empty() || path.starts_with(['/', '\\', '~']) || path.contains([':', '$', '{']) {
            return None;
        }
        let has_dots = path.starts_with("./") || path.starts_with("../");
        // A guide that was moved out of the root may still give its paths from there.
        let found = [&self.from, &self.root].into_iter().find(|folder| is_there(&folder.join(path)));
        let base = found.or((path.ends_with(".md") || (has_dots && !is_in_html)).then_some(&self.from))?;
        if *base == self.to {
            return None;
        }
        let moved = platform::slashed(&relative(&joined(base, path), &self.to));
        let start = if moved.is_empty() {
            "."
        } else if has_dots && !moved.starts_with("..") {
            "./"
        } else {
            ""
        };
        Some(format!("{start}{moved}{}", if path.ends_with('/') { "/" } else { "" }))
    }
}

/// Where the paths of links, images, link definitions and HTML tags are, without any `#fragment` or `?query`.
fn link_paths(text: &str) -> Vec<Range<usize>> {
    static DESTINATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?xm)
              (?: \]\( | ^\ {0,3}\[[^\]^][^\]]*\]: ) [\ \t]* (?: <([^<>\n\#?]*) | ((?:[^\s()\#?]|\([^\s()]*\))+) )
            | \s(?:href|src)=["']([^"'\n\#?]*)"#,
        )
    });
    let is_code = |event: &Event<'_>| {
        matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)))
    };
    let code: Vec<_> =
        markdown::events(text).filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect();
    let paths = DESTINATION.captures_iter(text).filter_map(|link| link.iter().skip(1).flatten().next());
    paths.map(|path| path.range()).filter(|path| !blocks::overlaps(&code, path)).collect()
}

/// Letters outside ASCII stay, since they are valid in a link and cost fewer tokens than their escapes.
fn escaped(path: &str) -> String {
    let escape = |letter: char| match letter.is_ascii() {
        true => utf8_percent_encode(&letter.to_string(), ESCAPED_IN_LINKS).to_string(),
        false => letter.to_string(),
    };
    path.chars().map(escape).collect()
}

/// `path` from `folder`, without `.` and `..`.
fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut joined = folder.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            name => joined.push(name),
        }
    }
    joined
}

/// The way from `folder` to `target`, or all of `target` if it is on another drive.
fn relative(target: &Path, folder: &Path) -> PathBuf {
    let from_ancestor = |(steps, ancestor): (usize, &Path)| {
        let rest = target.strip_prefix(ancestor).ok()?;
        Some(std::iter::repeat_n(Component::ParentDir, steps).chain(rest.components()).collect())
    };
    folder.ancestors().enumerate().find_map(from_ancestor).unwrap_or_else(|| target.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rebased(text: &str, output: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        for file in ["docs/Makefile", "docs/a b.png", "src/main.rs"].map(|file| root.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        Rebase::new(root.path(), &root.path().join("docs/guide.md"), &root.path().join(output)).apply(text)
    }

    #[test]
    fn every_form_of_relative_path_moves() {
        for (before, after) in [
            ("See @more.md, @./x.txt and @Makefile.", "See @docs/more.md, @./docs/x.txt and @docs/Makefile."),
            (r"@a\ b.png", r"@docs/a\ b.png"),
            ("[a](style.md#tabs \"Tabs\") [b](../src/)", "[a](docs/style.md#tabs \"Tabs\") [b](./src/)"),
            ("[![a](a%20b.png)](<a b.png>)", "[![a](docs/a%20b.png)](<docs/a%20b.png>)"),
            ("[a]: 규칙.md", "[a]: docs/규칙.md"),
            ("<img src=\"a b.png\">", "<img src=\"docs/a%20b.png\">"),
        ] {
            assert_eq!(rebased(before, "AGENTS.md"), after);
        }
    }

    #[test]
    fn what_is_no_relative_path_stays() {
        for text in [
            "Ask @alice about @app.route, @types/node and @src, or me@more.md.",
            "@~/mine.md @/etc/all.md [a](/top.md) [b](https://example.com/b.md) [c](#c) calls[0](x)",
            "[c](${ROOT}/a.md) [t]({{site.url}}/b.md) Write links as <a href=\"./page.html\">",
            "`see @more.md` `[a](style.md)`\n\n```\n@more.md [a](style.md)\n```\n",
        ] {
            assert_eq!(rebased(text, "AGENTS.md"), text);
        }
    }

    #[test]
    fn a_path_that_is_only_found_from_the_root_is_taken_from_there() {
        assert_eq!(rebased("@src/main.rs", "AGENTS.md"), "@src/main.rs");
        assert_eq!(rebased("@src/main.rs", ".claude/CLAUDE.md"), "@../src/main.rs");
    }
}
