//! What is asked of JSON.

use super::geo::Bounds;
use crate::probe::records::Question;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub path: Option<String>,
    pub question: Question,
    /// Positions among the question's fields.
    pub selected: Vec<usize>,
    pub samples: Option<usize>,
    pub area: Option<Bounds>,
}

impl Request {
    pub(super) fn filters(&self) -> bool {
        self.question.filters() || self.area.is_some()
    }

    /// Whether it asks nothing of the records, so that they may be shown as they are.
    pub(super) fn asks_nothing(&self) -> bool {
        self.wants_digest() && !self.filters() && self.samples.is_none()
    }

    pub(super) fn wants_digest(&self) -> bool {
        !self.question.aggregates() && self.selected.is_empty()
    }
}
