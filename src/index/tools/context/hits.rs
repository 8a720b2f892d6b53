//! From matching lines to hits that know their role and their block.
//!
//! Parsing every matching file would take seconds for a common name. So each line is first judged by its
//! looks, and files are parsed in the order of their promise.

use std::ops::{ControlFlow, Range};

use crate::error::Result;
use crate::index::lines::Lines;
use crate::index::outlines;
use crate::index::pattern::{Pattern, Scope};
use crate::index::request::Job;
use crate::index::snapshot::Line;
use crate::index::source;
use crate::index::syntax::{self, Kind, Language, LineRange, Outline, Symbol};
use crate::index::tools::query::{MAX_LINE_BYTES, Query, Tally};
use crate::index::workspace::Workspace;

/// A budgeted search stops here: what matches this often is not a name.
const MAX_MATCHES: usize = 100_000;
const NOT_DEFINING: [&str; 10] =
    ["//", "/*", "* ", "# ", "--", "import ", "from ", "use ", "return ", "#include"];

/// How much a line looks like the definition of what matched. The best comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    Likely,
    Possible,
    /// It seems to define a longer name.
    Similar,
    #[default]
    Unlikely,
}

/// A file with matches, before it is parsed.
#[derive(Debug, Default)]
pub struct Matched<'a> {
    pub path: &'a str,
    pub lines: Vec<u32>,
    pub promise: Promise,
    /// What ripgrep would have printed, paths aside.
    pub raw_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    /// A prototype, a field or a heading of that name.
    Declaration,
    /// The definition of a longer name.
    Similar,
    Use,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub line: u32,
    pub column: usize,
    pub role: Role,
    pub block: LineRange,
    pub header: LineRange,
    pub symbol: Option<String>,
}

/// A file as it was read for showing.
#[derive(Debug)]
pub struct Parsed {
    pub lines: Lines,
    /// By line.
    pub hits: Vec<Hit>,
}

/// The matching files, the most promising first.
pub fn find<'a>(
    job: &'a Job<'_>,
    query: &Query,
    pattern: &Pattern,
    scope: &Scope,
) -> Result<(Vec<Matched<'a>>, Tally)> {
    let on_line = |file: &mut Matched<'a>, line: Line<'_>| {
        file.lines.push(line.number);
        file.raw_bytes += line.bytes.len() + 6;
        if file.promise != Promise::Likely && line.bytes.len() <= MAX_LINE_BYTES {
            let text = source::line_text(line.bytes);
            file.promise = pattern
                .matches_in(&text)
                .into_iter()
                .map(|span| promise(&text, span))
                .fold(file.promise, Ord::min);
        }
    };
    let (mut files, mut tally) = (Vec::new(), Tally::default());
    let skipped = job.snapshot()?.search(pattern, scope, on_line, |path, file| {
        tally.add_file(file.lines.len());
        files.push(Matched { path, ..file });
        tally.is_partial = tally.matches >= MAX_MATCHES && !job.call.budget.is_unlimited();
        if tally.is_partial { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    tally.conclude(job, query, scope, skipped)?;
    files.sort_by_cached_key(|file| (file.promise, remoteness(file.path)));
    Ok((files, tally))
}

/// Source first, then tests and examples, then prose and data.
pub fn remoteness(path: &str) -> u8 {
    const ASIDE: [&str; 14] = [
        "test", "tests", "testing", "spec", "specs", "example", "examples", "samples", "bench", "benches",
        "fixtures", "tools", "vendor", "mocks",
    ];
    let is_aside = |word: &str| ASIDE.contains(&word) || word.ends_with("Test") || word.ends_with("Tests");
    match Language::of_path(path) {
        Some(language) if language.is_code() => u8::from(path.split(['/', '_', '.', '-']).any(is_aside)),
        _ => 2,
    }
}

fn promise(line: &str, span: Range<usize>) -> Promise {
    let (before, after) = (line[..span.start].trim_start(), &line[span.end..]);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = !before.ends_with(is_word) && !after.starts_with(is_word);
    let is_statement = before.is_empty() && line.starts_with([' ', '\t']) && after.ends_with(");");
    if is_statement || NOT_DEFINING.iter().any(|start| line.trim_start().starts_with(start)) {
        return Promise::Unlikely;
    }
    let could_define =
        !before.contains(['=', '"', '\'']) && before.matches('(').count() == before.matches(')').count();
    match (is_whole, syntax::looks_like_definition(line, span)) {
        (true, true) => Promise::Likely,
        (true, false) if could_define => Promise::Possible,
        (false, true) => Promise::Similar,
        _ => Promise::Unlikely,
    }
}

impl Parsed {
    /// Reads `file` afresh. A line that no longer matches is dropped, as are all of a file that is gone.
    pub fn read(
        workspace: &Workspace,
        source: Result<source::Source>,
        file: &Matched<'_>,
        pattern: &Pattern,
    ) -> Self {
        let lines = Lines::new(source.and_then(|source| Ok(source.text()?.into_owned())).unwrap_or_default());
        let outline = outlines::outline(workspace, file.path, lines.text());
        let present = file.lines.iter().take_while(|line| **line <= lines.count());
        let hits =
            present.filter_map(|line| hit(&outline, *line, &pattern.matches_in(lines.line(*line)))).collect();
        Self { lines, hits }
    }

    pub fn hit_at(&self, line: u32) -> Option<&Hit> {
        self.hits.binary_search_by_key(&line, |hit| hit.line).ok().map(|index| &self.hits[index])
    }
}

fn hit(outline: &Outline, line: u32, spans: &[Range<usize>]) -> Option<Hit> {
    /// A minified line can match thousands of times, and each look-up goes through every symbol.
    const MAX_SPANS: usize = 8;
    let column = spans.first()?.start;
    let defined = spans.iter().take(MAX_SPANS).filter_map(|span| {
        outline.definition_at(line, span.clone()).map(|symbol| (role(symbol, span), symbol))
    });
    let (role, symbol) = defined.min_by_key(|(role, _)| *role).unzip();
    let (block, header, symbol) = match symbol.filter(|symbol| !symbol.kind.is_member()) {
        Some(symbol) => (symbol.lines, symbol.header, Some(symbol)),
        None => {
            let block = outline.block_at(line);
            (block.lines, block.header, block.symbol)
        }
    };
    let block = LineRange::new(block.start.min(line), block.end.max(line));
    Some(Hit {
        line,
        column,
        role: role.unwrap_or(Role::Use),
        block,
        header,
        symbol: symbol.map(Symbol::qualified_name),
    })
}

fn role(symbol: &Symbol, span: &Range<usize>) -> Role {
    let name = &symbol.name_columns;
    let is_title = matches!(symbol.kind, Kind::Heading | Kind::Test);
    match span.start <= name.start && name.end <= span.end {
        false if is_title => Role::Use,
        false => Role::Similar,
        true if symbol.is_prototype || symbol.kind.is_member() || is_title => Role::Declaration,
        true => Role::Definition,
    }
}
