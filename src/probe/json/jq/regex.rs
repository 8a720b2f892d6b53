//! Regular expressions as jq has them: Perl's syntax, Unicode classes, and positions counted in characters.

use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{Regex, RegexBuilder};
use jaq_core::box_iter::box_once;
use jaq_core::native::Fun;
use jaq_core::{Bind, Native};

use super::runtime::{Call, Data, Function, Runtime, Step};
use super::value::{Object, Text, Val, fault};

/// The deadline ends a pattern that backtracks without end, so this is only a fallback.
const MAX_BACKTRACKS: usize = 1_000_000_000;
const MAX_CACHED: usize = 200;
/// In jq these classes hold every script's letters and digits.
const POSIX_CLASSES: [(&str, &str); 7] = [
    ("[:alpha:]", r"\p{Alphabetic}"),
    ("[:alnum:]", r"\p{Alphabetic}\d"),
    ("[:upper:]", r"\p{Uppercase}"),
    ("[:lower:]", r"\p{Lowercase}"),
    ("[:digit:]", r"\d"),
    ("[:space:]", r"\s"),
    ("[:word:]", r"\w"),
];

pub const FUNCTIONS: &[Function] = &[
    ("test", 2, |call| box_once(test(call))),
    ("_matches", 2, |call| box_once(matches(call))),
    ("_captures", 2, |call| box_once(captures(call))),
    ("_split", 2, |call| box_once(split(call))),
];

/// `_substitute(replacement; $pattern; $flags)`, which gives an array of the results.
pub fn with_filters() -> Fun<Runtime> {
    (
        "_substitute",
        [Bind::Fun(()), Bind::Var(()), Bind::Var(())].into(),
        Native::new(|call| box_once(substitute(call))),
    )
}

/// Where a match and each of its groups lie in the text, in bytes.
struct Match {
    whole: Range<usize>,
    groups: Vec<Option<Range<usize>>>,
}

struct Search {
    text: Text,
    regex: Rc<Regex>,
    matches: Vec<Match>,
}

impl Search {
    /// Takes the pattern and the flags from the last two arguments.
    fn run<'a>(call: &mut Call<'a>) -> Step<'a, Self> {
        let (flags, pattern) = (call.0.pop_var(), call.0.pop_var());
        let text = call.1.text().ok_or_else(|| call.1.fault("cannot be matched, as it is not a string"))?;
        let pattern = pattern.text().ok_or_else(|| pattern.fault("is not a string"))?;
        let flags = match &flags {
            Val::Null => "",
            flags => flags.text().ok_or_else(|| flags.fault("is not a string"))?,
        };
        let data = call.0.data();
        let regex = compiled(data, pattern, flags, text.ends_with('\n'))?;
        let (mut matches, mut from) = (Vec::new(), 0);
        while from <= text.len() {
            let found = regex.captures_from_pos(text.as_str(), from);
            let found = found
                .map_err(|error| data.stop(format!("the pattern `{pattern}` cannot be run: {error}")))?;
            let Some(found) = found else { break };
            let mut groups = (0..found.len()).map(|group| found.get(group).map(|found| found.range()));
            let Some(whole) = groups.next().flatten() else { break };
            let next_character = text[whole.end..].chars().next().map_or(1, char::len_utf8);
            from = whole.end + if whole.is_empty() { next_character } else { 0 };
            matches.push(Match { whole, groups: groups.collect() });
            if !flags.contains('g') {
                break;
            }
        }
        Ok(Self { text: Rc::clone(text), regex, matches })
    }

    fn text_of(&self, group: &Option<Range<usize>>) -> Val {
        group.clone().map_or(Val::Null, |range| self.text[range].into())
    }

    fn named_groups(&self, found: &Match) -> Val {
        let named = self.regex.capture_names().skip(1).zip(&found.groups);
        named
            .filter_map(|(name, group)| Some((Rc::new(name?.to_owned()), self.text_of(group))))
            .collect::<Object>()
            .into()
    }
}

fn test(mut call: Call<'_>) -> Step<'_> {
    Ok((!Search::run(&mut call)?.matches.is_empty()).into())
}

fn captures(mut call: Call<'_>) -> Step<'_> {
    let search = Search::run(&mut call)?;
    Ok(search.matches.iter().map(|found| search.named_groups(found)).collect())
}

fn matches(mut call: Call<'_>) -> Step<'_> {
    let search = Search::run(&mut call)?;
    let characters = |range: Range<usize>| search.text[range].chars().count();
    let (mut objects, mut counted_bytes, mut offset) = (Vec::new(), 0, 0);
    for found in &search.matches {
        offset += characters(counted_bytes..found.whole.start);
        counted_bytes = found.whole.start;
        let capture = |(group, name): (&Option<Range<usize>>, Option<&str>)| {
            let start = match group {
                None => Val::Float(-1.0),
                Some(group) if group.start < counted_bytes => {
                    (offset - characters(group.start..counted_bytes)).into()
                }
                Some(group) => (offset + characters(counted_bytes..group.start)).into(),
            };
            let size = group.clone().map_or(0, characters);
            let (start, string, length) =
                (("offset", start), ("string", search.text_of(group)), ("length", size.into()));
            let name = ("name", name.map_or(Val::Null, Val::from));
            // jq orders the keys of an empty group in another way.
            Val::object(if size == 0 { [start, string, length, name] } else { [start, length, string, name] })
        };
        objects.push(Val::object([
            ("offset", offset.into()),
            ("length", characters(found.whole.clone()).into()),
            ("string", search.text[found.whole.clone()].into()),
            (
                "captures",
                found.groups.iter().zip(search.regex.capture_names().skip(1)).map(capture).collect(),
            ),
        ]));
    }
    Ok(objects.into())
}

fn split(mut call: Call<'_>) -> Step<'_> {
    let Search { text, matches, .. } = Search::run(&mut call)?;
    let (mut pieces, mut copied): (Vec<Val>, usize) = (Vec::new(), 0);
    for Match { whole, .. } in matches {
        pieces.push(text[copied..whole.start].into());
        copied = whole.end;
    }
    pieces.push(text[copied..].into());
    Ok(pieces.into())
}

/// The first output of the replacement at every match makes the first result, the second the second, and so on.
fn substitute(mut call: Call<'_>) -> Step<'_> {
    let search = Search::run(&mut call)?;
    let (replacement, context) = call.0.pop_fun();
    let (mut results, mut copied): (Vec<Val>, usize) = (Vec::new(), 0);
    for found in &search.matches {
        let before = Val::from(&search.text[copied..found.whole.start]);
        copied = found.whole.end;
        for (position, inserted) in replacement.run((context.clone(), search.named_groups(found))).enumerate()
        {
            results.resize(results.len().max(position + 1), Val::Null);
            results[position] = (std::mem::take(&mut results[position]) + (before.clone() + inserted?)?)?;
        }
    }
    if results.is_empty() {
        return Ok(vec![call.1].into());
    }
    Ok(results.into_iter().map(|result| result + search.text[copied..].into()).collect::<Result<Val, _>>()?)
}

fn compiled<'a>(data: &Data<'a>, pattern: &str, flags: &str, ends_in_newline: bool) -> Step<'a, Rc<Regex>> {
    if flags.contains(|flag| !"gixnspml".contains(flag)) {
        return Err(fault(format!("{flags} is not a valid modifier string")).into());
    }
    if flags.contains('l') {
        return Err(data.stop("the flag `l`, for the longest match, is not supported".to_owned()));
    }
    let source = if ends_in_newline && !pattern.contains("(?m") {
        with_perl_ends(pattern)
    } else {
        pattern.to_owned()
    };
    let key = (source, flags.to_owned());
    let mut cache = data.state.regexes.borrow_mut();
    if let Some(regex) = cache.get(&key) {
        return Ok(Rc::clone(regex));
    }
    let source =
        POSIX_CLASSES.iter().fold(key.0.clone(), |source, (class, unicode)| source.replace(class, unicode));
    let regex = RegexBuilder::new(&source)
        .oniguruma_mode(true)
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains(['p', 'm']))
        .find_not_empty(flags.contains('n'))
        .backtrack_limit(MAX_BACKTRACKS)
        .build()
        .map_err(|error| {
            data.stop(format!("the pattern `{pattern}` is invalid or not supported: {error}"))
        })?;
    if cache.len() == MAX_CACHED {
        cache.clear();
    }
    Ok(Rc::clone(cache.entry(key).or_insert(Rc::new(regex))))
}

/// Perl's `$` also matches before a final line end.
fn with_perl_ends(pattern: &str) -> String {
    let (mut source, mut is_escaped, mut open_classes) = (String::new(), false, 0_usize);
    for c in pattern.chars() {
        match c {
            '$' if !is_escaped && open_classes == 0 => source += r"(?=\n?\z)",
            other => source.push(other),
        }
        match c {
            '[' if !is_escaped => open_classes += 1,
            ']' if !is_escaped => open_classes = open_classes.saturating_sub(1),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    source
}
