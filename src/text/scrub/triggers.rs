//! The one pass over a line: at which places does the keyword of some table's row stand?
//!
//! The keywords are entered in a table at compile time, under five bits of each of their first three bytes. That
//! ignores case, and dismisses nearly every place with one look-up.

use super::{commands, manifests, names, tokens};

/// Which tables have a keyword that starts at a place.
#[derive(Clone, Copy)]
pub struct Tables(u8);

impl Tables {
    pub const NAMES: Self = Self(1);
    pub const TOKENS: Self = Self(2);
    pub const COMMANDS: Self = Self(4);
    pub const MANIFESTS: Self = Self(8);

    pub fn include(self, table: Self) -> bool {
        self.0 & table.0 != 0
    }
}

const OPENINGS: usize = 1 << 15;

/// Keywords are numbered from 1, and 0 is none.
struct Keywords {
    by_opening: [u8; OPENINGS],
    all: [Keyword; 256],
    count: u8,
}

#[derive(Clone, Copy)]
struct Keyword {
    text: &'static [u8],
    table: Tables,
    /// The number of another one with the same opening.
    next: u8,
}

static KEYWORDS: Keywords = {
    let none = Keyword { text: &[], table: Tables(0), next: 0 };
    let mut keywords = Keywords { by_opening: [0; OPENINGS], all: [none; 256], count: 0 };
    let mut nouns = names::NOUNS;
    while let [noun, rest @ ..] = nouns {
        keywords.enter(noun.words, Tables::NAMES);
        nouns = rest;
    }
    let mut shapes = tokens::SHAPES;
    while let [shape, rest @ ..] = shapes {
        keywords.enter(shape.prefixes, Tables::TOKENS);
        shapes = rest;
    }
    let mut commands = commands::COMMANDS;
    while let [command, rest @ ..] = commands {
        keywords.enter(command.programs, Tables::COMMANDS);
        commands = rest;
    }
    keywords.enter(manifests::KEYS, Tables::MANIFESTS);
    keywords
};

impl Keywords {
    const fn enter(&mut self, mut words: &[&'static str], table: Tables) {
        while let [word, rest @ ..] = words {
            let text: &'static [u8] = match word.as_bytes() {
                [start @ .., b'*'] => start,
                whole => whole,
            };
            self.count += 1;
            let first_two = extended(extended(0, text[0]), text[1]);
            let mut next = 0;
            if text.len() > 2 {
                next = self.by_opening[extended(first_two, text[2])];
                self.by_opening[extended(first_two, text[2])] = self.count;
            }
            // Anything may follow a keyword of two letters, unless it makes a longer keyword.
            let mut third = 0;
            while text.len() == 2 && third < 32 {
                if self.by_opening[extended(first_two, third)] == 0 {
                    self.by_opening[extended(first_two, third)] = self.count;
                }
                third += 1;
            }
            self.all[self.count as usize] = Keyword { text, table, next };
            words = rest;
        }
    }

    /// The tables whose keywords, among those with this `opening`, start `text`.
    fn tables_at(&self, opening: usize, text: &[u8]) -> Option<Tables> {
        let (mut number, mut tables) = (self.by_opening[opening], 0);
        while number != 0 {
            let keyword = &self.all[usize::from(number)];
            if let Some((start, rest)) = text.split_at_checked(keyword.text.len()) {
                // `passed` and `keyboard` have no noun in them.
                let runs_on =
                    keyword.table.include(Tables::NAMES) && rest.first().is_some_and(u8::is_ascii_lowercase);
                if !runs_on && start.eq_ignore_ascii_case(keyword.text) {
                    tables |= keyword.table.0;
                }
            }
            number = keyword.next;
        }
        (tables != 0).then_some(Tables(tables))
    }
}

const fn extended(opening: usize, byte: u8) -> usize {
    (opening << 5 | (byte & 31) as usize) % OPENINGS
}

/// The first place from `start` on at which a keyword stands.
#[inline]
pub fn next(text: &str, start: usize) -> Option<(usize, Tables)> {
    let bytes = text.as_bytes().get(start..)?;
    let [first, second, rest @ ..] = bytes else { return None };
    let mut opening = extended(extended(0, *first), *second);
    for (offset, byte) in rest.iter().enumerate() {
        opening = extended(opening, *byte);
        if KEYWORDS.by_opening[opening] != 0
            && let Some(tables) = KEYWORDS.tables_at(opening, &bytes[offset..])
        {
            return Some((start + offset, tables));
        }
    }
    Some((start + rest.len(), KEYWORDS.tables_at(extended(opening, 0), &bytes[rest.len()..])?))
}

/// Whether `name` holds any noun. This dismisses most names before they are split into words.
#[inline]
pub fn may_name_a_secret(name: &str) -> bool {
    let mut start = 0;
    while let Some((at, tables)) = next(name, start) {
        if tables.include(Tables::NAMES) {
            return true;
        }
        start = at + 1;
    }
    false
}
