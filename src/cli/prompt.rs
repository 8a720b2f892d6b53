//! `cctx prompt`: our own instructions, or the user's in fewer tokens.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::options::Options;
use crate::answer::{Format, Output};
use crate::clients::Client;
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::prompt::compile::RuleFolder;
use crate::prompt::report::Counted;
use crate::prompt::rules::{self, Style, Target};
use crate::prompt::{MAX_SOURCE_BYTES, audit, compile, compress};
use crate::text::budget::Budget;
use crate::text::decode::Decoder;
use crate::text::units;

const EXAMPLES: &str = "\
Examples:
  cctx prompt --style hybrid --target claude-md
  cctx prompt --compress 'Could you please fix the failing test?'
  cctx prompt --compile docs/agent-guide.md --out AGENTS.md
  cctx prompt --audit";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("mode").conflicts_with_all(["style", "target"])))]
pub struct PromptArgs {
    /// How cctx's own instructions are worded
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// What cctx's own instructions are for
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// Shorten this prompt, or with - the Markdown on standard input
    #[arg(long, group = "mode", value_name = "TEXT", allow_hyphen_values = true)]
    compress: Option<String>,
    /// Reduce an instruction file to its rules and commands, with pointers to the rest
    #[arg(long, group = "mode", value_name = "FILE")]
    compile: Option<PathBuf>,
    /// List what each client loads on every request in this project
    #[arg(long, group = "mode")]
    audit: bool,
    /// Fill this many tokens by priority; fail if the rules alone need more
    #[arg(long, requires = "compile", conflicts_with_all = ["compress", "audit"], value_name = "N")]
    max_tokens: Option<usize>,
    /// Write the compiled file here and print the report
    #[arg(long, requires = "compile", conflicts_with_all = ["compress", "audit"], value_name = "FILE")]
    out: Option<PathBuf>,
    /// Move sections about one folder or file type to this client's path-scoped rule files; may be repeated
    #[arg(long, requires = "out", value_enum, value_delimiter = ',', value_name = "CLIENT")]
    path_rules: Vec<Client>,
    /// Write nothing; exit 1 if the file named by --out is out of date
    #[arg(long, requires = "out")]
    check: bool,
    /// Replace a file at --out that --compile did not write
    #[arg(long, requires = "out", conflicts_with = "check")]
    force: bool,
}

pub fn run(args: &PromptArgs, options: &Options) -> Result<Output> {
    if args.audit {
        return options.render(&audit::audit(&options.env()?), Budget::UNLIMITED);
    }
    if let Some(source) = &args.compile {
        return run_compile(source, args, options);
    }
    let Some(text) = &args.compress else {
        // The same rules in whole sentences are what the other styles save against.
        let prose = rules::render(Style::Prose, args.target);
        return show(&Counted::new(&prose, rules::render(args.style, args.target)), options);
    };
    let source = if text == "-" { read_text(io::stdin(), "standard input")? } else { text.clone() };
    show(&Counted::new(&source, compress::compress(&source)), options)
}

/// The text alone goes to standard output, so that it can be redirected.
fn show(counted: &Counted, options: &Options) -> Result<Output> {
    let mut output = options.render(counted, Budget::UNLIMITED)?;
    output.notes.extend((options.format() == Format::Text).then(|| counted.summary()));
    Ok(output)
}

fn run_compile(path: &Path, args: &PromptArgs, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let name = env.display_path(path);
    let source = read_text(std::fs::File::open(path).context(|| format!("cannot read {name}"))?, &name)?;
    let folders = rule_folders(&args.path_rules)?;
    let places =
        compile::Places { root: &env.root, source: path, out: args.out.as_deref(), rule_folders: &folders };
    let wishes = compile::Options { max_tokens: args.max_tokens, places: Some(places) };
    let compiled = compile::compile(&source, &name, wishes)?;
    let commands_left_out = compiled.commands_left_out;
    let counted = Counted::compiled(&source, compiled);
    let mut output = show(&counted, options)?;
    if let Some(out) = &args.out {
        let out_name = env.display_path(out);
        let (text, rule_files) = (counted.text.as_str(), counted.rule_files.as_slice());
        let target =
            compile::Target { root: &env.root, source: path, source_name: &name, out, text, rule_files };
        let verdict = if !args.check {
            target.save(args.force)?;
            format!("wrote {out_name}: {}\n{}", counted.summary(), counted.account())
        } else if target.is_current()? {
            format!("{out_name} is up to date\n")
        } else {
            output.status = 1;
            format!("{out_name} is out of date: run the same command without --check\n")
        };
        if options.format() == Format::Text {
            (output.body, output.notes) = (verdict, Vec::new());
        }
    }
    output.warnings.extend(unreachable_source(&name, &env).filter(|_| counted.text.contains("`cctx read ")));
    if commands_left_out > 0 {
        let commands = units::count(commands_left_out, "command block");
        output.warnings.push(format!("--max-tokens left {commands} on demand"));
    }
    if !folders.is_empty() && counted.rule_files.is_empty() {
        let hint = "name one in a heading, or put `<!-- cctx:paths GLOB -->` under the heading";
        output.warnings.push(format!("no section is about one folder or file type: {hint}"));
    }
    if counted.tokens_after >= counted.tokens_before {
        output.warnings.push("compiling saves nothing here; --compress may suit this file better".to_owned());
    }
    Ok(output)
}

fn rule_folders(clients: &[Client]) -> Result<Vec<RuleFolder>> {
    let mut folders = Vec::new();
    for client in clients {
        let Some(folder) = RuleFolder::of(*client) else {
            let able: Vec<&str> =
                Client::all().filter(|it| RuleFolder::of(*it).is_some()).map(Client::name).collect();
            return Err(Error::user(format!("{client} has no path-scoped rule files"))
                .hint(format!("name one of {}; other clients are pointed to its files", able.join(", "))));
        };
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(folders)
}

/// Why `cctx read` would refuse the pointers to the source called `name`.
fn unreachable_source(name: &str, env: &Env) -> Option<String> {
    let is_inside =
        crate::platform::canonical(&env.root.join(name)).is_ok_and(|path| path.starts_with(&env.root));
    let is_hidden = name.split('/').any(|part| part.starts_with('.'));
    (!is_inside || is_hidden).then(|| {
        format!("`cctx read` refuses hidden files and those outside the project, so the pointers to {name} will fail: move it, for example to docs/")
    })
}

fn read_text(input: impl Read + Send, name: &str) -> Result<String> {
    let action = || format!("cannot read {name}");
    let mut decoder = Decoder::new(input).context(action)?;
    if decoder.is_binary() {
        return Err(Error::user(format!("{name} is not text")).hint("give a prompt or a Markdown file"));
    }
    decoder.read_all(MAX_SOURCE_BYTES).context(action)
}

#[cfg(test)]
mod tests {
    use clap::{Parser, ValueEnum};

    use super::*;
    use crate::cli::{Cli, ProbeCli};

    #[test]
    fn every_command_that_the_instructions_mention_parses() {
        let text: String =
            Style::value_variants().iter().map(|style| rules::render(*style, Target::Skill)).collect();
        let commands: Vec<&str> = text.split('`').skip(1).step_by(2).collect();
        assert!(commands.len() >= 60);
        for command in commands {
            let words = shlex::split(command).unwrap();
            let parsed = match words[0].as_str() {
                "pctx" => ProbeCli::try_parse_from(&words).map(drop),
                _ => Cli::try_parse_from(&words).map(drop),
            };
            assert!(parsed.is_ok(), "{command}: {parsed:?}");
        }
    }
}
