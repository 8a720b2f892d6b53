//! The anchors of a source file: `#symbol` and `#toc`.

use std::fmt::Write;

use super::{Kind, Outline, Symbol};
use crate::error::{Error, Result};
use crate::text::budget::{self, Budget, clip};
use crate::text::suggest;

/// Enough of a signature to recognise it, when whole ones do not fit.
const SHORT_SIGNATURE_BYTES: usize = 72;

/// A skeleton of signatures with their line ranges.
#[derive(Debug)]
pub struct Toc {
    pub text: String,
    pub shown: usize,
    pub total: usize,
}

impl Outline {
    /// Every symbol that `anchor` names: `name`, `Type.name`, `Type::name`, a heading or its slug.
    pub fn find(&self, anchor: &str) -> Result<Vec<&Symbol>> {
        let wanted = anchor.trim().trim_end_matches("()");
        let loose = letters(wanted);
        let is_titled = |symbol: &Symbol| matches!(symbol.kind, Kind::Heading | Kind::Test);
        let tests: [&dyn Fn(&Symbol) -> bool; 4] = [
            &|symbol| symbol.answers_to(wanted) && symbol.kind != Kind::Impl,
            &|symbol| symbol.answers_to(wanted),
            &|symbol| !loose.is_empty() && letters(&symbol.name) == loose,
            &|symbol| !loose.is_empty() && is_titled(symbol) && letters(&symbol.name).contains(&loose),
        ];
        let mut attempts = tests.iter().map(|test| self.symbols.iter().filter(|it| test(it)).collect());
        attempts.find(|found: &Vec<&Symbol>| !found.is_empty()).ok_or_else(|| {
            let names = self.symbols.iter().map(Symbol::qualified_name);
            let hint = suggest::hint(wanted, "symbols", names);
            Error::user(format!("no symbol or heading `{wanted}`"))
                .hint(format!("{hint}; #toc lists them all"))
        })
    }

    /// The fullest skeleton that fits. It gives up fields first, then long signatures, then inner levels.
    pub fn toc(&self, budget: Budget) -> Toc {
        let depths = self.depths();
        let render = |rank_limit: usize, width: usize, most: usize| {
            let ranked =
                self.symbols.iter().zip(&depths).filter(|(it, depth)| rank(it, **depth) <= rank_limit);
            let mut toc = Toc { text: String::new(), shown: 0, total: self.symbols.len() };
            for (symbol, depth) in ranked.take(most) {
                let signature = clip(&symbol.signature, width);
                let _ = writeln!(toc.text, "{:depth$}{} {signature}", "", symbol.lines);
                toc.shown += 1;
            }
            toc
        };
        let all = usize::MAX;
        let levels = (0..=depths.iter().copied().max().unwrap_or(0)).rev();
        let plans =
            [(all, all), (all - 1, all)].into_iter().chain(levels.map(|it| (it, SHORT_SIGNATURE_BYTES)));
        let fits = |toc: &Toc| budget.holds(toc.text.len());
        plans.map(|(rank_limit, width)| render(rank_limit, width, all)).find(fits).unwrap_or_else(|| {
            let first = |most| render(0, SHORT_SIGNATURE_BYTES, most);
            first(budget::largest(self.symbols.len(), |most| fits(&first(most))))
        })
    }

    fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.symbols.len());
        for symbol in &self.symbols {
            depths.push(symbol.parent.map_or(0, |parent| depths[parent] + 1));
        }
        depths
    }
}

/// The higher, the sooner a symbol leaves a skeleton.
fn rank(symbol: &Symbol, depth: usize) -> usize {
    if symbol.kind.is_member() { usize::MAX } else { depth }
}

/// What a heading, its slug and a name in another case style have in common.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
