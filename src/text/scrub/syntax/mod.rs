//! Where the value of a secret's name stands. The first row that recognises the syntax decides.

mod arguments;
mod assignments;
mod code;
mod labels;
mod layouts;
mod site;

pub use self::site::{Reading, Site, name_around};
use super::sample::{Sample, sample};

pub struct Syntax {
    /// Gives nothing if the name is not written in this syntax.
    read: for<'l> fn(&Site<'l>) -> Option<Reading<'l>>,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: Sample,
}

const fn syntax(
    read: for<'l> fn(&Site<'l>) -> Option<Reading<'l>>,
    hides: &'static str,
    keeps: &'static str,
) -> Syntax {
    Syntax { read, sample: sample(hides, keeps) }
}

pub const SYNTAXES: &[Syntax] = &[
    syntax(assignments::verdict, "PASS=«hunter2»", "--- PASS: TestHTTP2ServerV3 (0.00s)"),
    syntax(
        labels::label,
        r#"<add key="SmtpPassword" value="«abc»" />"#,
        r#"<add key="SmtpHost" value="abc" />"#,
    ),
    syntax(labels::wrapped, r#""db_password":{"value":"«abc»"}"#, r#""password":{"type":"string"}"#),
    syntax(layouts::heredoc, "password = <<EOT\n«abc»\nEOT", "password_policy = <<EOT\nlong\nEOT"),
    syntax(layouts::indented, "password: |\n  «abc»\nuser: me", "password:\n  type: string"),
    syntax(labels::element, "<password><![CDATA[«abc»]]></password>", "login <user> <password> logs in"),
    syntax(labels::group, r#""passwords":{"bob":"«Vq7mZt4pLx9w»"}"#, r#""secrets":{"db_id":"Vq7mZt4pLx9w"}"#),
    syntax(arguments::login_pair, "get(url, auth=('me', '«hunter2»'))", "auth = ('basic', 'digest')"),
    syntax(assignments::header, "-H 'authorization: Basic «dTpw»' x", "Authorization: header is missing"),
    syntax(assignments::connection_string, "Server=a;PWD=«{a;b}»;Db=b", "Server=a;PWD=;Db=b"),
    syntax(assignments::query, "GET /a?access_token=«abc»&page=2", "GET /a?access_token=&page=2"),
    syntax(
        assignments::environment,
        "DB_PASSWORD=«(two words. \"And\" more»",
        "DB_PASSWORD=$SECRET psql -h db",
    ),
    syntax(assignments::string, "password: str = b'«abc»'", r#"url = "password=" + value + "&x""#),
    syntax(assignments::number, r#"{"password": «4821»}"#, r#"{"token": 4821}"#),
    syntax(
        assignments::without_space,
        "{User:me Password:«hunter»}",
        "io.jsonwebtoken:jjwt-api:0.12.3 src/token:12:import x",
    ),
    syntax(assignments::setting, "  password: «two words»", "    self.token = token"),
    syntax(
        assignments::in_running_text,
        "login failed, password: «hunter2» given",
        "error: invalid password: authentication failed",
    ),
    syntax(
        arguments::flag,
        "\"--password\",\n\"«abc»\",",
        "--password PASSWORD  the --token flag is required",
    ),
    syntax(arguments::call, "define('DB_PASSWORD', '«abc»');", "fields = ('password', 'email')"),
    syntax(
        arguments::quoted_pair,
        r#""hset" "me" "password" "«Vq7mZt4pLx9w»""#,
        r#"["password","address1"]"#,
    ),
    syntax(arguments::numbered_item, "1) \"password\"\n2) \"«abc»\"", "2) \"password\"\n3) \"name\""),
    syntax(
        layouts::sql_columns,
        "INSERT INTO users (name, password) VALUES ('me', '«abc»');",
        "INSERT INTO users (name, password) VALUES (?, ?);",
    ),
    syntax(arguments::sql_password, "ALTER ROLE app PASSWORD '«abc»';", "the password 'field' is required"),
    syntax(
        layouts::table,
        " name | password\n------+---------\n me   | «abc»",
        "    Password  string\n    Email     string",
    ),
    syntax(arguments::directive, "ENV API_TOKEN «abc»", "password authentication failed"),
    syntax(arguments::prose, "the temporary password is «Vq7mZt4pLx9w»", "the bearer of bad news"),
];

pub fn read<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let first = |site: &Site<'l>| SYNTAXES.iter().find_map(|syntax| (syntax.read)(site));
    match first(site)? {
        // Only a secret is read past the site's window, so a huge line stays linear.
        Reading::Secret(secret) if site.is_cut_off(secret) => first(&site.widened()),
        reading => Some(reading),
    }
}
