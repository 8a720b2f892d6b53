//! Reads a table's parts on several threads and folds them in their order, so that the answer is the
//! same as if one thread had read it all.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::model::{Remarks, Row, Table, Value};
use crate::error::Result;
use crate::panics::lock;
use crate::text::scrub::{Scrubber, SecretColumns, SecretName, Siblings};

/// Reading is serial, so more would only wait, and each holds a part in memory.
const MAX_THREADS: usize = 8;

pub trait Fold: Send + Sized {
    /// An empty fold for the next part. It may leave out what `self` has enough of.
    fn fresh(&self) -> Self;

    /// The only column that it looks at, if it also heeds [`Row::times`].
    fn grouping_column(&self) -> Option<usize> {
        None
    }

    fn row(&mut self, row: &dyn Row);

    fn merge(&mut self, later: Self) -> Result<()>;
}

struct Progress<F> {
    total: Result<(F, Remarks)>,
    merged: usize,
    /// Parts that were finished before an earlier one.
    waiting: BTreeMap<usize, Result<(F, Remarks)>>,
}

impl<F: Fold> Progress<F> {
    fn finish(&mut self, index: usize, part: Result<(F, Remarks)>) {
        self.waiting.insert(index, part);
        while let (Some(next), Ok((total, remarks))) = (self.waiting.remove(&self.merged), &mut self.total) {
            self.merged += 1;
            let merged = next.and_then(|(fold, later_remarks)| {
                remarks.merge(later_remarks);
                total.merge(fold)
            });
            if let Err(error) = merged {
                self.total = Err(error);
            }
        }
    }
}

pub fn scan<F: Fold>(table: &dyn Table, fold: F) -> Result<(F, Remarks)> {
    let parts = fold.grouping_column().map_or_else(|| table.parts(), |column| table.grouped_parts(column))?;
    let parts = Mutex::new(parts.fuse().enumerate());
    let progress =
        Mutex::new(Progress { total: Ok((fold, Remarks::default())), merged: 0, waiting: BTreeMap::new() });
    let work = || {
        loop {
            let Some((index, part)) = lock(&parts).next() else { return };
            let Ok(mut fold) = lock(&progress).total.as_ref().map(|(total, _)| total.fresh()).map_err(drop)
            else {
                return;
            };
            let remarks = part.and_then(|part| part(&mut |row| fold.row(row)));
            lock(&progress).finish(index, remarks.map(|remarks| (fold, remarks)));
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    std::thread::scope(|scope| {
        // A thread that the system refuses only makes it slower.
        for _ in 1..threads {
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    progress.into_inner().unwrap_or_else(PoisonError::into_inner).total
}

/// Hides the values that are secret by their column's name or by the rest of their row, before anything counts
/// or compares them.
pub struct Masks<'s> {
    scrubber: &'s Scrubber,
    columns: SecretColumns,
    keys: Vec<String>,
    /// The columns that can say what another holds, as `kind` does of a Kubernetes object's `data`.
    siblings: Vec<usize>,
    depends_on_siblings: Vec<bool>,
}

impl<'s> Masks<'s> {
    pub fn new(table: &dyn Table, scrubber: &'s Scrubber) -> Self {
        Self::of_keys(table.keys(), scrubber)
    }

    pub fn of_keys(keys: Vec<String>, scrubber: &'s Scrubber) -> Self {
        let siblings: Vec<usize> = (0..keys.len()).filter(|column| Siblings::wants(&keys[*column])).collect();
        let depends_on_siblings =
            keys.iter().map(|key| !siblings.is_empty() && scrubber.depends_on_siblings(key)).collect();
        Self { scrubber, columns: SecretColumns::new(&keys, scrubber), keys, siblings, depends_on_siblings }
    }

    /// The kind of secret in `column` of a row. `label_in` gives the text of another of its cells.
    #[inline]
    pub fn secret(&self, column: usize, label_in: impl Fn(usize) -> Option<String>) -> Option<SecretName> {
        let by_name = self.columns.kind(self.scrubber, column, &label_in);
        if self.depends_on_siblings.get(column) != Some(&true) {
            return by_name;
        }
        let sibling = |key: &str| label_in(*self.siblings.iter().find(|column| self.keys[**column] == key)?);
        by_name.or_else(|| self.scrubber.member_secret(&self.keys[column], None, sibling))
    }

    #[inline]
    pub fn value<'a>(&self, row: &'a dyn Row, column: usize, scratch: &'a mut String) -> Value<'a> {
        let Some(secret) = self.secret(column, |label| row.label(label)) else {
            return row.value(column, scratch);
        };
        let value = row.value(column, scratch);
        let is_nested = matches!(value, Value::Nested(_));
        let Some(text) = masked(value, Some(secret), self.scrubber) else {
            return row.value(column, scratch);
        };
        *scratch = text;
        if is_nested { Value::Nested(scratch) } else { Value::Text(scratch) }
    }

    /// Masks a row that was read without [`Self::value`].
    pub fn apply(&self, row: &mut [serde_json::Value]) {
        for column in 0..row.len() {
            let secret = self.secret(column, |label| match row.get(label)? {
                serde_json::Value::Bool(flag) => Some(flag.to_string()),
                other => other.as_str().map(str::to_owned),
            });
            if secret.is_some() {
                self.scrubber.json_under(secret, &mut row[column]);
            }
        }
    }

    /// Whether what `column` shows depends on another column of its row.
    pub fn depends_on_label(&self, column: usize) -> bool {
        self.columns.is_labelled(column) || self.depends_on_siblings[column]
    }

    /// The values of `columns`, to be shown.
    pub fn json(&self, row: &dyn Row, columns: impl IntoIterator<Item = usize>) -> Vec<serde_json::Value> {
        let mut scratch = String::new();
        columns.into_iter().map(|column| self.value(row, column, &mut scratch).to_json()).collect()
    }
}

/// What stands for `value` if its name makes it a `secret`.
pub fn masked(value: Value<'_>, secret: Option<SecretName>, scrubber: &Scrubber) -> Option<String> {
    let mut json = secret.map(|_| value.to_json())?;
    scrubber
        .json_under(secret, &mut json)
        .then(|| json.as_str().map_or_else(|| json.to_string(), str::to_owned))
}
