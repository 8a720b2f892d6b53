//! Commands and SQL statements that take a password where no name says so.

use super::names::{Certainty, SecretKind, SecretName};
use super::sample::{Sample, sample};
use super::slices::{
    self, QUOTES, argument, head, is_listed, leading, quoted, range_in, starts_with_any_case, tail, trailing,
};
use super::values::{self, Context};

/// How far after its program an argument is looked for.
pub const MAX_COMMAND_BYTES: usize = 1024;
/// How far before a program the command that it is `within` is looked for.
const MAX_WITHIN_BYTES: usize = 200;
const MAX_PROGRAM_BYTES: usize = 40;

pub struct Command {
    /// In any case. A name that ends in `*` may go on, as `mysqldump` does.
    pub programs: &'static [&'static str],
    /// One of these must stand shortly before the program, if there are any.
    within: &'static str,
    /// The name is also a flag's, after `--`. A flag that is repeated is read as a command each time.
    is_flag: bool,
    /// Whether the name, as it is spelled and after this text, is a word of prose.
    is_prose: fn(&str, &str) -> bool,
    place: Place,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: Sample,
}

/// Where the password is. In the lists here, spaces separate the words.
#[derive(Clone, Copy)]
enum Place {
    /// Joined to this flag.
    Joined(&'static str),
    /// After one of these flags or words.
    After(&'static str),
    /// After one of these flags, and then after the user's name and this character.
    AfterUser(&'static str, char),
    /// The argument that has so many others before it, not counting flags, if one of these words comes first.
    Position(&'static str, usize),
    /// In the first argument that has this character, after it and before any `@`.
    Within(char),
    /// In a flag's own `=KEY=VALUE`. Users' names and examples stand there too, so it must not be a plain word.
    Assigned,
    /// What `echo` pipes into the program, if this word is among its arguments.
    Piped(&'static str),
}

const fn command(programs: &'static [&'static str], place: Place, sample: Sample) -> Command {
    Command { programs, within: "", is_flag: false, is_prose: |_, _| false, place, sample }
}

use Place::{After, AfterUser, Assigned, Joined, Piped, Position, Within};

pub const COMMANDS: &[Command] = &[
    command(
        &["mysql*", "mariadb*", "sshpass"],
        Joined("-p"),
        sample("mysqldump -u root -p«abc» shop", "mysql -u root -p shop"),
    ),
    command(
        &["redis-cli", "valkey-cli", "redis-benchmark"],
        After("-a"),
        sample("redis-cli -a «abc» ping", "redis-cli ping; ls -a /tmp"),
    ),
    command(
        &["sentinel"],
        Position("auth-pass", 1),
        sample("sentinel auth-pass main «abc»", "sentinel monitor main 10.0.0.1 6379 2"),
    ),
    Command {
        within: "acl",
        ..command(
            &["setuser"],
            Joined(">"),
            sample("ACL SETUSER me on >«abc» ~*", "setuser app run >out.log"),
        )
    },
    command(
        &["curl"],
        AfterUser("-u --user -U --proxy-user -su -sSu", ':'),
        sample("curl -u me:«abc» host", "curl -u me https://host"),
    ),
    command(
        &["smbclient", "rpcclient"],
        AfterUser("-U --user", '%'),
        sample("smbclient -U me%«abc» //host/share", "smbclient -U me //host/share"),
    ),
    command(
        &["sshpass"],
        Position("-p", 0),
        sample("sshpass -p «abc» ssh -p 22 host", "sshpass -e ssh -p 2222 host"),
    ),
    command(
        &["mongo*", "influx", "cqlsh", "rabbitmqadmin"],
        After("-p"),
        sample("mongosh -u me -p «abc»", "docker run --name mongo -p 27017:27017 mongo"),
    ),
    command(
        &["sqlcmd", "bcp", "ipmitool", "mosquitto_*", "unzip", "zip"],
        After("-P"),
        sample("sqlcmd -U sa -P «abc»", "unzip -p archive.zip"),
    ),
    command(
        &["ldap*"],
        After("-w"),
        sample("ldapsearch -D cn=admin -w «abc»", "ldapsearch -D cn=admin -W uid=me"),
    ),
    command(&["ssh-keygen"], After("-N -P"), sample("ssh-keygen -N «abc» -f key", "ssh-keygen -N '' -f key")),
    command(
        &["openssl"],
        After("-k -K"),
        sample("openssl enc -aes256 -k «abc»", "openssl req -key server.key"),
    ),
    command(
        &["openssl"],
        AfterUser("-pass -passin -passout -password", ':'),
        sample("openssl rsa -passin pass:«abc»", "openssl rsa -passin env:PHRASE"),
    ),
    command(
        &["htpasswd"],
        Position("-b -bc -cb -Bb -bB -Bbc -bBc -cbB -bcB", 2),
        sample("htpasswd -b file me «abc»", "htpasswd -c file me"),
    ),
    command(
        &["htpasswd"],
        Position("-nb -bn -nbB -Bbn -nBb -bnB", 1),
        sample("htpasswd -nb me «abc»", "htpasswd -n me"),
    ),
    command(
        &["rabbitmqctl"],
        Position("add_user change_password", 1),
        sample("rabbitmqctl add_user me «abc»", "rabbitmqctl set_user_tags me admin"),
    ),
    command(
        &["sqlplus", "expdp", "impdp"],
        Within('/'),
        sample("sqlplus scott/«tiger»@db", "sqlplus / as sysdba"),
    ),
    command(
        &["ConvertTo-SecureString"],
        Position("", 0),
        sample("ConvertTo-SecureString '«abc»' -AsPlainText", "ConvertTo-SecureString $plain"),
    ),
    command(&["chpasswd"], Piped(""), sample("echo '«me:abc»' | chpasswd", "cat users | chpasswd")),
    Command {
        within: "docker podman buildah skopeo registry oc az cf nerdctl crane oras",
        ..command(
            &["login"],
            After("-p"),
            sample("docker login -u me -p «abc» host", "login failed; mkdir -p out"),
        )
    },
    command(
        &["login"],
        Piped("--password-stdin"),
        sample("echo «abc» | docker login --password-stdin", "echo $TOKEN | docker login --password-stdin"),
    ),
    Command {
        within: "gh",
        ..command(
            &["secret"],
            After("-b --body"),
            sample("gh secret set NAME --body «abc»", "gh secret list"),
        )
    },
    Command {
        within: "secret",
        is_flag: true,
        ..command(
            &["from-literal"],
            Assigned,
            sample(
                "kubectl create secret generic a --from-literal=user=me --from-literal=db=«hunter2»",
                "kubectl create configmap a --from-literal=db=postgres16",
            ),
        )
    },
    Command {
        is_prose: is_identified_in_prose,
        ..command(
            &["identified"],
            After("BY AS by as PASSWORD REPLACE"),
            sample(
                "CREATE USER 'a' IDENTIFIED WITH sha256_password BY '«abc»';",
                "the user is identified by email",
            ),
        )
    },
];

/// In a statement, a quote, capitals or the words before it give SQL away.
fn is_identified_in_prose(word: &str, before: &str) -> bool {
    word == "identified"
        && !before.contains(['\'', '"', '@'])
        && !before.contains("create user")
        && !before.contains("alter user")
}

/// The password of the command whose program starts at `start`.
pub fn password(line: &str, start: usize) -> Option<&str> {
    let (before, text) = line.split_at_checked(start)?;
    let is_after_dashes = before.ends_with("--");
    let starts_word =
        !before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c)) || before.ends_with("\\n");
    if !starts_word && !is_after_dashes {
        return None;
    }
    let program =
        leading(head(text, MAX_PROGRAM_BYTES), |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let rest = text[program.len()..].strip_prefix(".exe").unwrap_or(&text[program.len()..]);
    if !(rest.is_empty() || rest.starts_with([' ', '"', '\'']) || is_after_dashes) {
        return None;
    }
    // In a list a quote closes the program's name.
    let rest = head(rest.strip_prefix(QUOTES).unwrap_or(rest), MAX_COMMAND_BYTES);
    let before = tail(before, MAX_COMMAND_BYTES);
    let is_password = |value: &&str| {
        let is_ports =
            value.contains(':') && value.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
        let name = SecretName::new(SecretKind::Password, Certainty::Sure);
        !is_ports && !value.starts_with('-') && values::is_secret(value, name, Context::Environment)
    };
    let mut commands = COMMANDS
        .iter()
        .filter(|command| (starts_word || command.is_flag) && command.is_run_by(program, before));
    commands.find_map(|command| command.place.find(before, rest).filter(is_password))
}

/// For each first letter of a program, a bit for each second one. Every string of a JSON list is tested.
const OPENINGS: [u32; 32] = {
    let (mut openings, mut commands) = ([0; 32], COMMANDS);
    while let [command, rest @ ..] = commands {
        let mut programs = command.programs;
        while let [program, others @ ..] = programs {
            openings[(program.as_bytes()[0] & 31) as usize] |= 1 << (program.as_bytes()[1] & 31);
            programs = others;
        }
        commands = rest;
    }
    openings
};

/// Whether `word`, with any folder before it, is a program of the table or one that runs such a command.
#[inline]
pub fn may_take_a_password(word: &str) -> bool {
    let program = trailing(word, |byte| byte != b'/');
    let starts_like_one = matches!(program.as_bytes(), [first, second, ..] if OPENINGS[usize::from(first & 31)] >> (second & 31) & 1 == 1);
    let is_in_table = || COMMANDS.iter().any(|command| command.is_named(program));
    matches!(program, "docker" | "podman" | "helm" | "oc" | "az" | "gh") || (starts_like_one && is_in_table())
}

impl Command {
    fn is_named(&self, program: &str) -> bool {
        self.programs.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => starts_with_any_case(program, start),
            None => program.eq_ignore_ascii_case(name),
        })
    }

    fn is_run_by(&self, program: &str, before: &str) -> bool {
        let is_within = || {
            tail(before, MAX_WITHIN_BYTES)
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| is_listed(word, self.within))
        };
        self.is_named(program) && (self.within.is_empty() || is_within()) && !(self.is_prose)(program, before)
    }
}

impl Place {
    fn find<'l>(self, before: &'l str, text: &'l str) -> Option<&'l str> {
        let arguments = &arguments(text)[..];
        let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let after = |flags: &str| {
            arguments
                .windows(2)
                .find(|pair| is_in(flags, pair[0]) && !is_in(flags, pair[1]))
                .map(|pair| pair[1])
        };
        match self {
            Self::Joined(flag) => {
                let word = arguments.iter().find(|word| word.starts_with(flag))?;
                let joined = &word[flag.len()..];
                // A quote may open right after the flag.
                let string = quoted(slices::after(text, word))
                    .filter(|_| joined.is_empty() && !text[..range_in(text, word).start].ends_with(QUOTES));
                Some(string.map_or(joined, |string| string.inside))
            }
            Self::After(flags) => after(flags),
            Self::AfterUser(flags, separator) => {
                let (user, password) = after(flags)?.split_once(separator)?;
                // A key is often sent as the user's name, with no password.
                let secret = if password.is_empty() { user } else { password };
                (!is_listed(user, "env file fd http https")).then_some(secret)
            }
            Self::Position(words, others) => {
                let rest = if words.is_empty() {
                    arguments
                } else {
                    arguments.split_first().filter(|(first, _)| is_in(words, first))?.1
                };
                rest.iter().filter(|word| !word.starts_with('-')).nth(others).copied()
            }
            Self::Within(separator) => {
                let login = arguments.iter().find(|word| !word.starts_with('-'))?;
                login.split('@').next()?.split_once(separator).map(|(_, password)| password)
            }
            Self::Assigned => {
                let value = argument(text.get(1..)?.split_once('=')?.1).inside;
                let is_synopsis = before.ends_with("[--");
                (!is_synopsis && (values::is_mixed(value) || values::looks_generated(value))).then_some(value)
            }
            Self::Piped(word) => {
                let (feeder, _) =
                    before.rsplit_once('|').filter(|_| word.is_empty() || arguments.contains(&word))?;
                self::arguments(feeder.rsplit_once("echo ")?.1).pop()
            }
        }
    }
}

/// The arguments in `text`, as a shell or a list in JSON or Python has them, up to the end of the command.
fn arguments(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        let next = argument(rest);
        if rest.starts_with([';', '|', '&']) || next.rest.len() == rest.len() {
            return words;
        }
        words.push(next.inside);
        rest = next.rest;
    }
}
