//! The command reference and the promised commands, checked against the real definitions.

use std::fmt::Write;

use clap::{Arg, Parser};

use super::*;

const REFERENCE_HEADING: &str = "# Command reference

To see a command's flags and examples at the terminal, add `--help`:

```console
$ cctx files --help
List files by glob or name
…
```

This page is generated from the same definitions. `pctx` is short for `cctx probe`.
";

/// Every visible command with its full name, parents first.
fn all_commands() -> Vec<(String, Command)> {
    fn walk(name: String, command: &Command, found: &mut Vec<(String, Command)>) {
        found.push((name.clone(), command.clone()));
        for child in
            command.get_subcommands().filter(|child| !child.is_hide_set() && child.get_name() != "help")
        {
            walk(format!("{name} {}", child.get_name()), child, found);
        }
    }
    let mut found = Vec::new();
    for mut program in programs() {
        program.build();
        walk(program.get_name().to_owned(), &program, &mut found);
    }
    found
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    help.lines()
        .filter(|line| line.starts_with("  ") && line.contains("ctx "))
        .map(|line| line.trim().to_owned())
        .collect()
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let choices: Vec<String> =
            argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        help.extend(
            (!choices.is_empty() && !argument.is_hide_possible_values_set())
                .then(|| format!(" [{}]", choices.join(", "))),
        );
        help.extend(
            argument.get_default_values().first().map(|default| format!(" [default: {}]", default.display())),
        );
    }
    format!("| `{short}{argument}` | {} |\n", help.trim()).replace("a|b", "a\\|b")
}

#[test]
fn the_reference_is_up_to_date() {
    let mut page = REFERENCE_HEADING.to_owned();
    let is_alias =
        |name: &str| name == "pctx" || name.starts_with("cctx probe") || name.starts_with("pctx journal");
    for (name, command) in all_commands().iter().filter(|(name, _)| !is_alias(name)) {
        let is_own = |argument: &&Arg| {
            !argument.is_hide_set()
                && argument.get_id() != "help"
                && (name == "cctx" || !argument.is_global_set())
        };
        let rows: String = command.get_arguments().filter(is_own).map(row).collect();
        let _ = write!(page, "\n## `{name}`\n\n{}.\n", command.get_about().unwrap_or_default());
        page.extend((!rows.is_empty()).then(|| format!("\n| Argument | Meaning |\n|---|---|\n{rows}")));
        let _ = write!(page, "\n```sh\n{}\n```\n", examples(command).join("\n"));
    }
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, &page).unwrap();
    }
    let written = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(written == page, "docs/commands.md is stale: run `UPDATE_DOCS=1 cargo test reference`");
}

#[test]
fn every_command_has_an_example_that_parses() {
    for (name, command) in all_commands() {
        assert!(!examples(&command).is_empty(), "`{name} --help` has no example");
        for example in examples(&command) {
            let words = shlex::split(&example)
                .unwrap()
                .into_iter()
                .skip_while(|word| word != "cctx" && word != "pctx");
            let words: Vec<String> =
                words.take_while(|word| !["|", ">", "<", "&&"].contains(&word.as_str())).collect();
            let parsed = if words[0] == "pctx" {
                ProbeCli::try_parse_from(&words).err()
            } else {
                Cli::try_parse_from(&words).err()
            };
            assert!(parsed.is_none(), "`{example}`: {parsed:?}");
        }
    }
}

/// Each command, alias and flag as one line, such as `pctx log --tail <N>`.
fn spellings() -> Vec<String> {
    let mut spellings = Vec::new();
    for (name, command) in all_commands()
        .iter()
        .filter(|(name, _)| !name.starts_with("pctx journal ") && !name.starts_with("cctx probe "))
    {
        let aliases = command.get_all_aliases().map(|alias| format!("(also {alias})"));
        let own = command.get_arguments().filter(|argument| !argument.is_global_set() || !name.contains(' '));
        let flags = own.filter(|argument| argument.get_id() != "help").flat_map(|argument| {
            let value = if argument.get_action().takes_values() { " VALUE" } else { "" };
            let longs = argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
            let names = longs
                .map(|long| format!("--{long}"))
                .chain(argument.get_short().map(|short| format!("-{short}")));
            names
                .map(move |flag| format!("{flag}{value}"))
                .chain(argument.get_index().map(|index| format!("ARGUMENT{index}")))
        });
        spellings.push(name.clone());
        spellings.extend(aliases.chain(flags).map(|part| format!("{name} {part}")));
    }
    spellings
}

#[test]
fn released_commands_and_flags_still_exist() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/promises/commands.txt");
    let (promised, offered) = (std::fs::read_to_string(&file).unwrap(), spellings());
    let gone: Vec<&str> =
        promised.lines().filter(|line| !offered.iter().any(|offer| offer == line)).collect();
    assert!(gone.is_empty(), "scripts rely on {gone:?}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(file, offered.join("\n") + "\n").unwrap();
    }
    assert_eq!(
        promised.lines().count(),
        offered.len(),
        "promise what is new: `UPDATE_DOCS=1 cargo test released`"
    );
}

#[test]
fn a_command_has_the_same_summary_before_its_flags_are_made() {
    let summaries = |program: &Command| -> Vec<Option<String>> {
        program.get_subcommands().map(|command| command.get_about().map(ToString::to_string)).collect()
    };
    for mut program in programs() {
        let listed = summaries(&program);
        program.build();
        assert_eq!(listed, summaries(&program));
    }
}
