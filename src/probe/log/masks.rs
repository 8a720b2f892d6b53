//! Notices the masks in a log while it is read, since a search cannot match what they hide.

use std::cell::Cell;

use memchr::memmem::Finder;

use super::input::Log;
use crate::error::Result;
use crate::text::scrub::{MARKER_START, Scrubber};

pub struct Watched<'a> {
    log: &'a dyn Log,
    marker: Finder<'static>,
    has_masks: Cell<bool>,
}

impl<'a> Watched<'a> {
    pub fn new(log: &'a dyn Log) -> Self {
        Self { log, marker: Finder::new(MARKER_START), has_masks: Cell::new(false) }
    }

    pub fn has_masks(&self) -> bool {
        self.has_masks.get()
    }

    fn watching(&self, each: &mut dyn FnMut(u64, &str)) -> impl FnMut(u64, &str) {
        |number, text| {
            self.has_masks.set(self.has_masks() || self.marker.find(text.as_bytes()).is_some());
            each(number, text);
        }
    }
}

impl Log for Watched<'_> {
    fn each_raw_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        self.log.each_raw_line(&mut self.watching(each))
    }

    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        self.log.each_line(&mut self.watching(each))
    }

    fn head(&self) -> Result<String> {
        self.log.head()
    }

    fn is_large(&self) -> bool {
        self.log.is_large()
    }

    fn scrubber(&self) -> &Scrubber {
        self.log.scrubber()
    }
}
