//! A recursive descent over a command line. What it cannot read it steps over, and notes.

use std::collections::BTreeMap;

use super::command::{Command, Direction, Redirection, Script, assignment, entered};
use super::wrappers;

/// Far deeper than anyone nests, and shallow enough for any thread's stack.
const MAX_DEPTH: usize = 24;
/// Each command gets a copy of the variables and the folder, so a line of thousands would be quadratic.
const MAX_COMMANDS: usize = 2000;
/// The longest first.
const REDIRECTIONS: [(&str, Direction); 12] = [
    ("&>>", Direction::ToFile),
    ("<<<", Direction::FromText),
    ("<<-", Direction::FromText),
    ("&>", Direction::ToFile),
    ("<<", Direction::FromText),
    (">>", Direction::ToFile),
    (">|", Direction::ToFile),
    ("<>", Direction::ToFile),
    (">&", Direction::Duplicate),
    ("<&", Direction::Duplicate),
    (">", Direction::ToFile),
    ("<", Direction::FromFile),
];
/// The word that opens each compound command, and the one that closes it.
const COMPOUNDS: [(&str, &str); 7] = [
    ("{", "}"),
    ("if", "fi"),
    ("while", "done"),
    ("until", "done"),
    ("for", "done"),
    ("select", "done"),
    ("case", "esac"),
];
const INNER_KEYWORDS: [&str; 4] = ["then", "elif", "else", "do"];

/// The commands that `line` may run.
pub fn parse(line: &str) -> Script {
    let mut parser = Parser::new(line, Shell::default(), 0);
    parser.list("");
    Script { commands: parser.commands, enclosing: parser.enclosing, is_whole: parser.is_whole }
}

/// The first command of `line` and the text of the rest, if `&&`, `;` or a line end comes between them.
pub fn split_first(line: &str) -> Option<(Command, &str)> {
    let mut parser = Parser::new(line, Shell::default(), 0);
    parser.skip_lines();
    parser.simple_command();
    let has_rest = ["&&", ";", "\n"].into_iter().any(|operator| parser.take(operator));
    let is_alone = parser.commands.len() == 1 && parser.enclosing.is_empty() && parser.heredocs.is_empty();
    let first = parser.commands.pop().filter(|_| has_rest && is_alone && parser.is_whole)?;
    Some((first, parser.rest.trim_start()))
}

/// What earlier commands have set, and a subshell cannot change.
#[derive(Clone, Default)]
struct Shell {
    variables: BTreeMap<String, String>,
    folder: String,
    former_folders: Vec<String>,
    stops_on_error: bool,
    has_pipefail: bool,
}

impl Shell {
    fn new_command(&self) -> Command {
        Command { variables: self.variables.clone(), folder: self.folder.clone(), ..Command::default() }
    }

    /// Takes in the effect of `cd`, `export`, `set` and their like.
    fn run(&mut self, command: &Command) {
        let arguments = command.arguments();
        let operand =
            arguments.iter().map(String::as_str).find(|word| *word == "-" || !word.starts_with('-'));
        match (command.program(), operand) {
            ("popd", _) | ("cd", Some("-")) => {
                self.folder = self.former_folders.pop().unwrap_or_else(|| "$OLDPWD".to_owned());
            }
            ("cd" | "pushd", _) => {
                let folder = entered(&self.folder, operand.unwrap_or("~"));
                self.former_folders.push(std::mem::replace(&mut self.folder, folder));
            }
            ("export" | "declare" | "readonly", _) => {
                for (name, value) in arguments.iter().filter_map(|word| assignment(word)) {
                    self.variables.insert(name.to_owned(), value.to_owned());
                }
            }
            ("unset", _) => self.variables.retain(|name, _| !arguments.contains(name)),
            ("set", _) => self.set_options(arguments),
            _ => {}
        }
    }

    fn set_options(&mut self, words: &[String]) {
        let mut turns_on = true;
        for word in words.iter().filter(|word| !word.starts_with("--")) {
            if let Some(letters) = word.strip_prefix(['-', '+']) {
                turns_on = word.starts_with('-');
                if letters.contains('e') {
                    self.stops_on_error = turns_on;
                }
            } else if word == "errexit" {
                self.stops_on_error = turns_on;
            } else if word == "pipefail" {
                self.has_pipefail = turns_on;
            }
        }
    }
}

/// A heredoc whose body starts on the next line.
struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
    /// Its delimiter has no quotes, so substitutions in its body run.
    expands: bool,
    is_script: bool,
}

#[derive(Default)]
struct Word {
    text: String,
    has_expansions: bool,
}

struct Parser<'t> {
    /// What is still to be read.
    rest: &'t str,
    shell: Shell,
    commands: Vec<Command>,
    enclosing: Vec<Command>,
    heredocs: Vec<Heredoc>,
    depth: usize,
    is_whole: bool,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, shell: Shell, depth: usize) -> Self {
        let (commands, enclosing, heredocs) = Default::default();
        Self { rest: text, shell, commands, enclosing, heredocs, depth, is_whole: true }
    }

    /// Reads commands up to `closer`, which is `)`, a keyword, or empty for the end of the text.
    fn list(&mut self, closer: &str) {
        self.depth += 1;
        let (mut previous, mut expects_pattern) = (0..0, closer == "esac");
        loop {
            self.skip_lines();
            if self.depth > MAX_DEPTH || self.commands.len().max(self.enclosing.len()) > MAX_COMMANDS {
                (self.rest, self.is_whole) = ("", false);
            }
            if self.rest.is_empty() {
                self.is_whole &= closer.is_empty();
                break;
            }
            if (closer == ")" && self.take(")")) || (!closer.is_empty() && self.take_keyword(closer)) {
                break;
            }
            if std::mem::take(&mut expects_pattern) {
                self.case_pattern();
            } else if self.take(";;&") || self.take(";;") || self.take(";&") {
                expects_pattern = closer == "esac";
            } else if !self.take(";") && !INNER_KEYWORDS.iter().any(|word| self.take_keyword(word)) {
                // Only the last of a list gives the status.
                self.commands[previous].iter_mut().for_each(|command| command.decides_status = false);
                previous = self.list_item();
            }
        }
        self.depth -= 1;
    }

    /// Reads one item of a list, and gives those of its commands whose status a later item would hide.
    fn list_item(&mut self) -> std::ops::Range<usize> {
        let (start, length_before) = (self.commands.len(), self.rest.len());
        let last_pipeline = self.and_or();
        if self.take("&") {
            for command in &mut self.commands[start..] {
                (command.in_background, command.decides_status) = (true, false);
            }
        } else if self.rest.len() == length_before {
            self.next_char();
            self.is_whole = false;
        }
        // `set -e` lets a failure before `&&` pass, and then what follows it has not run either.
        let ends_the_shell_on_failure = self.shell.stops_on_error && last_pipeline == start;
        if ends_the_shell_on_failure { 0..0 } else { start..self.commands.len() }
    }

    /// Reads `a && b || c`, and gives the index at which its last pipeline starts.
    fn and_or(&mut self) -> usize {
        let start = self.commands.len();
        let (mut last, mut is_fallback) = (start, false);
        loop {
            self.pipeline();
            if is_fallback {
                let keeps_the_failure = self.commands[last..].last().is_some_and(fails_for_sure);
                self.hide_status(if keeps_the_failure { last } else { start });
            }
            is_fallback = self.take("||");
            if !is_fallback && !self.take("&&") {
                return last;
            }
            self.skip_lines();
            last = self.commands.len();
        }
    }

    fn pipeline(&mut self) {
        let (start, is_negated) = (self.commands.len(), self.take_keyword("!"));
        let (mut reads_pipe, earlier_heredocs) = (false, self.heredocs.len());
        loop {
            let stage = self.commands.len();
            self.stage();
            self.skip_blanks();
            let writes_pipe = !self.rest.starts_with("||") && (self.take("|&") || self.take("|"));
            for command in &mut self.commands[stage..] {
                command.reads_pipe |= reads_pipe;
                command.writes_pipe |= writes_pipe;
            }
            if reads_pipe && self.commands.get(stage).is_some_and(wrappers::runs_its_input) {
                self.piped_script(stage, earlier_heredocs);
            }
            if !writes_pipe {
                break;
            }
            if !self.shell.has_pipefail {
                self.hide_status(stage);
            }
            reads_pipe = true;
            self.skip_lines();
        }
        if is_negated {
            self.hide_status(start);
        }
    }

    /// Reads the text that `echo` or a heredoc pipes into the shell at the index `stage`.
    fn piped_script(&mut self, stage: usize, earlier_heredocs: usize) {
        let Some(source) = self.commands[..stage].last() else { return };
        match source.program() {
            "cat" => self.heredocs.iter_mut().skip(earlier_heredocs).for_each(|it| it.is_script = true),
            "echo" | "printf" => {
                let words = source.arguments().iter().skip_while(|word| word.starts_with(['-', '%']));
                let script = words.cloned().collect::<Vec<_>>().join(" ").replace("\\n", "\n");
                self.unchecked_script(&script);
            }
            _ => {}
        }
    }

    /// Reads commands that a shell gets as its input, of which the line's status proves nothing.
    fn unchecked_script(&mut self, script: &str) {
        let start = self.commands.len();
        self.read_apart(script, self.shell.clone(), |parser| parser.list(""));
        self.hide_status(start);
    }

    /// One command of a pipeline: simple or compound.
    fn stage(&mut self) {
        self.skip_blanks();
        if let Some(timed) =
            self.rest.strip_prefix("time ").filter(|it| it.trim_start().starts_with(['(', '{']))
        {
            self.rest = timed.trim_start();
        }
        let start = self.commands.len();
        if self.rest.starts_with("((") && self.is_arithmetic() {
            self.brackets('(', ')');
        } else if self.take("(") {
            self.subshell();
        } else if let Some((opener, closer)) = COMPOUNDS.iter().find(|(word, _)| self.take_keyword(word)) {
            if matches!(*opener, "for" | "select" | "case") {
                self.compound_head(opener);
            }
            self.list(closer);
            if *opener != "{" {
                self.hide_status(start);
            }
        } else {
            return self.simple_command();
        }
        while let Some(redirection) = self.redirection() {
            self.commands[start..]
                .iter_mut()
                .for_each(|command| command.redirections.push(redirection.clone()));
        }
    }

    /// Steps over `NAME in WORDS`, in which only substitutions run.
    fn compound_head(&mut self, opener: &str) {
        self.skip_blanks();
        if self.rest.starts_with("((") {
            return self.brackets('(', ')');
        }
        let mut head = Command { words: vec![opener.to_owned()], ..self.shell.new_command() };
        while !self.take_keyword(if opener == "case" { "in" } else { "do" })
            && let Some(word) = self.word()
        {
            head.has_expansions |= word.has_expansions;
            head.words.push(word.text);
        }
        self.enclosing.extend((opener == "for").then_some(head));
    }

    fn case_pattern(&mut self) {
        self.take("(");
        while self.word().is_some() || self.take("|") {}
        self.is_whole &= self.take(")");
    }

    /// After its opening bracket.
    fn subshell(&mut self) {
        let outer = self.shell.clone();
        self.list(")");
        self.shell = outer;
    }

    fn simple_command(&mut self) {
        let mut command = Command { decides_status: true, ..self.shell.new_command() };
        let earlier_heredocs = self.heredocs.len();
        if self.take_keyword("function") {
            self.word();
            self.take("()");
            return;
        }
        loop {
            if let Some(redirection) = self.redirection() {
                command.redirections.push(redirection);
                continue;
            }
            let is_assignment = command.words.is_empty() && assignment(self.next_token()).is_some();
            let Some(word) = self.word().or_else(|| self.test_operator(&command.words)) else { break };
            match assignment(&word.text).filter(|_| is_assignment) {
                Some((name, value)) => drop(command.variables.insert(name.to_owned(), value.to_owned())),
                None => {
                    command.has_expansions |= word.has_expansions;
                    command.words.push(word.text);
                }
            }
        }
        // A function's body follows as a command of its own.
        if command.words.len() == 1 && self.take("()") {
            return;
        }
        if command.words.is_empty() && command.redirections.is_empty() {
            self.shell.variables = command.variables;
            return;
        }
        for words in wrappers::unwrap(&mut command) {
            self.enclosing.push(Command { words, ..self.shell.new_command() });
        }
        for heredoc in self.heredocs.iter_mut().skip(earlier_heredocs) {
            heredoc.is_script = wrappers::runs_its_input(&command);
        }
        self.shell.run(&command);
        if let Some(script) = wrappers::script(&command) {
            self.enclosing.push(command.clone());
            return self.inner_script(&command, &script);
        }
        let takes_here_string = self.heredocs.len() == earlier_heredocs && wrappers::runs_its_input(&command);
        let text =
            command.redirections.iter().find(|it| takes_here_string && it.direction == Direction::FromText);
        let script = text.map(|here_string| here_string.target.clone());
        self.commands.push(command);
        if let Some(script) = script {
            self.unchecked_script(&script);
        }
    }

    /// Between `[[` and `]]`, an operator is a word.
    fn test_operator(&mut self, words: &[String]) -> Option<Word> {
        if words.first()? != "[[" || words.last()? == "]]" {
            return None;
        }
        let operator = ["&&", "||", "|", "(", ")"].into_iter().find(|operator| self.take(operator))?;
        Some(Word { text: operator.to_owned(), has_expansions: false })
    }

    /// Puts the commands of `script` in the place of the shell that was given it.
    fn inner_script(&mut self, outer: &Command, script: &str) {
        let mut shell =
            Shell { variables: outer.variables.clone(), folder: outer.folder.clone(), ..Shell::default() };
        shell.set_options(outer.arguments());
        let start = self.commands.len();
        self.read_apart(script, shell, |parser| parser.list(""));
        for command in &mut self.commands[start..] {
            command.wrappers.splice(..0, outer.wrappers.iter().cloned().chain([outer.program().to_owned()]));
            command.redirections.extend(outer.redirections.iter().cloned());
            command.has_expansions |= outer.has_expansions;
        }
    }

    /// Adds the commands that `read` finds in another text.
    fn read_apart(&mut self, text: &str, shell: Shell, read: impl FnOnce(&mut Parser<'_>)) {
        let mut parser = Parser::new(text, shell, self.depth + 1);
        read(&mut parser);
        self.commands.append(&mut parser.commands);
        self.enclosing.append(&mut parser.enclosing);
        self.is_whole &= parser.is_whole;
    }

    fn hide_status(&mut self, start: usize) {
        self.commands[start..].iter_mut().for_each(|command| command.decides_status = false);
    }

    fn redirection(&mut self) -> Option<Redirection> {
        self.skip_blanks();
        let after_digits = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let &(operator, direction) = REDIRECTIONS.iter().find(|(it, _)| after_digits.starts_with(it))?;
        let digits = &self.rest[..self.rest.len() - after_digits.len()];
        if starts_process_substitution(after_digits) || (operator.starts_with('&') && !digits.is_empty()) {
            return None;
        }
        let descriptor = digits.parse().unwrap_or(u32::from(!operator.starts_with('<')));
        self.rest = &after_digits[operator.len()..];
        let is_quoted = self.next_token().contains(['\'', '"', '\\']);
        let target = self.word().unwrap_or_default().text;
        if matches!(operator, "<<" | "<<-") {
            let (delimiter, strips_tabs) = (target.clone(), operator == "<<-");
            self.heredocs.push(Heredoc { delimiter, strips_tabs, expands: !is_quoted, is_script: false });
        }
        // `>&FILE` is an old spelling of `&>FILE`.
        let names_a_file = operator == ">&" && target != "-" && target.parse::<u32>().is_err();
        Some(Redirection {
            descriptor,
            direction: if names_a_file { Direction::ToFile } else { direction },
            target,
        })
    }

    fn heredoc_bodies(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.rest;
            let mut body = text;
            while !self.rest.is_empty() {
                let before = &text[..text.len() - self.rest.len()];
                let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                self.rest = rest;
                let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
                if line.trim_end_matches('\r') == heredoc.delimiter {
                    body = before;
                    break;
                }
            }
            let start = self.commands.len();
            if heredoc.is_script {
                self.unchecked_script(body);
            } else if heredoc.expands {
                self.read_apart(body, self.shell.clone(), |parser| {
                    parser.quoted_text(&mut Word::default(), None)
                });
            }
            self.hide_status(start);
        }
    }

    fn word(&mut self) -> Option<Word> {
        self.skip_blanks();
        let (mut word, length_before) = (Word::default(), self.rest.len());
        while let Some(c) = self.rest.chars().next() {
            let opens_array = c == '(' && assignment(&word.text).is_some_and(|(_, value)| value.is_empty());
            if opens_array || c == '`' || c == '$' || starts_process_substitution(self.rest) {
                self.expansion(&mut word, false);
                continue;
            }
            if ends_a_word(c) {
                break;
            }
            self.next_char();
            match c {
                '\\' => word.text.extend(self.next_char().filter(|escaped| *escaped != '\n')),
                '\'' => word.text.push_str(self.up_to('\'')),
                '"' => self.quoted_text(&mut word, Some('"')),
                _ => {
                    let is_pattern =
                        matches!(c, '*' | '?') || (matches!(c, '[' | '{') && !self.is_at_word_end());
                    word.has_expansions |= is_pattern || (c == '~' && word.text.is_empty());
                    word.text.push(c);
                }
            }
        }
        (self.rest.len() < length_before).then_some(word)
    }

    /// Text in double quotes, or with no `closer` the body of a heredoc.
    fn quoted_text(&mut self, word: &mut Word, closer: Option<char>) {
        loop {
            if self.rest.starts_with(['$', '`']) {
                self.expansion(word, true);
                continue;
            }
            match self.next_char() {
                end if end == closer => return,
                None => return self.is_whole = false,
                Some('\\') if self.rest.starts_with(['$', '`', '"', '\\', '\n']) => {
                    word.text.extend(self.next_char().filter(|escaped| *escaped != '\n'));
                }
                Some(c) => word.text.push(c),
            }
        }
    }

    /// Reads a variable, a substitution or an array into `word`, as it is written.
    fn expansion(&mut self, word: &mut Word, is_quoted: bool) {
        let (text, start) = (self.rest, self.commands.len());
        if !is_quoted && text.starts_with("$'") {
            self.rest = &text[2..];
            return self.escaped_text(word, '\'');
        }
        if let Some(items) = text.strip_prefix('(') {
            self.rest = items;
            self.array();
        } else if self.next_char() == Some('`') {
            let mut inner = Word::default();
            self.escaped_text(&mut inner, '`');
            self.read_apart(&inner.text, self.shell.clone(), |parser| parser.list(""));
        } else if self.rest.starts_with('{') {
            self.brackets('{', '}');
        } else if self.rest.starts_with("((") && self.is_arithmetic() {
            self.brackets('(', ')');
        } else if let Some(inner) = self.rest.strip_prefix('(') {
            self.rest = inner;
            self.subshell();
        } else if !self.rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_@*#?$!-".contains(c)) {
            return word.text.push('$');
        }
        for command in &mut self.commands[start..] {
            (command.writes_pipe, command.decides_status) = (true, false);
        }
        word.has_expansions = true;
        word.text.push_str(&text[..text.len() - self.rest.len()]);
    }

    /// Steps over the words of an array, after its opening bracket.
    fn array(&mut self) {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.rest = "";
        }
        self.skip_lines();
        while self.word().is_some() {
            self.skip_lines();
        }
        self.is_whole &= self.take(")");
        self.depth -= 1;
    }

    /// Text up to `closer`, in which a backslash protects the next character.
    fn escaped_text(&mut self, word: &mut Word, closer: char) {
        loop {
            match self.next_char() {
                None => return self.is_whole = false,
                Some(c) if c == closer => return,
                Some('\\') => match self.next_char() {
                    Some('n') if closer == '\'' => word.text.push('\n'),
                    Some('t') if closer == '\'' => word.text.push('\t'),
                    Some(c) if c == closer || c == '\\' => word.text.push(c),
                    other => {
                        // A character given by its number is not decoded.
                        word.has_expansions = true;
                        word.text.extend(['\\'].into_iter().chain(other));
                    }
                },
                Some(c) => word.text.push(c),
            }
        }
    }

    /// Steps over balanced brackets that hold no commands, except in substitutions.
    fn brackets(&mut self, opener: char, closer: char) {
        self.depth += 1;
        let mut open = 0;
        loop {
            if self.depth > MAX_DEPTH {
                self.rest = "";
            }
            if self.rest.starts_with(['$', '`']) {
                self.expansion(&mut Word::default(), true);
                continue;
            }
            match self.next_char() {
                Some(c) if c == opener => open += 1,
                Some(c) if c == closer && open == 1 => break,
                Some(c) if c == closer => open -= 1,
                Some('\\') => drop(self.next_char()),
                Some('"') => self.quoted_text(&mut Word::default(), Some('"')),
                Some(_) => {}
                None => {
                    self.is_whole = false;
                    break;
                }
            }
        }
        self.depth -= 1;
    }

    /// Whether the `((` ahead closes with `))`, which tells arithmetic from a subshell in a subshell.
    fn is_arithmetic(&self) -> bool {
        let mut open = 0;
        for (at, byte) in self.rest.bytes().enumerate().skip(1) {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            if open == 0 {
                return self.rest[at + 1..].starts_with(')');
            }
        }
        false
    }

    fn up_to(&mut self, closer: char) -> &'t str {
        let parts = self.rest.split_once(closer);
        self.is_whole &= parts.is_some();
        let (inside, rest) = parts.unwrap_or((self.rest, ""));
        self.rest = rest;
        inside
    }

    /// Steps over spaces, escaped line ends and a comment.
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        while let Some(rest) = self.rest.strip_prefix("\\\n") {
            self.rest = rest.trim_start_matches([' ', '\t', '\r']);
        }
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn skip_lines(&mut self) {
        while self.take("\n") {
            self.heredoc_bodies();
        }
    }

    fn take(&mut self, operator: &str) -> bool {
        self.skip_blanks();
        let rest = self.rest.strip_prefix(operator);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.next_token() == keyword && self.take(keyword)
    }

    /// The text ahead as it is written, up to a space or an operator.
    fn next_token(&mut self) -> &'t str {
        self.skip_blanks();
        &self.rest[..self.rest.find(ends_a_word).unwrap_or(self.rest.len())]
    }

    fn is_at_word_end(&self) -> bool {
        self.rest.chars().next().is_none_or(ends_a_word)
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }
}

fn ends_a_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn starts_process_substitution(text: &str) -> bool {
    text.starts_with("<(") || text.starts_with(">(")
}

/// As in `make || exit 1`.
fn fails_for_sure(command: &Command) -> bool {
    command.program() == "false" || (command.program() == "exit" && command.arguments() != ["0"])
}
