//! Copilot CLI keeps its plan in a `todos` table, which the model changes with plain INSERT and UPDATE.

use crate::transcript::{Action, Status};

#[derive(Debug, PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    Text(String),
    Sign(char),
}

pub fn actions(sql: &str) -> Vec<Action> {
    let tokens = tokens(sql);
    let statement = |tokens: &[Token]| match tokens.first() {
        _ if !tokens.iter().take(5).any(|token| token.is("todos")) => Vec::new(),
        Some(verb) if verb.is("insert") => inserted(tokens),
        Some(verb) if verb.is("update") => changed(tokens, value_after(tokens, "status").map(Status::named)),
        Some(verb) if verb.is("delete") => changed(tokens, Some(Status::Closed)),
        _ => Vec::new(),
    };
    tokens.split(|token| *token == Token::Sign(';')).flat_map(statement).collect()
}

impl Token {
    fn is(&self, word: &str) -> bool {
        matches!(self, Self::Word(own) if own == word)
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

fn inserted(tokens: &[Token]) -> Vec<Action> {
    let groups = tokens.split(|token| *token == Token::Sign('(')).skip(1);
    let mut groups = groups.map(|group| {
        group.split(|token| *token == Token::Sign(',')).filter_map(<[Token]>::first).collect::<Vec<_>>()
    });
    let columns = groups.next().unwrap_or_default();
    let row = |values: Vec<&Token>| {
        let value = |column: &str| values.get(columns.iter().position(|name| name.is(column))?)?.text();
        let status = Some(value("status").map_or(Status::Pending, Status::named));
        Some(Action::UpdateTask {
            id: value("id")?.to_owned(),
            text: value("title").map(str::to_owned),
            status,
        })
    };
    groups.filter_map(row).collect()
}

fn changed(tokens: &[Token], status: Option<Status>) -> Vec<Action> {
    let condition = tokens.iter().skip_while(|token| !token.is("where")).skip_while(|token| !token.is("id"));
    let ids = condition.take_while(|token| !token.is("and")).filter_map(Token::text);
    ids.map(|id| Action::UpdateTask { id: id.to_owned(), text: None, status }).collect()
}

fn value_after<'t>(tokens: &'t [Token], column: &str) -> Option<&'t str> {
    tokens.windows(3).find(|three| three[0].is(column))?[2].text()
}

fn tokens(sql: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut chars = sql.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\'' {
            let mut text = String::new();
            while let Some(c) = chars.next().filter(|c| *c != '\'' || chars.next_if_eq(&'\'').is_some()) {
                text.push(c);
            }
            tokens.push(Token::Text(text));
        } else if c.is_alphanumeric() {
            let rest = std::iter::from_fn(|| chars.next_if(|c| c.is_alphanumeric() || *c == '_'));
            tokens.push(Token::Word(std::iter::once(c).chain(rest).collect::<String>().to_lowercase()));
        } else if !c.is_whitespace() {
            tokens.push(Token::Sign(c));
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn inserts_and_updates_become_steps() {
        let sql = "INSERT INTO todos (id, title) VALUES ('a', 'Don''t (ever); stop'), ('b', 'Two');
                   update todos set status = 'done' where id in ('a'); INSERT INTO other (id) VALUES ('c')";
        let step = |id: &str, text: Option<&str>, status| Action::UpdateTask {
            id: id.to_owned(),
            text: text.map(str::to_owned),
            status: Some(status),
        };
        let expected = [
            step("a", Some("Don't (ever); stop"), Status::Pending),
            step("b", Some("Two"), Status::Pending),
            step("a", None, Status::Closed),
        ];
        assert_eq!(actions(sql), expected);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn no_sql_panics(sql in "(insert into todos |update todos |where |id|status|[ (),';=])*") {
            actions(&sql);
        }
    }
}
