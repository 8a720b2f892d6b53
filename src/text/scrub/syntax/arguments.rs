//! A name and its value with no sign between them. In the lists here, spaces separate the words.

use super::assignments::is_metavariable;
use super::code;
use super::site::{Reading, Site};
use crate::text::scrub::following::Following;
use crate::text::scrub::names::{Certainty, SecretKind, SecretName};
use crate::text::scrub::slices::{
    BLANKS, QUOTES, after, argument, first_word, is_listed, is_name_byte, last_word, leading, quoted,
    trailing,
};
use crate::text::scrub::text_tables::Layout;
use crate::text::scrub::values::{self, Context};
use crate::text::words::parts;

/// `--password VALUE`, also as items of a list, whose value may be on the next line.
pub fn flag<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    if !site.name.starts_with('-') {
        return None;
    }
    let unquoted = site.after.trim_start_matches(['\\', '"', '\'']);
    let is_item = unquoted.len() < site.after.len();
    let rest = unquoted.strip_prefix(',').filter(|_| is_item).unwrap_or(unquoted).trim_start_matches(BLANKS);
    let is_listed_in_yaml = site.before.ends_with("- ");
    if (rest.is_empty() && (is_item || is_listed_in_yaml)) || rest == "\\" {
        return Some(Reading::Below(Following::Argument(site.secret)));
    }
    if let Some(string) = quoted(rest).filter(|_| rest.len() < unquoted.len()) {
        return Some(if string.inside.starts_with('-') {
            Reading::NoSecret
        } else {
            site.judge(string.inside, Context::Literal)
        });
    }
    // Help texts and messages follow a flag with a metavariable, a column or more prose.
    let value = argument(rest);
    let word = value.inside.trim_end_matches('.');
    let is_word = word.bytes().all(|byte| byte.is_ascii_lowercase())
        && (is_listed(
            word,
            "flag option argument is was and or to for if with in on must requires when instead may can",
        ) || value.rest.starts_with("  "));
    let is_value = site.after.starts_with(' ')
        && !site.after.starts_with("  ")
        && !value.inside.starts_with(['-', '[', '<', '|', '>', '&']);
    Some(if is_value && !is_word && !is_metavariable(value.inside) {
        site.judge(value.inside, Context::Literal)
    } else {
        Reading::NoSecret
    })
}

/// `define('DB_PASSWORD', 'VALUE')`, a pair `('password', 'VALUE')` or `setPassword("VALUE")`.
pub fn call<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    if let Some(string) = site.after.strip_prefix('(').and_then(quoted) {
        let method = site.name.rsplit('.').next()?;
        let is_setter = site.secret.kind != SecretKind::Cookie
            && parts(method).next().is_some_and(|verb| is_listed(verb, "set with password"));
        return Some(if is_setter { site.judge(string.inside, Context::Literal) } else { Reading::NoSecret });
    }
    let opening = site.before.strip_suffix(QUOTES)?.trim_end_matches(['\\', 'b', ' ']).strip_suffix('(')?;
    let string = quoted(
        site.after
            .trim_start_matches('\\')
            .strip_prefix(QUOTES)?
            .strip_prefix(',')?
            .trim_start()
            .trim_start_matches('b'),
    )?;
    let function = trailing(opening, is_name_byte);
    let is_setter = parts(function)
        .any(|word| is_listed(word, "define set put putenv setenv getenv env environ header setdefault"));
    let is_last = string.rest.trim_start().starts_with(')');
    let is_in_list = opening.ends_with("), ") || opening.ends_with('[');
    let context = if is_setter || is_in_list { Context::Literal } else { Context::Text };
    is_last.then(|| site.judge(string.inside, context))
}

/// Python's `auth=("me", "VALUE")`, also with a class such as `HTTPBasicAuth` before the pair.
pub fn login_pair<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let is_auth = parts(site.name).last().is_some_and(|word| word.eq_ignore_ascii_case("auth"));
    let rest = site.assignment.map_or(site.after, |assignment| assignment.rest);
    let user = quoted(rest.strip_prefix('(').filter(|_| is_auth)?)?;
    let password = quoted(user.rest.strip_prefix(',')?.trim_start()).filter(|it| it.rest.starts_with(')'))?;
    let site = Site { secret: SecretName::new(SecretKind::Password, Certainty::Everyday), ..*site };
    Some(site.judge(password.inside, Context::Setting))
}

/// `CREATE ROLE app PASSWORD 'VALUE'` and `SET PASSWORD FOR app = 'VALUE'`.
pub fn sql_password<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    if !site.name.eq_ignore_ascii_case("password") {
        return None;
    }
    let rest = site.after.strip_prefix(' ')?;
    let rest = rest
        .strip_prefix("FOR ")
        .and_then(|rest| rest.split_once('='))
        .map_or(rest, |(_, value)| value.trim_start());
    let string = quoted(rest.trim_start_matches(['E', 'N']))?;
    if site.is_optional_part(string.inside) {
        return Some(Reading::NoSecret);
    }
    let is_statement = site.is_upper_case()
        || site.before.ends_with("', ")
        || site.before.split([' ', '"']).any(|word| is_listed(word, "create alter"));
    Some(site.judge(string.inside, if is_statement { Context::Literal } else { Context::Text }))
}

/// `ENV NAME VALUE`, `aws configure set name VALUE`, `.netrc`, and settings files such as Redis's.
pub fn directive<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = site.after.strip_prefix(BLANKS)?.trim_matches(BLANKS);
    let value = argument(rest);
    if value.inside.starts_with(['-', '<', '=', '|', '&', '>', '#']) || code::is_expression(rest) {
        return None;
    }
    // npm's names start with the registry.
    let lead = site.before.trim_end_matches(|c: char| !c.is_whitespace());
    let is_last =
        matches!(value.rest.trim_start(), "" | ";") || value.rest.trim_start().starts_with(['-', '&', '#']);
    let is_defined = match last_word(lead) {
        "ENV" => {
            return Some(site.judge(quoted(rest).map_or(rest, |string| string.inside), Context::Environment));
        }
        "set" | "SET" => {
            is_last
                && (site.name.contains(['_', '.'])
                    || site.name.len() > "password".len()
                    || lead.contains("config"))
        }
        word => is_listed(word, "setx setenv -x -gx -Ux") && site.is_upper_case(),
    };
    let is_netrc = site.name == "password"
        && (lead.split_whitespace().rev().nth(1) == Some("login")
            && (lead.contains("machine ") || lead.trim_start().starts_with("default "))
            || after(rest, value.inside).starts_with(" login "));
    let is_own_line =
        site.opens_line() && is_last && (site.secret.certainty == Certainty::Sure || site.name == "AUTH");
    if is_defined
        || is_netrc
        || site.layout == Layout::Netrc
        || (is_own_line && is_listed(site.name, "requirepass masterauth rootpw bindpw"))
    {
        return Some(site.judge(value.inside, Context::Literal));
    }
    // A Go structure's field has a type here, such as `[32]byte`.
    (is_own_line && !value.inside.starts_with(['[', '*'])).then(|| site.judge(value.inside, Context::Text))
}

/// `Bearer VALUE`, "the password is VALUE", "Password for root: VALUE", "Unseal Key 1: VALUE".
pub fn prose<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    /// The most words between a name and its colon.
    const MAX_WORDS: usize = 5;
    let mut rest = site.after.strip_prefix(' ')?;
    if site.name.eq_ignore_ascii_case("bearer") {
        let value = first_word(rest);
        return ((value.len() >= 8 && values::is_mixed(value)) || values::looks_generated(value))
            .then_some(Reading::Secret(value));
    }
    if site.secret.certainty < Certainty::Everyday
        || matches!(site.secret.kind, SecretKind::Cookie | SecretKind::Authorization)
    {
        return None;
    }
    let first = leading(rest, |byte| byte != b' ').trim_end_matches(':');
    let is_qualified = is_listed(first, "for is was")
        || first.starts_with(['[', '('])
        || (first.len() == 1 && first.starts_with(|c: char| c.is_ascii_digit()));
    let mut is_announced = false;
    if let Some((words, value)) =
        rest.split_once(": ").filter(|(words, _)| is_qualified && words.split(' ').count() <= MAX_WORDS)
    {
        (rest, is_announced) = (value, !words.contains("expired") && !words.contains("invalid"));
    } else {
        for link in ["is ", "was ", "set ", "to ", "now "] {
            if let Some(value) = rest.strip_prefix(link) {
                (rest, is_announced) = (value, true);
            }
        }
    }
    let value = argument(rest.trim_start()).inside.trim_end_matches('.');
    // Kubernetes says `secret NAME`, and compilers `token WORD`.
    let is_password = site.secret.kind == SecretKind::Password && site.secret.certainty == Certainty::Sure;
    let looks_secret = match (is_password, is_announced) {
        (true, true) => values::is_like_password(value) || values::looks_generated(value),
        (true, false) | (false, true) => values::looks_generated(value),
        (false, false) => {
            values::looks_generated(value) && value.len() >= 12 && value.contains(char::is_uppercase)
        }
    };
    looks_secret.then(|| site.judge(value, Context::Text))
}

/// Two strings in a row, as Redis's monitor and its CSV have a name and its value.
pub fn quoted_pair<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let next = site.after.strip_prefix('"')?.strip_prefix([' ', ','])?;
    let value = quoted(next).filter(|_| site.before.ends_with('"') && site.secret.is_likely())?.inside;
    values::looks_generated(value).then(|| site.judge(value, Context::Text))
}

/// redis-cli numbers a name and its value as two items, and in a pipe gives each a bare line.
pub fn numbered_item<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    if matches!(site.line, "requirepass" | "masterauth") {
        return Some(Reading::Below(Following::Argument(site.secret)));
    }
    let number: u32 = site.before.trim_start().strip_suffix(") \"")?.parse().ok()?;
    (number % 2 == 1 && site.after == "\"").then_some(Reading::Below(Following::Argument(site.secret)))
}
