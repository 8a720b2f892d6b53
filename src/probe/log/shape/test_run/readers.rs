//! Chooses the runners that wrote a log, and hands each line to their readers.

use std::collections::BTreeMap;

use super::go_events::Event;
use super::outcomes::Outcomes;
use super::reader::Reader;
use super::runners::{GO, Mark, RUNNERS, Runner};
use crate::error::Result;
use crate::probe::log::input::{Log, each_message};
use crate::probe::log::scan::Scan;
use crate::probe::log::shape::pattern::capture;

/// Further packages share one reader.
const MAX_PACKAGES: usize = 2000;
const MAX_SIGN_BYTES: usize = 300;

impl Outcomes {
    /// Reads all of `log`, as the runners that `scan` shows would have written it.
    pub fn read(log: &dyn Log, scan: &Scan) -> Result<Self> {
        let Some(mut readers) = Readers::of(scan) else { return Ok(Self::default()) };
        each_message(log, |number, text| {
            readers.line(number, text, |printed| log.scrubber().text(&printed).into_owned())
        })?;
        Ok(readers.finish())
    }

    /// Reads only the lines that `scan` holds, to judge them and not to show them.
    pub fn sampled(scan: &Scan) -> Self {
        let Some(mut readers) = Readers::of(scan) else { return Self::default() };
        for line in &scan.lines {
            readers.line(line.number, line.bare(), |printed| printed);
        }
        readers.finish()
    }
}

struct Readers {
    of_runners: Vec<Reader>,
    of_go_packages: BTreeMap<String, Reader>,
}

impl Readers {
    /// A reader for each runner that has left its sign; `None` if none has.
    fn of(scan: &Scan) -> Option<Self> {
        let lines =
            scan.lines.iter().filter(|line| line.earlier_alike == 0 && line.text.len() < MAX_SIGN_BYTES);
        let texts: Vec<&str> = lines.map(|line| line.bare()).collect();
        let has_sign = |runner: &&Runner| {
            let signs = runner.marks.iter().filter(|(_, mark)| {
                matches!(mark, Mark::Sign | Mark::Tally | Mark::SuiteEnd | Mark::FailedSuiteEnd)
            });
            let signs: Vec<&str> = signs.map(|(pattern, _)| *pattern).collect();
            texts.iter().any(|text| signs.iter().any(|sign| capture(sign, text).is_some()))
        };
        let of_runners: Vec<Reader> = RUNNERS.iter().filter(has_sign).map(Reader::new).collect();
        (!of_runners.is_empty() || texts.iter().any(|text| Event::of(text).is_some()))
            .then(|| Self { of_runners, of_go_packages: BTreeMap::new() })
    }

    /// An event's escapes may have hidden a secret, so what it wraps goes through `scrub`.
    fn line(&mut self, number: u64, text: &str, scrub: impl Fn(String) -> String) {
        let Some(event) = Event::of(text) else {
            return self.of_runners.iter_mut().for_each(|reader| reader.line(number, text));
        };
        let packages = &mut self.of_go_packages;
        let has_room = packages.len() < MAX_PACKAGES || packages.contains_key(event.package);
        let package = if has_room { event.package } else { "" };
        let reader = packages.entry(package.to_owned()).or_insert_with(|| Reader::new(&GO));
        reader.wrapped_line(number, event.output().map(scrub).as_deref());
    }

    fn finish(self) -> Outcomes {
        Outcomes::merged(
            self.of_runners.into_iter().chain(self.of_go_packages.into_values()).map(Reader::finish),
        )
    }
}
