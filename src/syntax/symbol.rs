//! A named part of a file.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineRange {
    pub start: u32,
    pub end: u32,
}

impl LineRange {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn contains(self, line: u32) -> bool {
        (self.start..=self.end).contains(&line)
    }

    pub fn len(self) -> u32 {
        self.end - self.start + 1
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.len() == 1 { write!(f, "{}", self.start) } else { write!(f, "{}-{}", self.start, self.end) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolKind {
    Function,
    Method,
    Macro,
    /// A case or suite that a string names, as in `it("lends", …)`.
    Test,
    Class,
    Struct,
    Enum,
    Interface,
    /// A block that adds to a type defined elsewhere.
    Impl,
    Type,
    Module,
    Constant,
    Variable,
    Field,
    Variant,
    Table,
    Target,
    Heading,
    /// Any other named block: a Terraform resource, a build stage, an element with an id.
    Section,
    /// A method and a path that a server answers.
    Route,
    /// A named request in a `.http` file.
    Request,
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Macro | Self::Test | Self::Route | Self::Request)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Enum | Self::Interface | Self::Impl | Self::Type)
    }

    /// An `impl` block and a test's title only mention a name that is defined elsewhere.
    pub fn defines_its_name(self) -> bool {
        !matches!(self, Self::Impl | Self::Test)
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Constant | Self::Variable | Self::Field)
    }

    pub fn is_member(self) -> bool {
        matches!(self, Self::Field | Self::Variant)
    }
}

impl fmt::Display for SymbolKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// The names of the symbols that it belongs to, joined by dots; empty at the top.
    pub container: String,
    /// The declaration on one line, without its body.
    pub signature: String,
    /// All of it, with doc comments and attributes.
    pub lines: LineRange,
    /// The lines of the signature alone.
    pub header: LineRange,
    pub name_line: u32,
    /// The bytes of the name within its line.
    #[serde(skip)]
    pub name_columns: Range<usize>,
    /// Where the name starts within the file.
    #[serde(skip)]
    pub(super) name_start: usize,
    /// The bytes of the definition within the file.
    #[serde(skip)]
    pub(super) span: Range<usize>,
    /// The position of the symbol around it in the outline.
    pub parent: Option<usize>,
    /// Whether it only announces something whose body is elsewhere.
    pub is_prototype: bool,
}

impl Symbol {
    pub fn of_route(name: &str, signature: String, lines: LineRange) -> Self {
        Self {
            name: name.to_owned(),
            kind: SymbolKind::Route,
            container: String::new(),
            signature,
            lines,
            header: LineRange::new(lines.start, lines.start),
            name_line: lines.start,
            name_columns: 0..0,
            name_start: 0,
            span: 0..0,
            parent: None,
            is_prototype: false,
        }
    }

    pub fn qualified_name(&self) -> String {
        join(&self.container, &self.name)
    }

    /// The name of what it directly belongs to; empty at the top.
    pub fn owner(&self) -> &str {
        self.container.rsplit('.').next().unwrap_or_default()
    }

    /// Its name, after its owner's if it is a member.
    pub fn short_name(&self) -> String {
        if self.kind == SymbolKind::Method || self.kind.is_member() {
            join(self.owner(), &self.name)
        } else {
            self.name.clone()
        }
    }

    /// Its signature, after its owner's name if it is a member and the signature does not tell.
    pub fn title(&self) -> String {
        let is_member = self.kind == SymbolKind::Method || self.kind.is_member();
        let before_name = self.signature.split(&self.name).next().unwrap_or_default();
        match self.owner() {
            owner if is_member && !before_name.contains(owner) => format!("{owner}: {}", self.signature),
            _ => self.signature.clone(),
        }
    }

    /// Whether `wanted` is its name or the end of its qualified name, with any language's separator.
    pub fn answers_to(&self, wanted: &str) -> bool {
        let qualified = || format!(".{}", dotted(&self.qualified_name()));
        let leaf = self.name.rsplit(['.', ':']).next().unwrap_or_default();
        self.name == wanted
            || (wanted.ends_with(leaf) && qualified().ends_with(&format!(".{}", dotted(wanted))))
    }

    pub(super) fn encloses(&self, other: &Self) -> bool {
        self.span.start <= other.span.start && other.span.end <= self.span.end && self.span != other.span
    }
}

pub(super) fn join(outer: &str, inner: &str) -> String {
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    format!("{outer}{dot}{inner}")
}

/// Go's traces spell a method `(*Type).Name`.
fn dotted(name: &str) -> String {
    name.replace("(*", "").replace(").", ".").replace("::", ".").replace("->", ".").replace(['#', '\\'], ".")
}
