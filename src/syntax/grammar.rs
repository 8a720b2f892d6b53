//! How a language's syntax tree is described: as node kinds, since compiling a tree-sitter query
//! would cost more than a whole answer.

use std::borrow::Cow;
use std::cell::RefCell;
use std::num::NonZeroU16;

use foldhash::HashMap;
use tree_sitter::Node;
use tree_sitter_language::LanguageFn;

use super::binding::Binding;
use super::symbol::SymbolKind;

pub struct Grammar {
    pub parser: LanguageFn,
    pub definitions: &'static [Rule],
    /// Besides comments, the nodes that belong to the definition below them.
    pub attributes: &'static [&'static str],
    /// Nodes that belong to the definition inside them, if they hold only one.
    pub wrappers: &'static [&'static str],
    /// Nodes with no definition of interest inside.
    pub opaque: &'static [&'static str],
    /// Function bodies that may have no name: their variables are local.
    pub closures: &'static [&'static str],
    /// A macro call whose braces may hold definitions, and so are parsed again.
    pub item_macro: Option<&'static str>,
    /// Blanks out what would confuse the parser. Every byte keeps its position.
    pub prepare: fn(&str) -> Cow<'_, str>,
    pub binding: Binding,
}

/// What the walk does at a kind of node.
#[derive(Clone, Copy)]
pub enum Role {
    None,
    /// A comment or an attribute.
    Lead,
    Opaque,
    Closure,
    Defines(&'static Rule),
}

impl Grammar {
    pub const fn new(parser: LanguageFn, definitions: &'static [Rule]) -> Self {
        Self {
            parser,
            definitions,
            attributes: &[],
            wrappers: &[],
            opaque: &[],
            closures: &[],
            item_macro: None,
            prepare: |source| Cow::Borrowed(source),
            binding: Binding::NONE,
        }
    }

    pub fn role_of(&self, kind: &str) -> Role {
        match self.definitions.iter().find(|rule| rule.node == kind) {
            Some(rule) => Role::Defines(rule),
            None if kind.ends_with("comment") || self.attributes.contains(&kind) => Role::Lead,
            None if self.opaque.contains(&kind) => Role::Opaque,
            None if self.closures.contains(&kind) => Role::Closure,
            None => Role::None,
        }
    }
}

/// Remembers what each kind of node means to a walk, since comparing names at every node is slow.
pub struct ByKind<T>(Vec<Option<T>>);

impl<T: Copy> ByKind<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Keywords and signs are described as the kind `""`.
    pub fn get(&mut self, node: Node<'_>, describe: impl FnOnce(&str) -> T) -> T {
        // The two kinds of error have the highest ids.
        let id = usize::from(node.kind_id().wrapping_add(2));
        if self.0.len() <= id {
            self.0.resize(id + 1, None);
        }
        *self.0[id].get_or_insert_with(|| describe(if node.is_named() { node.kind() } else { "" }))
    }
}

/// Corrects or rejects what a rule found, where node kinds alone cannot tell.
pub type Refine = for<'tree> fn(Definition<'tree>, &str) -> Option<Definition<'tree>>;

/// A kind of node that defines a symbol.
pub struct Rule {
    pub node: &'static str,
    kind: SymbolKind,
    /// The way to the name, as [`follow`] reads it.
    name: &'static str,
    is_prototype: bool,
    refine: Refine,
}

pub const fn rule(node: &'static str, kind: SymbolKind) -> Rule {
    Rule { node, kind, name: "name", is_prototype: false, refine: |found, _| Some(found) }
}

impl Rule {
    pub const fn named_by(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub const fn prototype(self) -> Self {
        Self { is_prototype: true, ..self }
    }

    pub const fn refined(self, refine: Refine) -> Self {
        Self { refine, ..self }
    }

    pub fn apply<'tree>(&self, node: Node<'tree>, source: &str) -> Option<Definition<'tree>> {
        let name = follow(node, self.name)?;
        let (kind, is_prototype) = (self.kind, self.is_prototype);
        let found =
            Definition { node, kind, name, label: None, owner: None, body: None, last: None, is_prototype };
        (self.refine)(found, source)
    }
}

pub struct Definition<'tree> {
    pub node: Node<'tree>,
    pub kind: SymbolKind,
    pub name: Node<'tree>,
    /// The name, when it is not simply the text of its node.
    pub label: Option<String>,
    /// The type that it belongs to without being inside it, such as a Go receiver.
    pub owner: Option<String>,
    /// Where the signature ends, if no `body` field says.
    pub body: Option<Node<'tree>>,
    /// The last of the following nodes that belong to it.
    pub last: Option<Node<'tree>>,
    pub is_prototype: bool,
}

/// The node at `path` below `node`. Steps are joined by `/` and alternatives by `|`. A step is a
/// field, else the first child of that kind; `*` and `$` are the first and last named child, and `.` is
/// the node itself.
pub fn follow<'tree>(node: Node<'tree>, path: &str) -> Option<Node<'tree>> {
    path.split('|').find_map(|way| {
        way.split('/').try_fold(node, |node, step| match step {
            "" => None,
            "." => Some(node),
            "*" => node.named_child(0),
            "$" => node.named_child(node.named_child_count().checked_sub(1)? as u32),
            _ => {
                let Step { field, is_kind } = Step::of(&node.language(), step);
                let by_kind = || node.children(&mut node.walk()).find(|child| child.kind() == step);
                field.and_then(|id| node.child_by_field_id(id.get())).or_else(|| is_kind.then(by_kind)?)
            }
        })
    })
}

/// What a word of a path is in one grammar.
#[derive(Clone, Copy)]
struct Step {
    field: Option<NonZeroU16>,
    is_kind: bool,
}

impl Step {
    /// tree-sitter searches its names one by one, and most steps are asked of every other node.
    fn of(language: &tree_sitter::Language, word: &str) -> Self {
        thread_local! {
            static KNOWN: RefCell<HashMap<tree_sitter::Language, HashMap<Box<str>, Step>>> = RefCell::default();
        }
        KNOWN.with_borrow_mut(|known| {
            let steps = known.entry(language.clone()).or_default();
            steps.get(word).copied().unwrap_or_else(|| {
                let is_kind =
                    [true, false].into_iter().any(|is_named| language.id_for_node_kind(word, is_named) != 0);
                *steps.entry(word.into()).or_insert(Self { field: language.field_id_for_name(word), is_kind })
            })
        })
    }
}

pub fn text<'a>(node: Node<'_>, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The plain name in a type such as `&mut shelf::Shelf<T>` or `*Shelf[T]`.
pub fn bare_type(written: &str) -> &str {
    let before_arguments = written.split(['<', '[']).find(|part| part.contains(char::is_alphabetic));
    crate::text::words::words(before_arguments.unwrap_or(written)).last().unwrap_or(written)
}

/// Visits `root` and all below it in source order, without recursion. `visit` is given each node with
/// its ancestors, and tells whether to go inside.
pub fn walk<'tree>(root: Node<'tree>, mut visit: impl FnMut(Node<'tree>, &[Node<'tree>]) -> bool) {
    let mut cursor = root.walk();
    let mut ancestors = Vec::new();
    loop {
        let node = cursor.node();
        if visit(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if ancestors.pop().is_none() {
                return;
            }
            cursor.goto_parent();
        }
    }
}
