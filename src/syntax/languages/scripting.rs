//! Python, Ruby, PHP, Elixir and shell.

use std::borrow::Cow;

use super::native::prototype_unless_body;
use crate::syntax::binding::{Binding, binds};
use crate::syntax::grammar::{Definition, Grammar, follow, rule, text};
use crate::syntax::references::imports;
use crate::syntax::symbol::SymbolKind::*;

pub static PYTHON: Grammar = Grammar {
    binding: Binding {
        scopes: &[
            "module",
            "function_definition",
            "lambda",
            "list_comprehension",
            "set_comprehension",
            "dictionary_comprehension",
            "generator_expression",
        ],
        binders: &[
            binds("parameters", "."),
            binds("lambda_parameters", "."),
            binds("typed_parameter", "*"),
            binds("default_parameter", "name"),
            binds("typed_default_parameter", "name"),
            binds("assignment", "left").to("right"),
            binds("named_expression", "name").to("value"),
            binds("for_statement", "left").to("right"),
            binds("for_in_clause", "left").to("right"),
            // These use their variable before the clause that declares it.
            binds("list_comprehension", "for_in_clause/left"),
            binds("set_comprehension", "for_in_clause/left"),
            binds("dictionary_comprehension", "for_in_clause/left"),
            binds("generator_expression", "for_in_clause/left"),
            binds("as_pattern", "alias").to("*"),
        ],
        imports: &[("import_statement", imports::python), ("import_from_statement", imports::python)],
        bases: &["class_definition"],
        has_bare_calls: false,
    },
    attributes: &["decorator"],
    closures: &["for_statement", "while_statement", "with_statement"],
    ..Grammar::new(
        tree_sitter_python::LANGUAGE,
        &[
            rule("function_definition", Function),
            rule("class_definition", Class),
            rule("assignment", Variable).named_by("left").refined(plain_name),
            rule("type_alias_statement", Type).named_by("left/identifier|left/*/identifier"),
        ],
    )
};

pub static RUBY: Grammar = Grammar {
    prepare: without_long_heredoc_names,
    binding: Binding {
        scopes: &["program", "method", "singleton_method", "block", "do_block"],
        binders: &[
            binds("method_parameters", "."),
            binds("block_parameters", "."),
            binds("optional_parameter", "name"),
            binds("keyword_parameter", "name"),
            binds("splat_parameter", "name"),
            binds("block_parameter", "name"),
            binds("assignment", "left").to("right"),
            binds("operator_assignment", "left").to("right"),
        ],
        imports: &[],
        bases: &["superclass"],
        has_bare_calls: true,
    },
    ..Grammar::new(
        tree_sitter_ruby::LANGUAGE,
        &[
            rule("method", Function),
            rule("singleton_method", Method),
            rule("class", Class).named_by("name/name|name"),
            rule("module", Module).named_by("name/name|name"),
            rule("assignment", Constant).named_by("left").refined(ruby_constant),
            rule("call", Test).named_by("arguments/*").refined(ruby_call),
        ],
    )
};

pub static PHP: Grammar = Grammar {
    binding: Binding {
        scopes: &["function_definition", "method_declaration", "anonymous_function", "arrow_function"],
        binders: &[
            binds("simple_parameter", "name"),
            binds("property_promotion_parameter", "name"),
            binds("assignment_expression", "left").to("right"),
        ],
        imports: &[("namespace_use_declaration", imports::php)],
        bases: &["base_clause", "class_interface_clause", "use_declaration"],
        has_bare_calls: false,
    },
    attributes: &["attribute_list"],
    ..Grammar::new(
        tree_sitter_php::LANGUAGE_PHP,
        &[
            rule("namespace_definition", Module),
            rule("function_definition", Function),
            rule("method_declaration", Method).refined(prototype_unless_body),
            rule("class_declaration", Class),
            rule("trait_declaration", Class),
            rule("interface_declaration", Interface),
            rule("enum_declaration", Enum),
            rule("enum_case", Variant),
            rule("const_declaration", Constant).named_by("const_element/*"),
            rule("property_declaration", Field).named_by("property_element/name/*"),
        ],
    )
};

pub static ELIXIR: Grammar = Grammar {
    attributes: &["unary_operator"],
    ..Grammar::new(
        tree_sitter_elixir::LANGUAGE,
        &[rule("call", Function).named_by("arguments/*").refined(elixir_call)],
    )
};

pub static SHELL: Grammar = Grammar {
    wrappers: &["declaration_command"],
    opaque: &["command", "do_group"],
    ..Grammar::new(
        tree_sitter_bash::LANGUAGE,
        &[rule("function_definition", Function), rule("variable_assignment", Variable)],
    )
};

/// Names a definition by the text inside its quotes.
pub fn titled<'tree>(found: Definition<'tree>, source: &str) -> Definition<'tree> {
    let title = text(found.name, source).trim_start_matches(':').trim_matches(['"', '\'', '`']);
    Definition { label: Some(title.to_owned()), ..found }
}

fn plain_name<'tree>(found: Definition<'tree>, _: &str) -> Option<Definition<'tree>> {
    (found.name.kind() == "identifier").then_some(found)
}

fn ruby_constant<'tree>(found: Definition<'tree>, _: &str) -> Option<Definition<'tree>> {
    (found.name.kind() == "constant").then_some(found)
}

fn ruby_call<'tree>(found: Definition<'tree>, source: &str) -> Option<Definition<'tree>> {
    let kind = match text(follow(found.node, "method")?, source) {
        "describe" | "context" | "it" | "test" => follow(found.node, "block").map(|_| Test)?,
        "attr_reader" | "attr_writer" | "attr_accessor" if found.name.kind() == "simple_symbol" => Field,
        _ => return None,
    };
    Some(titled(Definition { kind, ..found }, source))
}

fn elixir_call<'tree>(found: Definition<'tree>, source: &str) -> Option<Definition<'tree>> {
    let kind = match text(follow(found.node, "target")?, source) {
        "def" | "defp" | "defdelegate" | "defguard" | "defguardp" => Function,
        "defmacro" | "defmacrop" => Macro,
        "defmodule" => Module,
        "defprotocol" => Interface,
        "defimpl" => Impl,
        "describe" | "test" => return Some(titled(Definition { kind: Test, ..found }, source)),
        _ => return None,
    };
    Some(Definition { kind, name: follow(found.name, "left/target|target|left|.")?, ..found })
}

/// Ruby's grammar aborts the process at a heredoc whose name is over 255 bytes, as that of `text <<"…"` may be.
fn without_long_heredoc_names(source: &str) -> Cow<'_, str> {
    const MAX_NAME_BYTES: usize = 100;
    let mut safe = Cow::Borrowed(source);
    for (at, _) in source.match_indices('<') {
        let Some(rest) = source[at..].strip_prefix("<<") else { continue };
        let mut name = rest.strip_prefix(['~', '-']).unwrap_or(rest).bytes().take(MAX_NAME_BYTES + 1);
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let length = match name.next() {
            Some(quote @ (b'"' | b'\'' | b'`')) => name.take_while(|byte| *byte != quote).count(),
            first => first.into_iter().chain(name).take_while(|byte| is_word(*byte)).count(),
        };
        if length >= MAX_NAME_BYTES {
            safe.to_mut().replace_range(at..at + 2, "+ ");
        }
    }
    safe
}
