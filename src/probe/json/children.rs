//! What the children of a container are, when it is too large to be parsed at once.

use super::node::Secret;
use super::reader::Reader;
use crate::error::Result;
use crate::text::scrub::{ArgumentList, MAX_BYTES_APART, Scrubber, Siblings};

pub struct Children<'a> {
    scrubber: &'a Scrubber,
    /// What the container is.
    secret: Secret,
    siblings: Siblings,
    arguments: ArgumentList,
}

impl<'a> Children<'a> {
    pub fn new(secret: Secret, scrubber: &'a Scrubber) -> Self {
        Self { scrubber, secret, siblings: Siblings::default(), arguments: ArgumentList::default() }
    }

    /// What the child that `reader` stands at is. It must be asked of every child, in order.
    #[inline]
    pub fn secret_of_next(&mut self, reader: &mut Reader<'_>, key: Option<&str>) -> Result<Secret> {
        let Some(key) = key else {
            let item = if reader.peek()? == Some(b'"') { reader.peek_scalar()? } else { "".into() };
            return Ok(self.secret.or(self.scrubber.argument_secret(&mut self.arguments, &item)));
        };
        if Siblings::wants(key) && !reader.is_at_container()? {
            self.siblings.note(key, &reader.peek_scalar()?);
        }
        if self.scrubber.depends_on_siblings(key) {
            self.siblings.note_later(reader.ahead(MAX_BYTES_APART)?);
        }
        Ok(self.scrubber.member_secret(key, self.secret, |key| self.siblings.get(key)))
    }
}
