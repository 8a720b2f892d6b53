//! Whether the value under a secret's name is a secret. In the lists here, spaces separate the words.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::finding::MARKER_START;
use super::names::{self, Certainty, SecretKind, SecretName};
use super::sample::{Sample, sample};
use super::slices::{after, is_listed, leading, starts_with_any_case};

/// How clearly the syntax shows that a value is data, and not code or prose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Context {
    /// A word in running text.
    Text,
    /// Unquoted, where a settings file or a table has a value.
    Setting,
    /// A string, or a field of structured data.
    Literal,
    /// The value of an environment variable or a command's argument.
    Environment,
}

/// A shape of value that is no secret, even under a secret's name.
pub struct Harmless {
    fits: fn(&str, SecretName) -> bool,
    /// In a clearer context than this, the shape is chance.
    up_to: Context,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: Sample,
}

pub const HARMLESS: &[Harmless] = &[
    Harmless {
        fits: |value, _| is_listed(value, KEYWORDS),
        up_to: Context::Environment,
        sample: sample("password: «undefined1»", "password: undefined"),
    },
    Harmless {
        fits: |value, name| {
            name.certainty < Certainty::Sure && (is_listed(value, METHODS) || is_symbol(value))
        },
        up_to: Context::Environment,
        sample: sample(r#"{"token": "«abc»"}"#, r#"{"token": "ETH", "proxy_auth": "basic"}"#),
    },
    Harmless {
        fits: |value, _| is_path(value),
        up_to: Context::Environment,
        sample: sample("DB_PASSWORD=«/Vq7mZt4pLx9w»", "DB_PASSWORD=/run/secrets/db"),
    },
    Harmless {
        fits: |value, _| is_pointer(value),
        up_to: Context::Environment,
        sample: sample(
            "DB_SECRET=«arnold:1»",
            "DB_SECRET=arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC1dE",
        ),
    },
    Harmless {
        fits: is_count,
        up_to: Context::Environment,
        sample: sample("password: «4821»", "token=5 pass: 12"),
    },
    Harmless {
        fits: |value, _| is_version(value),
        up_to: Context::Literal,
        sample: sample(r#""gtoken": "«7.1.0Vq7mZt4pLx9w»""#, r#""jsonwebtoken": "^9.0.2""#),
    },
    Harmless {
        fits: |value, _| is_measure(value) || is_date(value),
        up_to: Context::Literal,
        sample: sample("password: «52seasons»", "reset_password: 0.52s"),
    },
    Harmless {
        fits: |value, _| is_message(value),
        up_to: Context::Literal,
        sample: sample(
            r#""password": "«correct horse battery staple»""#,
            r#""password": "Must be at least 8 characters""#,
        ),
    },
    Harmless {
        fits: |value, _| is_label_or_variable(value),
        up_to: Context::Literal,
        sample: sample(r#""password": "«password»""#, r#""password": "Password", "token": "GITHUB_TOKEN""#),
    },
    Harmless {
        fits: |value, _| is_action_on_a_secret(value),
        up_to: Context::Literal,
        sample: sample(r#""password": "«my-password»""#, r#""password": "reset-password""#),
    },
    Harmless {
        fits: |value, _| is_type(value),
        up_to: Context::Setting,
        sample: sample("password: «SuperSecret»", "password: SecretStr"),
    },
];

/// Keywords, types and verdicts.
const KEYWORDS: &str = "undefined null nil none true false yes no on off ok passed failed pass fail error skipped \
    required optional missing invalid expired empty unset not set string str int bool boolean number any bytes text \
    varchar object redacted hidden masked filtered denied read write include omit same-origin inherit await new \
    enabled disabled n/a unknown never void latest created configured unchanged deleted";
/// Ways to authenticate.
const METHODS: &str = "basic bearer digest plain login cram-md5 oauth oauth2 oidc saml ldap jwt token password \
    kerberos ntlm md5 scram-sha-256 trust peer ident iam default auto anonymous apikey sso netrc";
const FILE_EXTENSIONS: &str =
    "json pem key txt p12 pfx jks yaml yml toml env crt gpg ini conf sock js ts py sh";
const TOP_FOLDERS: &str = "home users root etc run var tmp usr opt srv mnt app dev private workspace";
/// Starts of addresses at which a secret is kept.
const POINTERS: [&str; 10] =
    ["arn:", "http://", "https://", "file:", "op://", "vault:", "ref+", "projects/", "env:", "!"];
const UNITS: &str = "ns us µs ms s sec secs seconds m min minutes h hours d days b kb mb kib mib bytes chars characters bits %";
/// One of these makes several words a message.
const MESSAGE_WORDS: &str = "must should cannot can't required invalid incorrect wrong missing failed expired please \
    enter least too blank empty denied forgot reset provided found match error unable updated changed files";
/// Two of these do, or one in a sentence that starts with a capital.
const GRAMMAR_WORDS: &str =
    "the a an of for to in with from by or if be been was not no your that used use when as";

pub fn is_secret(value: &str, name: SecretName, context: Context) -> bool {
    if is_blank(value) {
        return false;
    }
    let is_candidate = match (name.certainty, context) {
        (Certainty::Declared, _) => return true,
        (Certainty::Encoded, _) => {
            return decoded_text(value).is_some() || (value.ends_with('=') && looks_generated(value));
        }
        (Certainty::Unlikely, _) => {
            value.contains(char::is_uppercase)
                && value.contains(char::is_lowercase)
                && value.len() >= 12
                && looks_generated(value)
        }
        (Certainty::Possible, Context::Environment | Context::Setting)
            if name.kind == SecretKind::Password =>
        {
            is_chosen_password(value) || looks_generated(value)
        }
        (Certainty::Possible, _) => looks_generated(value),
        (Certainty::Everyday, Context::Text | Context::Setting) => {
            is_like_password(value) || looks_generated(value)
        }
        (Certainty::Sure, Context::Text) => has_digit_or_sign(value) || looks_generated(value),
        (Certainty::Everyday | Certainty::Sure, _) => true,
    };
    is_candidate && !HARMLESS.iter().any(|shape| context <= shape.up_to && (shape.fits)(value, name))
}

/// Nothing, a mask, or a placeholder for a value that is filled in elsewhere.
pub fn is_blank(value: &str) -> bool {
    let inside = |open: &str, close: &str| value.strip_prefix(open)?.strip_suffix(close);
    let is_template = [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<%", "%>"), ("#{", "}"), ("%(", ")s")]
        .iter()
        .any(|(open, close)| inside(open, close).is_some());
    let is_described = |text: &str| {
        text.contains(' ') || text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.:?".contains(&byte))
    };
    let is_placeholder = [("<", ">"), ("{", "}"), ("[", "]"), ("(", ")"), ("%", "%"), ("__", "__")]
        .iter()
        .any(|(open, close)| {
            inside(open, close)
                .is_some_and(|text| is_described(text) && !text.contains('"') && !looks_generated(text))
        });
    value.chars().all(|c| "*•.…-: ".contains(c))
        || (value.len() >= 3 && value.trim_start_matches(['x', 'X']).is_empty())
        || value.starts_with(MARKER_START)
        || value.contains("****")
        || (["your-", "your_"].iter().any(|start| starts_with_any_case(value, start)) && !is_mixed(value))
        || is_listed(value, "null undefined none true false %s %v %q ? ~ \\N")
        || value.strip_prefix('$').is_some_and(|position| position.parse::<u8>().is_ok())
        || is_template
        || is_placeholder
        || value.strip_prefix('$').and_then(|path| path.split('/').next()).is_some_and(is_variable)
        || (value.starts_with("%s") && value.chars().all(|c| "%s:@ ".contains(c)))
}

/// `DB_PASSWORD`, `db_password` or `env:TOKEN`, but not the rest of `$ecr3t`.
fn is_variable(name: &str) -> bool {
    let is_upper = name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_' | b'0'..=b'9'));
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_:.->".contains(&byte));
    (is_upper || is_word) && !name.starts_with(|c: char| c.is_ascii_digit()) && !looks_generated(name)
}

/// Unlike any words: it mostly alternates between letters, capitals and digits, or is a UUID or Base64.
pub fn looks_generated(value: &str) -> bool {
    if value.len() < 8 || value.contains(' ') {
        return false;
    }
    let pieces = || value.split(['-', '_', '.', '/', ':', ',']);
    let random_bytes: usize = pieces().filter(|piece| is_random(piece)).map(str::len).sum();
    let is_uuid = value.len() == 36 && pieces().map(str::len).eq([8, 4, 4, 4, 12]);
    random_bytes * 2 >= value.len() || is_uuid || decoded_text(value).is_some()
}

fn is_random(piece: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    // A capital that starts a word is no change. Random hex and Base62 change at nearly every other byte, and
    // names in camel case at about every fifth.
    let is_change = |pair: &&[u8]| {
        class(pair[0]) != class(pair[1]) && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
    };
    let changes = piece.as_bytes().windows(2).filter(is_change).count();
    let has_digit = piece.bytes().any(|byte| byte.is_ascii_digit());
    let is_long_hex = piece.len() >= 16 && piece.bytes().all(|byte| byte.is_ascii_hexdigit()) && changes > 0;
    let is_long_run = piece.len() >= 24 && (has_digit || changes == 0);
    let alternates =
        piece.len() >= 6 && changes >= 3 && changes * if has_digit { 4 } else { 3 } >= piece.len();
    piece.is_ascii() && !piece.contains(['(', '[']) && (alternates || is_long_hex || is_long_run)
}

/// The text that `value` is the Base64 of.
pub fn decoded_text(value: &str) -> Option<String> {
    let text = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    let is_printable = |c: char| c.is_ascii_graphic() || c.is_ascii_whitespace();
    (text.chars().all(is_printable) && (text.len() >= 6 || value.ends_with('='))).then_some(text)
}

pub fn is_mixed(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// Letters and digits, and longer than a name such as `utf8` or `base2`.
pub fn is_like_password(value: &str) -> bool {
    const MIN_BYTES: usize = 6;
    value.len() >= MIN_BYTES && is_mixed(value)
}

/// As people meet a site's rules: one word of eight or more, with a digit, that does not end in a letter.
fn is_chosen_password(value: &str) -> bool {
    const MIN_BYTES: usize = 8;
    let is_word = value.len() >= MIN_BYTES && !value.contains([' ', '(', '[', '.', ':', '-', '_']);
    is_word && is_mixed(value) && !value.ends_with(char::is_alphabetic)
}

fn has_digit_or_sign(value: &str) -> bool {
    let inner = value.trim_end_matches('!');
    value.len() >= 4 && inner.bytes().any(|byte| byte.is_ascii_digit() || b"!@#%^*".contains(&byte))
}

/// A currency, a lexer's token or its name: `ETH`, `}`, `EOF`.
fn is_symbol(value: &str) -> bool {
    (value.len() <= 6 && value.bytes().all(|byte| byte.is_ascii_uppercase()))
        || (value.len() <= 3 && !value.contains(char::is_alphanumeric))
}

fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/", ".\\"].iter().any(|start| value.starts_with(start))
        || matches!(value.as_bytes(), [b'A'..=b'Z', b':', b'\\' | b'/', ..]);
    let in_top_folder = value
        .strip_prefix('/')
        .and_then(|rest| rest.split('/').next())
        .is_some_and(|top| is_listed(top, TOP_FOLDERS));
    let has_extension = value.rsplit_once('.').is_some_and(|(_, extension)| {
        is_listed(extension, FILE_EXTENSIONS) && !extension.contains(char::is_uppercase)
    });
    let is_plain =
        !value.contains(['+', '=', '!', '#', '&', '^']) && !looks_generated(value) && !is_base64(value);
    let is_relative = value.matches('/').count() >= 2 && !value.contains(char::is_uppercase);
    in_top_folder
        || (is_rooted && (is_plain || has_extension))
        || (is_plain && (has_extension || is_relative))
}

/// Slashes cut a key into pieces that may each be too short to look random, but no path has so many capitals.
fn is_base64(value: &str) -> bool {
    let has_a_fifth = |is_wanted: fn(&u8) -> bool| value.bytes().filter(is_wanted).count() * 5 >= value.len();
    value.len() >= 20
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'/')
        && has_a_fifth(u8::is_ascii_uppercase)
        && has_a_fifth(u8::is_ascii_lowercase)
}

fn is_pointer(value: &str) -> bool {
    match value.strip_prefix('!') {
        // CloudFormation's, Ansible's and Home Assistant's tags.
        Some(tagged) => {
            is_listed(leading(tagged, |byte| byte != b' '), "ref sub getatt importvalue secret vault env")
        }
        None => POINTERS.iter().any(|start| starts_with_any_case(value, start)) && !value.contains(' '),
    }
}

fn is_count(value: &str, name: SecretName) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte))
        && value.parse::<f64>().is_ok();
    is_number && value.len() < if name.hides_numbers() { 4 } else { 12 }
}

/// `9.0.2`, `^4.19`, `>=1.2, <2`, `v1.2.3-alpine`, `workspace:*`.
fn is_version(value: &str) -> bool {
    let bare = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']);
    let numbers = leading(bare, |byte| byte.is_ascii_digit() || b".x*".contains(&byte));
    let rest = after(bare, numbers);
    let is_dotted = numbers.starts_with(|c: char| c.is_ascii_digit())
        && (numbers.contains('.') || value.starts_with(['^', '~', '>']))
        && numbers.split('.').all(|number| number.len() <= 4);
    let has_plain_end = rest.is_empty()
        || (rest.starts_with(['-', '+', ' ', ',', '(', '_']) && !looks_generated(rest))
        || is_listed(rest, "final release");
    (is_dotted && has_plain_end)
        || ["workspace:", "npm:", "catalog:", "link:", "github:", "git+"]
            .iter()
            .any(|start| value.starts_with(start))
}

/// `0.52s`, `32 bytes`.
fn is_measure(value: &str) -> bool {
    let number = leading(value, |byte| byte.is_ascii_digit() || byte == b'.');
    let unit = leading(after(value, number).trim_start(), |byte| byte != b' ');
    !number.is_empty() && number.split('.').all(|digits| digits.len() <= 6) && is_listed(unit, UNITS)
}

fn is_date(value: &str) -> bool {
    matches!(
        value.as_bytes(),
        [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _]
            | [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', _, _, b'T' | b' ', ..]
    )
}

fn is_message(value: &str) -> bool {
    if !value.contains(' ') || value.split(' ').any(is_like_password) {
        return false;
    }
    let count = |list: &str| value.split([' ', ',', '.', ':']).filter(|word| is_listed(word, list)).count();
    let is_foreign = value.chars().filter(|c| !c.is_ascii()).count() * 2 > value.chars().count();
    let needed = if value.starts_with(char::is_uppercase) { 1 } else { 2 };
    count(MESSAGE_WORDS) > 0 || count(GRAMMAR_WORDS) >= needed || is_foreign
}

/// The name of a page or a command, such as `forgot_password`.
fn is_action_on_a_secret(value: &str) -> bool {
    value.split_once(['-', '_']).is_some_and(|(verb, noun)| {
        is_listed(verb, "set reset change forgot confirm update verify revoke")
            && is_listed(noun, "password token")
    })
}

/// A form's label, such as `API Key`, or the name of the variable that holds the secret.
fn is_label_or_variable(value: &str) -> bool {
    let is_label = is_listed(value, "Password Token Secret") && value.starts_with(char::is_uppercase);
    let is_spaced_label = value.starts_with(char::is_uppercase)
        && value.split(' ').count() == 2
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ');
    let is_variable =
        value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_label
        || ((is_spaced_label || is_variable || value.starts_with('_')) && names::classify(value).is_some())
}

/// `SecretStr`, `str | None`, `&'a str`, `Option<String>`.
fn is_type(value: &str) -> bool {
    const ENDINGS: [&str; 10] = [
        "Str",
        "String",
        "Bytes",
        "Type",
        "Field",
        "Credential",
        "Credentials",
        "Token",
        "Provider",
        "Buffer",
    ];
    let bare = value.trim_start_matches("&'a ").trim_start_matches(['&', '*', '?']).trim_start_matches("[]");
    let name = leading(bare, |byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    let rest = after(bare, name);
    let is_known = is_listed(name, "str string bytes byte int bool any text varchar none uuid")
        || ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_generic = name.starts_with(char::is_uppercase)
        && rest.starts_with(['<', '['])
        && rest.contains(['>', ']'])
        && !is_mixed(name);
    // A default with no string in it, such as `Field(min_length=1)`.
    let has_plain_default = rest.starts_with(" = ") && rest.ends_with(')') && !rest.contains(['"', '\'']);
    (is_known
        && (rest.is_empty()
            || has_plain_default
            || rest.starts_with([' ', '?', '!', ',', ';', ')', '(', '[']) && !is_mixed(rest)))
        || (is_generic && !looks_generated(value))
}
