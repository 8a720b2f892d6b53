//! The deny rules that the user has given a client. It cannot see inside `pctx batch`, so they are applied there.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Value, json};

use super::codex_rules;
use super::commands::{CommandRule, DenyList, Test};
use super::paths::{Access, PathList};
use super::rule::Source;
use crate::clients::{Client, DenyRules, DenySyntax, Scope, settings};
use crate::env::Env;
use crate::text::decode;
use crate::text::json::items;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// It names a file of settings that come after the user's and before the project's.
const OPENCODE_FILE: &str = "OPENCODE_CONFIG";
/// It holds settings that come after those of the files.
const OPENCODE_CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
const GEMINI_SHELL: &str = "run_shell_command";
/// A Gemini CLI rule with one of these holds only in circumstances that a command cannot see.
const GEMINI_CONDITIONS: [&str; 5] = ["modes", "interactive", "subagent", "mcpName", "toolAnnotations"];

#[derive(Default)]
pub struct ClientRules {
    pub commands: Vec<DenyList>,
    pub paths: Vec<PathList>,
    pub problems: Vec<String>,
}

/// One client's rules while its files are read, the least binding file first.
struct Reader<'e> {
    env: &'e Env,
    commands: DenyList,
    paths: Vec<PathList>,
    problems: Vec<String>,
}

impl ClientRules {
    pub fn of_callers(env: &Env) -> Self {
        let mut all = Self::default();
        for client in Client::all() {
            let Some(form) = &client.profile().deny_rules else { continue };
            if env.variables.text(form.shell_variable).is_none_or(|value| value.is_empty()) {
                continue;
            }
            let mut reader =
                Reader { env, commands: DenyList::default(), paths: Vec::new(), problems: Vec::new() };
            reader.read(client, form);
            all.commands.extend(Some(reader.commands).filter(|list| !list.0.is_empty()));
            all.paths.extend(reader.paths.into_iter().filter(|list| list.count() > 0));
            all.problems.extend(reader.problems);
        }
        all
    }
}

impl Reader<'_> {
    fn read(&mut self, client: Client, form: &DenyRules) {
        let env = self.env;
        let mut tiers = vec![(env.root.as_path(), client.paths(form.files, Scope::User, &env.root, env))];
        let is_opencode = form.syntax == DenySyntax::OpenCode;
        if let Some(file) = env.variables.path(OPENCODE_FILE).filter(|_| is_opencode) {
            tiers.push((env.root.as_path(), vec![env.cwd.join(&file), env.root.join(&file)]));
        }
        // The client may have been started above the folder that the command runs in, or above its repository.
        let folders: Vec<&Path> = env.cwd.ancestors().filter(|it| Some(*it) != env.home.as_deref()).collect();
        for folder in folders.into_iter().rev() {
            tiers.push((folder, client.paths(form.files, Scope::Project, folder, env)));
        }
        tiers.push((env.root.as_path(), form.managed_files(env)));
        for (project, places) in tiers {
            let files: Vec<PathBuf> = places.iter().flat_map(|place| files_at(place)).collect();
            match form.syntax {
                DenySyntax::Claude => {
                    files.iter().for_each(|file| self.tool_rules(file, project, "Bash", ""))
                }
                DenySyntax::Cursor => {
                    files.iter().for_each(|file| self.tool_rules(file, project, "Shell", " *"))
                }
                DenySyntax::Codex => files.iter().for_each(|file| self.codex(file)),
                DenySyntax::Gemini => self.gemini(&files),
                DenySyntax::OpenCode => {
                    for file in &files {
                        let settings = self.settings(file);
                        self.opencode(&settings["permission"], &Source::new("permission", file));
                    }
                }
            }
        }
        if let Some(json) = env.variables.text(OPENCODE_CONTENT).filter(|_| is_opencode) {
            let source = Source::new(OPENCODE_CONTENT, Path::new("the environment"));
            self.opencode(&settings::parse_json(&json)["permission"], &source);
        }
        if let Some(name) = form.rules_variable
            && let Some(json) = env.variables.text(name)
        {
            let source = Source::new(name, Path::new("the environment"));
            self.opencode(&serde_json::from_str(&json).unwrap_or_default(), &source);
        }
    }

    fn settings(&mut self, file: &Path) -> Value {
        let settings = settings::read(file);
        if settings.is_null() && file.metadata().is_ok_and(|it| it.len() > 0) {
            self.problems
                .push(format!("{} cannot be read, so any deny rules in it are ignored", file.display()));
        }
        settings
    }

    fn note(&mut self, outcome: Result<(), String>) {
        self.problems.extend(outcome.err());
    }

    /// `permissions.deny`, a list of `Tool(pattern)`. A command's pattern is understood to end in `ending`.
    fn tool_rules(&mut self, file: &Path, project: &Path, shell_tool: &str, ending: &str) {
        let (settings, source) = (self.settings(file), Source::new("permissions.deny", file));
        let [mut read, mut written] = [Access::Read, Access::Write].map(|it| self.path_list(project, it));
        for text in items(&settings["permissions"]["deny"]).iter().filter_map(Value::as_str) {
            let rule = source.rule(text);
            // One slash starts at the project there, and two at the top of the disk.
            let from_project = |glob: &str| match glob.starts_with('/') && !glob.starts_with("//") {
                true => format!(".{glob}"),
                false => glob.to_owned(),
            };
            let outcome = match tool_and_pattern(text) {
                (tool, None) if tool == shell_tool => self.commands.add(&rule, "*", true),
                (tool, Some(pattern)) if tool == shell_tool => {
                    // Cursor puts a colon between a program and its arguments.
                    let pattern =
                        if ending.is_empty() { pattern.to_owned() } else { pattern.replacen(':', " ", 1) };
                    self.commands.add(&rule, &(pattern + ending), true)
                }
                ("Read", Some(glob)) => read.add(&rule, &from_project(glob)),
                ("Edit" | "Write", Some(glob)) => written.add(&rule, &from_project(glob)),
                _ => Ok(()),
            };
            self.note(outcome);
        }
        self.paths.extend([read, written]);
    }

    fn path_list(&self, project: &Path, access: Access) -> PathList {
        let mut list = PathList::new(project, self.env.home.as_deref());
        list.only_for = Some(access);
        list
    }

    fn codex(&mut self, file: &Path) {
        let text = decode::read_file(file, MAX_FILE_BYTES).unwrap_or_else(|error| {
            self.problems.push(format!("{}, so any deny rules in it are ignored", error.message));
            String::new()
        });
        for rule in codex_rules::forbidden(&text, &Source::new("prefix_rule", file)) {
            let outcome = rule.map(|rule| self.commands.0.push(rule));
            self.note(outcome);
        }
    }

    /// Policy files, in which the highest priority decides, and `tools.exclude` in the settings.
    fn gemini(&mut self, files: &[PathBuf]) {
        /// Where the client puts `tools.exclude` among the user's own rules.
        const EXCLUSION_PRIORITY: i64 = 400;
        let mut rules: Vec<(Value, Source)> = Vec::new();
        for file in files {
            let settings = self.settings(file);
            rules.extend(
                items(&settings["rule"]).iter().map(|it| (it.clone(), Source::new("[[rule]]", file))),
            );
            for text in items(&settings["tools"]["exclude"]).iter().filter_map(Value::as_str) {
                let (tool, prefix) = tool_and_pattern(text);
                let rule = json!({ "toolName": tool, "commandPrefix": prefix, "decision": "deny", "priority": EXCLUSION_PRIORITY });
                rules.push((rule, Source::new("tools.exclude", file)));
            }
        }
        rules.retain(|(rule, _)| {
            let is_for_shell = |tool: &Value| tool == GEMINI_SHELL || tool == "ShellTool" || tool == "*";
            let names_command = !rule["commandPrefix"].is_null() || !rule["commandRegex"].is_null();
            let tools = items(&rule["toolName"]);
            (tools.iter().any(is_for_shell) || (tools.is_empty() && names_command))
                && GEMINI_CONDITIONS.iter().all(|key| items(&rule[key]).is_empty())
        });
        rules.sort_by_key(|(rule, _)| (rule["priority"].as_i64(), rule["decision"] == "deny"));
        for (rule, source) in rules {
            let denies = rule["decision"] == "deny";
            let of_command =
                rule["commandRegex"].as_str().map(|it| (it, format!("\\x00\"command\":\"(?:{it})")));
            if let Some((text, regex)) =
                of_command.or(rule["argsPattern"].as_str().map(|it| (it, it.to_owned())))
            {
                let rule = source.rule(text);
                match Regex::new(&regex) {
                    Ok(regex) => {
                        self.commands.0.push(CommandRule { rule, test: Test::Arguments(regex), denies })
                    }
                    Err(_) => self.problems.push(rule.unreadable("it is not a regular expression")),
                }
                continue;
            }
            let prefixes: Vec<&str> =
                items(&rule["commandPrefix"]).iter().filter_map(Value::as_str).collect();
            for prefix in if prefixes.is_empty() { vec!["*"] } else { prefixes } {
                let pattern = if prefix == "*" { prefix.to_owned() } else { format!("{prefix} *") };
                let outcome = self.commands.add(&source.rule(prefix), &pattern, denies);
                self.note(outcome);
            }
        }
    }

    /// An action for all tools, or for each tool an action or a map of patterns to actions.
    fn opencode(&mut self, permission: &Value, source: &Source) {
        let by_key = |setting: &Value| -> Vec<(String, Value)> {
            match setting {
                Value::Object(entries) => entries.clone().into_iter().collect(),
                Value::Null => Vec::new(),
                action => vec![("*".to_owned(), action.clone())],
            }
        };
        for (_, of_shell) in by_key(permission).iter().filter(|(tool, _)| tool == "bash" || tool == "*") {
            for (pattern, action) in by_key(of_shell) {
                let outcome =
                    self.commands.add(&source.rule(&pattern), &pattern.replace('?', "*"), action == "deny");
                self.note(outcome);
            }
        }
    }
}

/// `Bash` and `git push *` for `Bash(git push *)`.
fn tool_and_pattern(rule: &str) -> (&str, Option<&str>) {
    let parts = rule.strip_suffix(')').and_then(|rest| rest.split_once('('));
    parts.map_or((rule, None), |(tool, pattern)| (tool, Some(pattern)))
}

/// The file at `place`, or for `FOLDER/*.EXTENSION` all such files in the order of their names.
fn files_at(place: &Path) -> Vec<PathBuf> {
    let Some(folder) = place.parent().filter(|_| place.file_stem().is_some_and(|stem| stem == "*")) else {
        return place.is_file().then(|| place.to_owned()).into_iter().collect();
    };
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> = paths.filter(|path| path.extension() == place.extension()).collect();
    files.sort();
    files
}
