//! Markup, and names that are themselves data: `name: DB_PASSWORD` beside `value: …`.

use super::site::{Reading, Site};
use super::{arguments, assignments};
use crate::text::scrub::following::{Following, is_value_key};
use crate::text::scrub::member_text::next_member;
use crate::text::scrub::names::{self, Certainty};
use crate::text::scrub::slices::{after, is_listed, is_name_byte, leading, trailing};
use crate::text::scrub::values::{self, Context};

/// Keys whose value is a name. Spaces separate them.
const LABEL_KEYS: &str = "name key ParameterKey OptionName variable output --name --key";
/// The brackets of a tag: as they are, and as JSON and HTML may escape them.
const BRACKETS: [(&str, &str); 4] =
    [("<", ">"), ("\\u003c", "\\u003e"), ("\\u003C", "\\u003E"), ("&lt;", "&gt;")];

pub fn label<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    // A parameter's name may be a path.
    let lead = site.before.trim_end_matches(|c: char| c == '/' || (c.is_ascii() && is_name_byte(c as u8)));
    let key_end = lead.trim_end_matches(['"', '\'', '\\', ' ', ':', '=', '>']);
    let key = trailing(key_end, is_name_byte);
    let sign = &lead[key_end.len()..];
    let has_sign = sign.contains([':', '=', '>'])
        || key.starts_with('-')
        || (sign == " \"" && !is_listed(key, "name key"));
    // A `secretKeyRef` has a key and no value.
    if !has_sign
        || !is_listed(key, LABEL_KEYS)
        || site.assignment.is_some()
        || site.after.starts_with(['[', '('])
    {
        return None;
    }
    // `<property name="password">VALUE</property>`.
    if let Some(text) =
        site.after.strip_prefix("\">").filter(|text| !text.starts_with('<') && text.contains("</"))
    {
        return Some(site.judge(text.split("</").next()?, Context::Literal));
    }
    let later = site.after.split('}').next()?.split("/>").next()?;
    let earlier = key_end.rsplit(['{', '<', '}']).next().filter(|earlier| earlier.len() < key_end.len());
    match value_key(later).or_else(|| value_key(earlier?)) {
        Some(key) => {
            let site = site.moved_to(key);
            assignments::string(&site).or_else(|| element(&site)).or_else(|| arguments::flag(&site)).or_else(
                || {
                    let value = leading(site.assignment?.rest, |byte| !b" ,}\"'".contains(&byte));
                    Some(site.judge(value, Context::Setting))
                },
            )
        }
        None if later.len() == site.after.len() => Some(Reading::Below(Following::Value(site.secret))),
        None => None,
    }
}

/// Terraform's `"db_password": {"value": "VALUE"}`, and the same with `before` and `after`.
pub fn wrapped<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let members = site.assignment?.rest.strip_prefix('{')?.split(['{', '}']).next()?;
    if let Some(key) = value_key(members) {
        return assignments::string(&site.moved_to(key));
    }
    let mut rest = members;
    let changes =
        std::iter::from_fn(|| next_member(&mut rest)).filter(|(key, _)| matches!(*key, "before" | "after"));
    let secrets: Vec<&str> = changes
        .map(|(_, value)| value)
        .filter(|it| values::is_secret(it, site.secret, Context::Literal))
        .collect();
    (!secrets.is_empty()).then_some(Reading::Several(secrets))
}

/// A group of secrets, such as `"passwords": {"bob": "VALUE"}`.
pub fn group<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let mut rest = site.assignment?.rest.strip_prefix('{').filter(|_| site.secret.covers_members)?;
    let name = site.secret.at_most(Certainty::Possible);
    let members = std::iter::from_fn(|| next_member(&mut rest)).filter(|(key, _)| !names::is_fact(key));
    let strings = members.map(|(_, value)| value);
    Some(Reading::Several(strings.filter(|it| values::is_secret(it, name, Context::Literal)).collect()))
}

/// The first key in `text` that holds a value, unless another label comes before it.
fn value_key(text: &str) -> Option<&str> {
    for word in text.split(|c: char| !c.is_ascii() || !is_name_byte(c as u8)) {
        let next = after(text, word).trim_start_matches(['"', '\'', '\\', ' ']);
        let is_closing_tag = text[..text.len() - after(text, word).len() - word.len()].ends_with('/');
        if !(next.starts_with([':', '=', '>']) || word.starts_with("--")) || is_closing_tag {
            continue;
        }
        if is_value_key(word.trim_start_matches('-')) {
            return Some(word);
        }
        if is_listed(word, LABEL_KEYS) {
            return None;
        }
    }
    None
}

/// `<password>VALUE</password>`, with any attributes, namespace or CDATA.
pub fn element<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let opening = site
        .before
        .strip_suffix(':')
        .map_or(site.before, |prefixed| prefixed.trim_end_matches(char::is_alphanumeric));
    let (open, close) = BRACKETS.into_iter().find(|(open, _)| opening.ends_with(open))?;
    if !site.after.starts_with(close) && !site.after.starts_with(' ') {
        return None;
    }
    let (attributes, text) = site.after.split_once(close)?;
    if let Some(key) = value_key(attributes) {
        return assignments::string(&site.moved_to(key));
    }
    if text.trim().is_empty() && site.before.trim() == "<" && !attributes.ends_with('/') {
        return Some(Reading::Below(Following::Items { column: site.column() - 1, name: site.secret }));
    }
    let value = match text.strip_prefix("<![CDATA[") {
        Some(data) => data.split("]]>").next()?,
        None => {
            let (value, next) = text.split_once(open).unwrap_or((text, ""));
            let is_closed = next.trim_start_matches('\\').starts_with('/') || site.is_cut_off(value);
            Some(value).filter(|_| is_closed)?
        }
    };
    Some(site.judge(value.trim(), Context::Literal))
}
