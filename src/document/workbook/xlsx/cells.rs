//! One pass over a sheet's XML, for its values and all that qualifies them.

use std::collections::HashMap;

use calamine::Data;
use quick_xml::events::BytesStart;

use super::strings::{self, Text, TextReader};
use crate::document::errors::damaged;
use crate::document::workbook::area::{self, Area};
use crate::document::workbook::cell::{Cell, CellStyle};
use crate::document::workbook::content::{Content, Position};
use crate::document::workbook::stream::{self, Visitor};
use crate::error::Result;

/// What all the sheets of a workbook refer to.
pub struct Shared {
    pub strings: Vec<Text>,
    pub styles: Vec<CellStyle>,
    pub is_1904: bool,
    /// Libraries that cannot calculate ask for this, and some of them save 0 as every formula's value.
    pub recalculates_on_load: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ValueType {
    #[default]
    Number,
    SharedString,
    InlineString,
    FormulaString,
    Bool,
    Date,
    Error,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Sheet,
    Cell,
    Value,
    Formula,
    InlineString,
}

pub struct CellReader<'a> {
    shared: &'a Shared,
    content: Content,
    within: Within,
    position: Position,
    style: usize,
    value_type: ValueType,
    value: String,
    inline: TextReader,
    has_formula: bool,
    formula: String,
    /// Cells with one index share the formula that the first of them spells out.
    formula_index: Option<String>,
    shared_formulas: HashMap<String, (Position, String)>,
    /// Formulas whose 0 may only be a placeholder, and the number that have another value.
    zeros: Vec<(Position, Cell)>,
    calculated: usize,
}

impl<'a> CellReader<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self {
            shared,
            content: Content::default(),
            within: Within::Sheet,
            position: (0, 0),
            style: 0,
            value_type: ValueType::Number,
            value: String::new(),
            inline: TextReader::default(),
            has_formula: false,
            formula: String::new(),
            formula_index: None,
            shared_formulas: HashMap::new(),
            zeros: Vec::new(),
            calculated: 0,
        }
    }

    pub fn finish(mut self) -> Result<Content> {
        if self.zeros.len() > self.calculated {
            for (position, formula) in self.zeros {
                self.content.set(position, formula, false)?;
            }
        }
        Ok(self.content)
    }

    fn open_row(&mut self, tag: &BytesStart<'_>) {
        let (mut row, mut is_hidden) = (self.position.0.saturating_add(1), false);
        for (name, value) in stream::attributes(tag) {
            match name {
                "r" => row = value.parse().unwrap_or(row),
                "hidden" => is_hidden |= is_true(&value),
                "ht" => is_hidden |= is_zero(&value),
                _ => {}
            }
        }
        self.position = (row, 0);
        if is_hidden {
            self.content.hide_rows(row..=row);
        }
    }

    fn open_cell(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        (self.within, self.style, self.value_type, self.has_formula) =
            (Within::Cell, 0, ValueType::Number, false);
        self.value.clear();
        for (name, value) in stream::attributes(tag) {
            match name {
                "r" => match area::corner(&value) {
                    Some((Some(column), Some(row))) => self.position = (row, column),
                    _ => return Err(damaged("a cell has no valid address")),
                },
                "s" => self.style = value.parse().unwrap_or(0),
                "t" => {
                    self.value_type = match &*value {
                        "s" => ValueType::SharedString,
                        "inlineStr" | "is" => ValueType::InlineString,
                        "str" => ValueType::FormulaString,
                        "b" => ValueType::Bool,
                        "d" => ValueType::Date,
                        "e" => ValueType::Error,
                        _ => ValueType::Number,
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn close_cell(&mut self) -> Result<()> {
        let shared = self.shared;
        let style = shared.styles.get(self.style).unwrap_or(CellStyle::PLAIN);
        let value = self.value.trim_ascii();
        let whole = |cell| (cell, style.is_struck);
        let (cell, is_struck) = match self.value_type {
            ValueType::InlineString => self.inline.take().to_cell(style.is_struck),
            ValueType::FormulaString => whole(Cell::text(strings::unescaped(&self.value))),
            _ if value.is_empty() && self.has_formula => whole(self.formula_cell()),
            _ if value.is_empty() => whole(Cell::Empty),
            ValueType::SharedString => {
                let text = value.parse().ok().and_then(|index: usize| shared.strings.get(index));
                text.ok_or_else(|| damaged("a cell refers to a string that is missing"))?
                    .to_cell(style.is_struck)
            }
            ValueType::Bool => whole(Cell::Bool(!matches!(value, "0" | "false"))),
            ValueType::Date => whole(Data::DateTimeIso(value.to_owned()).into()),
            ValueType::Error => whole(Cell::Error(value.into())),
            ValueType::Number => match value.parse::<f64>() {
                Ok(number) if number.is_finite() => whole(style.cell(number, shared.is_1904)),
                _ => whole(Cell::text(value.into())),
            },
        };
        if self.has_formula && shared.recalculates_on_load {
            if value == "0" && self.value_type == ValueType::Number {
                self.zeros.push((self.position, self.formula_cell()));
            } else {
                self.calculated += usize::from(!value.is_empty());
            }
        }
        self.content.set(self.position, cell, is_struck)?;
        (self.within, self.position.1) = (Within::Sheet, self.position.1 + 1);
        Ok(())
    }

    fn formula_cell(&self) -> Cell {
        let from_zero = |(row, column): Position| (row.saturating_sub(1), column as u32);
        let first = self.formula_index.as_ref().and_then(|index| self.shared_formulas.get(index));
        let moved = first.and_then(|(origin, formula)| {
            calamine::expand_shared_formula(formula, from_zero(*origin), from_zero(self.position)).ok()
        });
        Cell::Formula(format!("={}", moved.as_ref().unwrap_or(&self.formula)).into())
    }
}

impl Visitor for CellReader<'_> {
    fn open(&mut self, name: &str, tag: &BytesStart<'_>) -> Result<()> {
        match (self.within, name) {
            (Within::InlineString, _) => self.inline.open(name, tag),
            (Within::Sheet, "c") => self.open_cell(tag)?,
            (Within::Cell, "v") => self.within = Within::Value,
            (Within::Cell, "is") => {
                (self.within, self.value_type) = (Within::InlineString, ValueType::InlineString)
            }
            (Within::Cell, "f") => {
                (self.within, self.has_formula) = (Within::Formula, true);
                self.formula.clear();
                self.formula_index = stream::attribute(tag, "si");
            }
            (Within::Sheet, "row") => self.open_row(tag),
            (Within::Sheet, "col")
                if stream::attribute(tag, "hidden").is_some_and(|hidden| is_true(&hidden))
                    || stream::attribute(tag, "width").is_some_and(|width| is_zero(&width)) =>
            {
                let bound = |name| stream::attribute(tag, name)?.parse::<usize>().ok()?.checked_sub(1);
                if let Some((first, last)) = bound("min").zip(bound("max")) {
                    self.content.hide_columns(first..=last);
                }
            }
            (Within::Sheet, "mergeCell") => {
                self.content.merged.extend(stream::attribute(tag, "ref").and_then(|area| Area::parse(&area)));
            }
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        match self.within {
            Within::Value => self.value.push_str(text),
            Within::Formula => self.formula.push_str(text),
            Within::InlineString => self.inline.text(text),
            Within::Sheet | Within::Cell => {}
        }
    }

    fn close(&mut self, name: &str) -> Result<()> {
        match (self.within, name) {
            (Within::Value, _) | (Within::InlineString, "is") => self.within = Within::Cell,
            (Within::InlineString, _) => self.inline.close(name),
            (Within::Formula, _) => {
                self.within = Within::Cell;
                if let Some(index) = self.formula_index.clone().filter(|_| !self.formula.is_empty()) {
                    self.shared_formulas.insert(index, (self.position, self.formula.clone()));
                }
            }
            (Within::Cell, "c") => self.close_cell()?,
            _ => {}
        }
        Ok(())
    }
}

fn is_true(value: &str) -> bool {
    matches!(value, "1" | "true")
}

fn is_zero(size: &str) -> bool {
    size.parse() == Ok(0.0)
}
