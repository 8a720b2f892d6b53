//! The lines that spell a name although the graph found nothing on them: strings, templates, other languages.

use std::ops::ControlFlow;

use super::resolve::Resolver;
use crate::index::pattern::{Pattern, Scope, Syntax};
use crate::index::snapshot::Line;
use crate::index::symbols::{FileId, Role};

/// A name in more files than this is an everyday word.
const MAX_FILES: usize = 1000;
const COMMENT_STARTS: [&[u8]; 7] = [b"//", b"/*", b"* ", b"# ", b"#: ", b"-- ", b"<!--"];

#[derive(Debug, Default)]
pub struct Unexplained {
    pub lines: Vec<(FileId, u32)>,
    /// Comment lines and the lines of documents, which cannot call anything.
    pub in_prose: Vec<(FileId, u32)>,
    pub is_partial: bool,
}

impl Resolver<'_> {
    pub fn unexplained(&self, name: &str) -> Unexplained {
        let mut found = Unexplained::default();
        let word = format!(r"\b{{start-half}}{}\b{{end-half}}", regex_syntax::escape(name));
        let Ok(pattern) = Pattern::new(&word, Syntax { regex: true, ignore_case: false }) else {
            return found;
        };
        let note_line = |lines: &mut Vec<(u32, bool)>, line: Line<'_>| {
            let is_comment =
                COMMENT_STARTS.iter().any(|start| line.bytes.trim_ascii_start().starts_with(start));
            lines.push((line.number, is_comment));
        };
        let mut files = 0;
        self.view.snapshot.search(&pattern, &Scope::default(), note_line, |path, lines| {
            match self.view.find(path) {
                Some(id) if self.view.entry(id).role == Role::Docs => {
                    found.in_prose.extend(lines.into_iter().map(|(line, _)| (id, line)));
                }
                Some(id) => {
                    let explained = self.lines_naming(id, name);
                    for (line, is_comment) in lines.into_iter().filter(|(line, _)| !explained.contains(line))
                    {
                        if is_comment { &mut found.in_prose } else { &mut found.lines }.push((id, line));
                    }
                    files += 1;
                }
                None => {}
            }
            found.is_partial = files >= MAX_FILES;
            if found.is_partial { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found.lines.sort_by_key(|(file, _)| self.view.entry(*file).role);
        found
    }

    /// The lines where the file defines, imports or uses something of that name.
    fn lines_naming(&self, id: FileId, name: &str) -> foldhash::HashSet<u32> {
        let file = self.file(id);
        let references = file.facts.references();
        let uses =
            references.uses.iter().filter(|it| references.paths.name(it.path) == name).map(|it| it.line);
        let imports = references
            .imports
            .iter()
            .filter(|it| [&it.name, &it.local, &it.module].iter().any(|part| part.contains(name)));
        let definitions = file.facts.symbols.iter().filter(|it| it.name.contains(name));
        uses.chain(imports.map(|it| it.line)).chain(definitions.map(|it| it.name_line)).collect()
    }
}
