//! The overview of a file: its tables, what each column holds, and a few rows.

use serde::Serialize;
use serde_json::Value;

use super::book::Book;
use super::model::{Column, DEFAULT_SAMPLES, Entry, Mark, Remarks};
use super::notes::notes;
use super::profile::{ColumnJson, Facts, Profile};
use super::scan::{Masks, scan};
use crate::answer::{fit, to_json};
use crate::error::Result;
use crate::sqlite::Rows;
use crate::text::budget::{self, Budget, clip};
use crate::text::scrub::Scrubber;
use crate::text::units;

/// A table of up to this many rows is shown whole if it fits.
const MAX_WHOLE_ROWS: usize = 200;
/// In so few rows a reader sees the ranges and repeats at a glance.
const FEW_ROWS: u64 = 12;
/// A larger database of several tables is outlined, since reading every table takes seconds.
const MAX_PROFILED_DATABASE_BYTES: u64 = 50_000_000;
const TOP_VALUES: usize = 3;
const SAMPLE_CELL_BYTES: usize = 80;
const MAX_TYPE_BYTES: usize = 200;

pub struct Digest {
    noun: Option<&'static str>,
    tables: Vec<TableDigest>,
    samples: Option<usize>,
}

struct TableDigest {
    name: String,
    mark: Option<Mark>,
    total: Option<u64>,
    /// Whether every row was read, or the file's own statistics were.
    depth: Depth,
    facts: Vec<Facts>,
    rows: Rows,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Read,
    Stated,
    Outlined,
}

/// How much of each table is shown.
#[derive(Clone, Copy)]
struct Plan {
    tables: usize,
    columns: usize,
    /// `None` puts only names and types, on one line.
    top: Option<usize>,
    rows: usize,
    cell_bytes: usize,
}

#[derive(Serialize)]
struct DigestJson<'a, H> {
    #[serde(flatten)]
    head: H,
    #[serde(flatten)]
    tables: Tables<'a>,
    truncated: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Tables<'a> {
    One(TableJson<'a>),
    Several { total_tables: usize, tables: Vec<TableJson<'a>> },
}

#[derive(Serialize)]
struct TableJson<'a> {
    table: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<u64>,
    total_columns: usize,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    schema: Vec<ColumnJson<'a>>,
    samples: Value,
}

impl Digest {
    pub fn of(
        book: &Book,
        chosen: Option<&Entry>,
        samples: Option<usize>,
        scrubber: &Scrubber,
    ) -> Result<Self> {
        let is_large = book.database.is_some() && book.bytes > MAX_PROFILED_DATABASE_BYTES;
        let one_of_many = |entry: &Entry| {
            let outline = || TableDigest::outline(entry, scrubber);
            if is_large || entry.mark == Some(Mark::View) {
                return outline();
            }
            // One bad table must not hide the others.
            TableDigest::read(entry, samples, scrubber)
                .unwrap_or_else(|error| TableDigest { notes: vec![error.message], ..outline() })
        };
        let tables = match chosen {
            Some(entry) => vec![TableDigest::read(entry, samples, scrubber)?],
            None => book.entries.iter().map(one_of_many).collect(),
        };
        Ok(Self { noun: book.noun, tables, samples })
    }

    pub fn text(&self, title: &str, budget: Budget) -> String {
        let plan = self.plan(budget, |plan| self.render(title, plan).len());
        self.render(title, plan)
    }

    /// `head` names the file, and its fields come first.
    pub fn json(&self, head: &impl Serialize, budget: Budget) -> Value {
        let json = |plan: Plan| {
            let tables = match &self.tables[..] {
                [table] => Tables::One(table.json(plan)),
                tables => Tables::Several {
                    total_tables: tables.len(),
                    tables: tables.iter().take(plan.tables).map(|table| table.json(plan)).collect(),
                },
            };
            to_json(&DigestJson { head, tables, truncated: self.left_out(plan).is_some() })
        };
        json(self.plan(budget, |plan| budget::json_size(&json(plan))))
    }

    /// Whether the text `shown` holds every value.
    pub fn is_whole(&self, shown: &str) -> bool {
        self.tables.iter().all(|table| {
            table.total == Some(table.rows.rows.len() as u64)
                && shown.contains(&table.rows.grid(usize::MAX, usize::MAX))
        })
    }

    /// The richest plan that fits. Rows go first, then common values, then columns, then tables.
    fn plan(&self, budget: Budget, size: impl Fn(Plan) -> usize) -> Plan {
        let fits = |plan: Plan| budget.holds(size(plan));
        let all = usize::MAX;
        let full = Plan { tables: all, columns: all, top: Some(TOP_VALUES), rows: all, cell_bytes: all };
        let sampled = Plan { rows: self.wanted_rows(), ..full };
        let has_every_row = self.tables.iter().all(|table| table.total == Some(table.rows.rows.len() as u64));
        if let Some(plan) =
            has_every_row.then_some(full).into_iter().chain([sampled]).find(|plan| fits(*plan))
        {
            return plan;
        }
        let clipped = Plan { cell_bytes: SAMPLE_CELL_BYTES, ..full };
        let kept_rows = self.tables.iter().map(|table| table.rows.rows.len()).max().unwrap_or(0);
        let rows = fit::count(kept_rows.min(sampled.rows), budget, |rows| size(Plan { rows, ..clipped }));
        let bare = Plan { rows: 0, top: None, ..clipped };
        let widest = self.tables.iter().map(|table| table.facts.len()).max().unwrap_or(0);
        let columns = fit::count(widest, budget, |columns| size(Plan { columns, ..bare }));
        let tables = fit::count(self.tables.len(), budget, |tables| size(Plan { tables, columns, ..bare }));
        [Plan { rows, ..clipped }, Plan { top: Some(0), ..bare }]
            .into_iter()
            .find(|plan| fits(*plan))
            .unwrap_or(Plan { tables: tables.max(1), columns, ..bare })
    }

    fn wanted_rows(&self) -> usize {
        self.samples.unwrap_or(DEFAULT_SAMPLES)
    }

    fn left_out(&self, plan: Plan) -> Option<String> {
        let columns =
            |most: usize| self.tables.iter().map(|table| table.facts.len().min(most)).sum::<usize>();
        let rows =
            |most: usize| self.tables.iter().map(|table| table.rows.rows.len().min(most)).sum::<usize>();
        let clips = |table: &TableDigest| {
            table.rows.grid(plan.rows, plan.cell_bytes) != table.rows.grid(plan.rows, usize::MAX)
        };
        let (all_columns, all_rows) = (columns(usize::MAX), rows(self.wanted_rows()));
        match plan.top {
            _ if plan.tables < self.tables.len() => {
                Some(format!("{} of {} shown", plan.tables, self.tables.len()))
            }
            _ if columns(plan.columns) < all_columns => {
                Some(format!("{} of {all_columns} columns shown", columns(plan.columns)))
            }
            None => Some("only names and types shown".to_owned()),
            Some(0) => Some(format!("0 of {all_rows} sample rows and no top values shown")),
            _ if rows(plan.rows) < all_rows => {
                Some(format!("{} of {all_rows} sample rows shown", rows(plan.rows)))
            }
            _ => (plan.cell_bytes < usize::MAX && self.tables.iter().any(clips))
                .then(|| "long values cut".to_owned()),
        }
    }

    fn render(&self, title: &str, plan: Plan) -> String {
        let noun = self.noun.unwrap_or("table");
        let one_table = if self.tables.len() > 1 { ", one in full with --table NAME" } else { "" };
        let cut = self
            .left_out(plan)
            .map(|cut| format!(" [{cut}; all with --budget 0{one_table}]"))
            .unwrap_or_default();
        match &self.tables[..] {
            [table] if self.noun.is_none() => format!("{title}, {}{cut}\n{}", table.size(), table.text(plan)),
            [table] => format!("{title}, {noun} {}{cut}\n{}", table.heading(), table.text(plan)),
            tables => {
                let gap = if plan.top.is_some() { "\n" } else { "" };
                let section =
                    |table: &TableDigest| format!("{gap}{noun} {}\n{}", table.heading(), table.text(plan));
                let sections: String = tables.iter().take(plan.tables).map(section).collect();
                format!("{title}, {}{cut}\n{sections}", units::count(tables.len(), noun))
            }
        }
    }
}

impl TableDigest {
    fn outline(entry: &Entry, scrubber: &Scrubber) -> Self {
        let facts = |column: &Column| Facts::stated(declared(column).unwrap_or_default(), Default::default());
        Self {
            name: scrubber.text(&entry.name).into_owned(),
            mark: entry.mark,
            total: entry.table.known_rows(),
            depth: Depth::Outlined,
            facts: entry.table.columns().iter().map(facts).collect(),
            rows: Rows::new(entry.table.names(), scrubber),
            notes: Vec::new(),
        }
    }

    fn read(entry: &Entry, samples: Option<usize>, scrubber: &Scrubber) -> Result<Self> {
        let (table, mut digest) = (entry.table.as_ref(), Self::outline(entry, scrubber));
        let columns = table.columns();
        let masks = Masks::new(table, scrubber);
        let (first_rows, remarks) = if let Some(mut summary) = table.summary(samples)? {
            summary.first_rows.iter_mut().for_each(|row| masks.apply(row));
            for ((facts, bounds), column) in digest.facts.iter_mut().zip(summary.columns).zip(columns) {
                facts.bounds = bounds.scrubbed(&column.name, scrubber);
            }
            (digest.total, digest.depth) = (Some(summary.rows), Depth::Stated);
            (summary.first_rows, Remarks::default())
        } else {
            let (profile, remarks) =
                scan(table, Profile::new(columns.len(), samples.unwrap_or(MAX_WHOLE_ROWS), &masks))?;
            for ((facts, found), column) in digest.facts.iter_mut().zip(profile.columns).zip(columns) {
                *facts = found.finish(declared(column), scrubber);
            }
            (digest.total, digest.depth) = (Some(profile.rows), Depth::Read);
            (profile.first_rows, remarks)
        };
        first_rows.into_iter().for_each(|row| digest.rows.push(row, scrubber));
        digest.notes = notes(table, 0..columns.len(), &remarks, scrubber);
        if digest.depth == Depth::Stated {
            digest.notes.push("nulls and ranges are those that the footer states; --samples, --count-by and --stats read rows".into());
        }
        Ok(digest)
    }

    fn size(&self) -> String {
        let rows = self.total.map(|rows| units::count(rows, "row") + ", ").unwrap_or_default();
        rows + &units::count(self.facts.len(), "column")
    }

    fn heading(&self) -> String {
        format!(
            "{}{}: {}",
            self.name,
            self.mark.map(|mark| format!(" ({})", mark.name())).unwrap_or_default(),
            self.size()
        )
    }

    fn text(&self, plan: Plan) -> String {
        let shown = self.rows.rows.len().min(plan.rows);
        let is_whole = self.total == Some(shown as u64);
        let described = self.rows.columns.iter().zip(&self.facts).take(plan.columns);
        let mut lines: Vec<String> =
            self.notes.iter().filter(|_| plan.columns > 0).map(|note| format!("note: {note}")).collect();
        match plan.top {
            Some(_) if is_whole && (1..=FEW_ROWS).contains(&(shown as u64)) => {
                lines.push(format!(
                    "types: {}",
                    described.map(|(_, facts)| facts.kind.as_str()).collect::<Vec<_>>().join(", ")
                ));
            }
            Some(top) if self.depth != Depth::Outlined => {
                lines.extend(described.map(|(name, facts)| format!("{name}: {}", facts.text(top))));
            }
            _ => {
                let typed: Vec<String> = described
                    .map(|(name, facts)| format!("{name} {}", facts.kind).trim_end().to_owned())
                    .collect();
                lines.extend((!typed.is_empty()).then(|| format!("  {}", typed.join(", "))));
            }
        }
        if shown > 0 {
            lines.extend(
                (!is_whole).then(|| format!("first {} (more with --samples N):", units::count(shown, "row"))),
            );
            lines.push(self.rows.grid(shown, plan.cell_bytes).trim_end_matches('\n').to_owned());
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    fn json(&self, plan: Plan) -> TableJson<'_> {
        let columns = self.rows.columns.iter().zip(&self.facts).take(plan.columns);
        TableJson {
            table: &self.name,
            kind: self.mark.map(Mark::name),
            records: self.total,
            total_columns: self.facts.len(),
            notes: &self.notes,
            schema: columns.map(|(name, facts)| facts.json(name, plan.top)).collect(),
            samples: self.rows.objects(plan.rows, plan.cell_bytes),
        }
    }
}

fn declared(column: &Column) -> Option<String> {
    column.declared.as_deref().map(|declared| clip(declared, MAX_TYPE_BYTES).into_owned())
}
