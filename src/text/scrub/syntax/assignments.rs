//! A name, a sign and a value on one line. In the lists here, spaces separate the words.

use super::code;
use super::site::{Reading, Site, starts_parameter};
use crate::text::scrub::names::{Certainty, SecretKind};
use crate::text::scrub::slices::{
    QUOTES, Quoted, after, first_word, is_listed, is_name_byte, last_word, leading, open_quote, quoted,
    without_margin,
};
use crate::text::scrub::values::{self, Context};

const AUTH_SCHEMES: &str = "bearer basic token digest negotiate ntlm apikey bot";
/// Words before a variable that a shell, a Dockerfile or a trace of either defines.
const DEFINERS: &str = "export -x env set ENV ARG readonly $";
/// Programs that are often run with a variable before them.
const PROGRAMS: &str = "make psql pg_dump pg_restore mysql mysqldump redis-cli sshpass npm npx pnpm yarn node bun \
    deno python python3 pytest uv poetry pip cargo go docker kubectl helm terraform aws gh git curl bash sh sudo env \
    mvn gradle java bundle rails rake ruby php dotnet twine ansible-playbook restic cctx pctx";

/// Test runners print `PASS: name`.
pub fn verdict<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let is_set =
        site.assignment.is_some_and(|assignment| assignment.sign == "=" || assignment.is_name_quoted);
    (matches!(site.name, "PASS" | "Pass") && !is_set).then_some(Reading::NoSecret)
}

/// The rest of an `Authorization` or `Cookie` header.
pub fn header<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let assignment = site.assignment.filter(|assignment| quoted(assignment.rest).is_none())?;
    let value = leading(assignment.rest, |byte| !b"\"'\\".contains(&byte)).trim_end();
    let mut words = value.split(' ');
    let first = words.next()?;
    let secret = match (site.secret.kind, words.next()) {
        _ if assignment.rest.starts_with(['[', '{']) || assignment.is_name_quoted => return None,
        (SecretKind::Cookie, _) if assignment.sign == ":" => {
            Some(value).filter(|_| first.contains('=') || values::looks_generated(first))
        }
        // AWS and Digest list parameters, and Digest quotes them.
        (SecretKind::Authorization, Some(second))
            if second.trim_end_matches('=').contains('=') || second == "username=" =>
        {
            let whole = if open_quote(site.before).is_some() { value } else { assignment.rest };
            Some(without_scheme(whole))
        }
        (SecretKind::Authorization, Some(second)) if is_listed(first, AUTH_SCHEMES) => Some(second),
        (SecretKind::Authorization, _) => {
            Some(first).filter(|first| values::is_mixed(first) || values::looks_generated(first))
        }
        _ => return None,
    };
    Some(secret.map_or(Reading::NoSecret, |secret| site.judge(secret, Context::Environment)))
}

/// The scheme of a header says what failed and is no secret.
fn without_scheme(value: &str) -> &str {
    value
        .split_once(' ')
        .filter(|(scheme, _)| is_listed(scheme, AUTH_SCHEMES))
        .map_or(value, |(_, rest)| rest)
}

/// What follows `name=`, unless a quote opens it.
fn after_bare_equals<'l>(site: &Site<'l>) -> Option<&'l str> {
    Some(
        site.assignment.filter(|assignment| assignment.is_tight() && quoted(assignment.rest).is_none())?.rest,
    )
}

/// ODBC's, ADO.NET's and Azure's `Server=a;Password=b`.
pub fn connection_string<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = after_bare_equals(site)?;
    let follows_pair = site.before.ends_with(';')
        || (site.before.ends_with("; ") && !site.is_upper_case() && site.before.contains('='));
    let precedes_pair = rest.split_once(';').is_some_and(|(value, next)| {
        !value.contains(' ')
            && !site.name.contains('_')
            && next
                .split_once('=')
                .is_some_and(|(key, _)| key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' '))
    });
    if !follows_pair && !precedes_pair {
        return None;
    }
    let quote = open_quote(site.before);
    let value = match rest.strip_prefix('{').and_then(|_| rest.find('}')) {
        Some(close) => &rest[..=close],
        None => rest.split(|c| c == ';' || Some(c) == quote).next()?.trim_end_matches([' ', '\\']),
    };
    // The last value of a string in running text ends with its word.
    let is_bounded = !after(rest, value).is_empty() || value.starts_with('{');
    Some(site.judge(if is_bounded { value } else { first_word(value) }, Context::Environment))
}

/// A URL's query, or a form's body.
pub fn query<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = after_bare_equals(site)?;
    let value = leading(rest, |byte| !byte.is_ascii_whitespace() && !b"&\"'`\\<>".contains(&byte));
    let next = after(rest, value).strip_prefix('&').map(|next| after(next, leading(next, is_name_byte)));
    let precedes_parameter = !site.is_upper_case() && next.is_some_and(|next| next.starts_with('='));
    let is_parameter = starts_parameter(site.before) || precedes_parameter;
    // `key` and `sig` are secrets only by their looks.
    let context = if site.secret.certainty < Certainty::Sure && site.name != "token" {
        Context::Text
    } else {
        Context::Literal
    };
    is_parameter.then(|| site.judge(value.trim_end_matches([',', ')', ']']), context))
}

/// `NAME=value` as `env`, a `.env` file or `docker inspect` has it, where nothing is quoted and any byte may come.
pub fn environment<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = site.assignment.filter(|assignment| assignment.is_tight())?.rest;
    let is_own_line = site.opens_line() || is_listed(last_word(site.before), DEFINERS);
    // In lower case it is a properties file's line, unless it is indented as an argument in code is.
    let is_property = without_margin(site.before).is_empty()
        && !site.before.ends_with("  ")
        && !site.before.ends_with('\t')
        && !site.name.starts_with('-');
    if !site.is_upper_case()
        && (site.secret.certainty < Certainty::Sure
            || !is_property
            || rest.ends_with(',')
            || code::is_expression(rest))
    {
        return None;
    }
    // More of the value may follow a closing quote.
    if quoted(rest).is_some_and(|string| !string.rest.starts_with(|c: char| c.is_alphanumeric())) {
        return None;
    }
    let value = match open_quote(site.before) {
        Some(quote) if site.before.ends_with(quote) => before_command(inside_string(rest, quote)),
        Some(quote) => inside_string(rest, quote).split([' ', '\\']).next()?,
        None if is_own_line => before_command(rest.trim_end()),
        None if site.before.ends_with("\\\"") || site.before.ends_with("\\n") => {
            before_command(rest.split('\\').next()?)
        }
        None if rest.starts_with("$(") || rest.starts_with("${") => return Some(Reading::NoSecret),
        None => leading(rest, |byte| !byte.is_ascii_whitespace()).trim_end_matches([',', ';', ')', ']', '}']),
    };
    let is_code = value.contains(['(', '['])
        && value.ends_with([')', ']', ','])
        && value.contains(QUOTES)
        && code::is_expression(value);
    Some(if is_code { Reading::NoSecret } else { site.judge(value, Context::Environment) })
}

/// `text` up to the `quote` that closes the string that it is in.
fn inside_string(text: &str, quote: char) -> &str {
    let end = text.match_indices(quote).map(|(at, _)| at).find(|at| !text[..*at].ends_with('\\'));
    let inside = &text[..end.unwrap_or(text.len())];
    inside.split("\\n").next().unwrap_or(inside)
}

/// All of `text`, or its first word if a command, a comment or another variable comes next.
fn before_command(text: &str) -> &str {
    let Some((first, rest)) = text.split_once([' ', '\t']) else { return text };
    if first.starts_with("$(") || first.starts_with("${") || first.starts_with("{{") {
        return text.rfind([')', '}']).map_or(text, |close| &text[..=close]);
    }
    let mut words = rest.split_whitespace();
    let next = words.next().unwrap_or_default();
    let is_variable =
        next.split_once('=').is_some_and(|(name, _)| !name.is_empty() && name.bytes().all(is_name_byte));
    let is_program = is_listed(next, PROGRAMS)
        || next.starts_with("./")
        || next.starts_with('/')
        || words.any(|word| word.starts_with('-') && word.len() > 1);
    let is_operator = matches!(next, "&&" | "||" | ";" | "|" | "\\" | "#") || first.ends_with(';');
    if is_variable || is_program || is_operator || next.starts_with("--") || values::is_blank(first) {
        first.trim_end_matches(';')
    } else {
        text
    }
}

/// A string after the sign, in JSON, YAML, TOML, XML, SQL or code.
pub fn string<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let assignment = site.assignment?;
    let opening = without_decoration(assignment.rest);
    let Quoted { inside, rest } = quoted(opening)?;
    // In `"password: " + x` the quote closes a string; it opens no value.
    let closes =
        !assignment.is_name_quoted && open_quote(site.before).is_some_and(|quote| opening.starts_with(quote));
    if closes && !inside.starts_with(char::is_alphanumeric) {
        return Some(Reading::NoSecret);
    }
    let is_prose = opening.len() == assignment.rest.len()
        && !assignment.is_name_quoted
        && assignment.sign == ":"
        && !site.opens_line();
    let context = match site.secret.certainty {
        Certainty::Everyday if is_prose => Context::Text,
        _ if assignment.is_tight() && site.is_upper_case() => Context::Environment,
        _ => Context::Literal,
    };
    let mut strings = vec![without_scheme(inside)];
    // Terraform prints `"old" -> "new"`, and a list may hold several.
    let (mut rest, is_list) = (rest, assignment.rest.starts_with('['));
    while let Some(next) = rest
        .strip_prefix(" -> ")
        .or(rest.strip_prefix(',').filter(|_| is_list))
        .and_then(|next| quoted(next.trim_start()))
    {
        strings.push(next.inside);
        rest = next.rest;
    }
    let name = if is_list && site.secret.covers_members {
        site.secret.at_most(Certainty::Possible)
    } else {
        site.secret
    };
    strings.retain(|string| values::is_secret(string, name, context));
    Some(if let [only] = strings[..] { Reading::Secret(only) } else { Reading::Several(strings) })
}

/// A PIN in JSON, or in a language's print of a map.
pub fn number<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = site.assignment.filter(|assignment| assignment.is_name_quoted && assignment.sign == ":")?.rest;
    let number = leading(rest, |byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let is_whole =
        !number.is_empty() && !after(rest, number).starts_with(|c: char| c.is_alphanumeric() || c == ':');
    (is_whole && site.secret.hides_numbers()).then_some(Reading::Number(number))
}

/// `text` from its string's quote on, if only a type, a prefix or a wrapper stands before that.
fn without_decoration(text: &str) -> &str {
    const WRAPPERS: [&str; 12] = [
        "[",
        "SecretStr(",
        "Secret(",
        "Some(",
        "String::from(",
        "Secret::new(",
        "SecretString::from(",
        "[]byte(",
        "sensitive(",
        "PASSWORD(",
        "!!str ",
        "null -> ",
    ];
    let type_name = leading(text, |byte| byte.is_ascii_alphanumeric() || b"&_?[]<>| ".contains(&byte));
    let mut rest =
        after(text, type_name).strip_prefix("= ").filter(|_| type_name.ends_with(' ')).unwrap_or(text);
    // PHP's `var_dump`.
    if let Some((_, dumped)) = rest.strip_prefix("string(").and_then(|rest| rest.split_once(") ")) {
        rest = dumped;
    }
    let candidates = WRAPPERS.iter().filter_map(|wrapper| rest.strip_prefix(wrapper)).chain([rest]);
    let mut prefixed =
        candidates.flat_map(|text| [text, text.strip_prefix(['b', 'u', 'r', 'N', '@']).unwrap_or(text)]);
    prefixed.find(|text| quoted(text).is_some()).unwrap_or(text)
}

/// `name:value` is as often a coordinate, an image's tag or a place in a file.
pub fn without_space<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let assignment =
        site.assignment.filter(|assignment| assignment.sign == ":" && !assignment.has_space_after)?;
    let value = first_word(assignment.rest);
    let is_coordinate =
        site.before.ends_with(['/', ':']) || value.contains([':', '@']) || value.starts_with("//");
    // An image's tag is a version or a commit.
    let is_tag = site.name.contains('-')
        && site.name.starts_with(char::is_lowercase)
        && !site.name.starts_with("x-")
        && !value.contains(char::is_uppercase);
    if is_coordinate || is_tag || assignment.is_name_quoted || code::is_expression(assignment.rest) {
        return Some(Reading::NoSecret);
    }
    // Go prints a structure so.
    let is_field = site.name.starts_with(char::is_uppercase)
        && site.before.contains('{')
        && site.before.ends_with([' ', '{']);
    Some(site.judge(value, if is_field { Context::Setting } else { Context::Text }))
}

/// A line of YAML or of an INI file, whose value runs to its end.
pub fn setting<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let assignment = site.assignment.filter(|assignment| !assignment.is_tight())?;
    // PHP's `print_r`.
    let is_dumped = assignment.sign == "=>" && site.before.trim() == "[";
    if !is_dumped && (!site.opens_line() || assignment.is_name_quoted) {
        return None;
    }
    let line = assignment.rest.split(" #").next()?.trim_end();
    // A YAML anchor names the value that follows it.
    let value = line.strip_prefix('&').and_then(|rest| rest.split_once(' ')).map_or(line, |(_, value)| value);
    let word = first_word(value);
    let is_assigned_in_code = assignment.sign != ":"
        && !is_dumped
        && (site.before.ends_with("  ")
            || site.before.ends_with('\t')
            || assignment.sign == ":="
            || site.name.starts_with("self.")
            || site.name.starts_with("this."));
    let is_variable = code::is_identifier(word)
        && (value.ends_with([',', ';', '{', '('])
            || value.starts_with('*')
            || (is_assigned_in_code
                && (word.contains(['_', '.'])
                    || word != value
                    || code::is_secret_variable(word)
                    || site.name.contains('.'))));
    let has_operator = assignment.sign != ":"
        && is_listed(after(value, word).split(' ').nth(1).unwrap_or_default(), "+ % if or || ?? ? &&");
    if is_variable
        || has_operator
        || code::is_expression(value)
        || is_listed(word, "await new lambda function async not")
    {
        return Some(Reading::NoSecret);
    }
    // With an everyday name, more words make it a sentence.
    let value = if site.secret.certainty < Certainty::Sure { word } else { value };
    Some(site.judge(value, Context::Setting))
}

/// One word after the sign, anywhere in a line.
pub fn in_running_text<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let assignment = site.assignment?;
    let rest = assignment.rest;
    let value = first_word(rest);
    // Under a quoted name this is a count, a list or an object.
    let is_json = assignment.is_name_quoted && !rest.starts_with(char::is_alphabetic);
    // `password= user=me` has no value.
    let is_empty = assignment.sign == "=" && !assignment.has_space_before && assignment.has_space_after;
    let is_argument = || {
        after(rest, value).starts_with([',', ')', ';'])
            || site.before.ends_with(", ")
            || site.before.contains('(')
            || site.opens_line()
    };
    let is_variable = code::is_identifier(value)
        && (value.contains('.') || code::is_secret_variable(value))
        && is_argument();
    if is_json
        || is_empty
        || is_variable
        || code::is_expression(rest)
        || ["${", "$(", "#{"].iter().any(|opening| rest.starts_with(opening))
    {
        return Some(Reading::NoSecret);
    }
    let context = match site.secret.certainty {
        _ if !assignment.is_tight() => Context::Text,
        // Help texts write `--password=PASSWORD`.
        _ if site.name.starts_with('-') && (is_metavariable(value) || site.is_optional_part(value)) => {
            return Some(Reading::NoSecret);
        }
        _ if site.name.starts_with('-') => Context::Literal,
        _ => Context::Setting,
    };
    Some(site.judge(value, context))
}

pub fn is_metavariable(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || word.ends_with("file")
        || is_listed(word, "name value string password token key secret")
}
