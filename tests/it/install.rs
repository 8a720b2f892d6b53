//! `install`, `uninstall` and `doctor`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::conversation::{Conversation, is_on_disk};
use crate::sandbox::{CCTX, Run, Sandbox};

pub fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    let files = sandbox.files_in(&sandbox.project).into_iter().chain(sandbox.files_in(&sandbox.home));
    files.map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned())).collect()
}

pub fn read(sandbox: &Sandbox, path: &str) -> String {
    std::fs::read_to_string(sandbox.project.join(path)).unwrap()
}

fn settings(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&read(sandbox, path)).unwrap()
}

/// Files as people keep them.
const OTHERS: [(&str, &str); 10] = [
    (
        ".claude/settings.json",
        r#"{"env":{"KEY":"hunter2-hunter2"},"hooks":{"Stop":[{"hooks":[{"type":"command","command":"mine"}]}],"PreCompact":[]}}"#,
    ),
    (".mcp.json", "\u{feff}{\r\n\t\"mcpServers\": {}\r\n}"),
    (
        ".gemini/settings.json",
        "// mine\n{\n    \"theme\": \"dark\", /* why */\n    \"hooks\": {\n        // none yet\n    },\n}\n",
    ),
    (".codex/config.toml", "# mine\r\nmodel = 'x'   # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"o\""),
    (".codex/hooks.json", ""),
    (".cursor/hooks.json", "{ \"hooks\": { \"preCompact\": [ { \"command\": \"mine\" } ] } }\n"),
    ("opencode.jsonc", "{}"),
    ("AGENTS.md", "# Mine\r\nmixed ends\nno final newline"),
    ("../home/.claude.json", "{\n  \"big\": 1e400,\n  \"id\": 12345678901234567890123\n}"),
    ("../home/.codex/AGENTS.md", "\n\n"),
];

#[test]
fn a_second_install_changes_nothing_and_uninstall_restores_every_byte() {
    for (scope, has_others) in [("project", true), ("project", false), ("user", true), ("user", false)] {
        let sandbox = Sandbox::new();
        OTHERS.iter().filter(|_| has_others).for_each(|(path, content)| _ = sandbox.write(path, content));
        let before = everything(&sandbox);
        let install = ["install", "--target", "all", "--scope", scope];
        sandbox.cctx(&[&install[..], &["--dry-run"]].concat()).exits(0).shows("would create").shows("+++ ");
        assert_eq!(everything(&sandbox), before);
        sandbox.cctx(&install).exits(0);
        let installed = everything(&sandbox);
        assert!(installed.len() > 15);
        sandbox.cctx(&install).exits(0).shows("nothing to change");
        assert_eq!(everything(&sandbox), installed);
        assert!(!is_on_disk(&sandbox, "hunter2"));
        sandbox.cctx(&["uninstall", "--scope", scope]).exits(0);
        assert_eq!(everything(&sandbox), before);
        assert!(!sandbox.project.join(".github").exists() && !sandbox.home.join(".copilot").exists());
    }
}

#[test]
fn what_is_not_ours_stays_through_install_and_later_edits() {
    let sandbox = Sandbox::new();
    OTHERS.iter().for_each(|(path, content)| _ = sandbox.write(path, content));
    sandbox.cctx(&["install", "--target", "claude,gemini", "--target", "codex"]).exits(0);
    assert_eq!(
        settings(&sandbox, ".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"],
        "mine"
    );
    let gemini = read(&sandbox, ".gemini/settings.json");
    assert!(
        ["// mine", "/* why */", "// none yet", "\"timeout\": 15000"]
            .iter()
            .all(|text| gemini.contains(text)),
        "{gemini}"
    );
    assert!(read(&sandbox, ".codex/config.toml").starts_with(OTHERS[3].1));
    sandbox.write(
        ".claude/settings.json",
        read(&sandbox, ".claude/settings.json").replacen('{', "{\"new\": 1,", 1),
    );
    sandbox.write("AGENTS.md", read(&sandbox, "AGENTS.md") + "\nAdded later.\n");
    sandbox.cctx(&["uninstall"]).exits(0);
    let rest = settings(&sandbox, ".claude/settings.json");
    assert_eq!((&rest["new"], rest["hooks"]["Stop"].as_array().unwrap().len()), (&json!(1), 1));
    assert_eq!(read(&sandbox, "AGENTS.md"), format!("{}\n\nAdded later.\n", OTHERS[7].1));
}

#[test]
fn a_teammate_without_receipts_can_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["install", "--target", "all"]).exits(0);
    std::fs::remove_dir_all(&sandbox.state).unwrap();
    sandbox.cctx(&["uninstall"]).exits(0);
    assert_eq!(everything(&sandbox), BTreeMap::new());
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_with_an_error() {
    let cases: [(&str, &[u8], &str); 6] = [
        (".claude/settings.json", b"{\"a\": 1 \"b\": 2}", "not valid JSON"),
        (".claude/settings.json", b"{\"hooks\": []}", "`hooks` is not an object"),
        (".mcp.json", b"[]", "not an object"),
        (".codex/config.toml", b"a = 1\nb =", "line 2"),
        ("AGENTS.md", b"<!-- cctx:begin -->\n", "not one pair"),
        ("AGENTS.md", b"\xff\xfea\0", "not UTF-8"),
    ];
    for (path, content, cause) in cases {
        let sandbox = Sandbox::new();
        let file = sandbox.write(path, content);
        sandbox
            .cctx(&["install", "--target", "claude,codex"])
            .fails_with(cause)
            .shows("created .codex/hooks.json");
        assert_eq!(std::fs::read(file).unwrap(), content);
    }
}

#[test]
fn a_shared_file_stays_until_its_last_client_goes() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "Mine\n");
    sandbox.cctx(&["install", "--target", "claude,copilot"]).exits(0);
    assert!(!sandbox.project.join("CLAUDE.md").exists(), "it would hide AGENTS.md from Claude Code");
    sandbox.cctx(&["uninstall", "--target", "claude"]).exits(0);
    assert!(
        read(&sandbox, "AGENTS.md").contains("cctx journal resume")
            && read(&sandbox, ".mcp.json").contains("code-context")
    );
    sandbox.cctx(&["uninstall", "--target", "copilot"]).exits(0);
    assert_eq!(everything(&sandbox).into_values().collect::<Vec<_>>(), ["Mine\n"]);
}

#[test]
fn user_scope_follows_the_clients_variable_and_finds_the_clients() {
    let sandbox = Sandbox::new();
    let moved = sandbox.write(sandbox.temp.join("claude/settings.json"), "{}").parent().unwrap().to_owned();
    let install = |command: &mut std::process::Command| {
        Run::of(command.env("PATH", "").args(["install", "--scope", "user"]))
    };
    install(&mut sandbox.command(CCTX)).fails_with("no agent client");
    install(sandbox.command(CCTX).env("CLAUDE_CONFIG_DIR", &moved)).exits(0);
    assert_eq!(everything(&sandbox), BTreeMap::new());
    let server =
        &settings(&sandbox, moved.join(".claude.json").to_str().unwrap())["mcpServers"]["code-context"];
    assert_eq!(
        PathBuf::from(server["command"].as_str().unwrap()),
        std::path::absolute(CCTX).unwrap(),
        "cctx is not on PATH"
    );
}

#[test]
#[cfg_attr(windows, ignore = "a symlink needs a privilege")]
fn links_and_permissions_are_kept_and_no_link_leads_out_of_the_project() {
    use crate::sandbox::symlink;
    let sandbox = Sandbox::new();
    let target = sandbox.write("AGENTS.md", "Mine\n");
    Run::of(sandbox.command("chmod").arg("640").arg(&target)).exits(0);
    let permissions = target.metadata().unwrap().permissions();
    symlink("AGENTS.md", sandbox.project.join("CLAUDE.md")).unwrap();
    symlink(sandbox.write(sandbox.home.join(".bashrc"), ""), sandbox.project.join("GEMINI.md")).unwrap();
    sandbox
        .cctx(&["install", "--target", "claude,codex,gemini"])
        .fails_with("GEMINI.md leads outside the project");
    assert!(sandbox.project.join("CLAUDE.md").is_symlink() && read(&sandbox, "GEMINI.md").is_empty());
    assert_eq!(read(&sandbox, "AGENTS.md").matches("cctx:begin").count(), 1);
    assert_eq!(target.metadata().unwrap().permissions(), permissions);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn the_installed_command_works_and_is_silent_where_cctx_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["journal", "record", "-s", "a fact"]).exits(0);
    let config = sandbox.cctx(&["journal", "hook-config", "--target", "codex"]).exits(0).json();
    let command = config["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = r#"{"hook_event_name": "SessionStart"}"#;
    Run::with_input(sandbox.command("/bin/sh").args(["-c", command]), payload).exits(0).shows("a fact");
    let missing =
        Run::with_input(sandbox.command("/bin/sh").env("PATH", "/nowhere").args(["-c", command]), payload);
    assert_eq!((missing.status, missing.stdout + &missing.stderr), (0, String::new()));
}

#[test]
fn trust_is_named_and_never_given() {
    let sandbox = Sandbox::new();
    sandbox
        .cctx(&["install", "--target", "codex,gemini,copilot"])
        .exits(0)
        .shows("/hooks")
        .shows("gemini: start")
        .shows("copilot: start");
    assert!(sandbox.files_in(&sandbox.home).is_empty());
    sandbox.write(
        sandbox.home.join(".gemini/trustedFolders.json"),
        json!({ sandbox.project.to_str().unwrap(): "TRUST_FOLDER" }).to_string(),
    );
    sandbox.cctx(&["install", "--target", "gemini"]).exits(0).hides("trust");
}

#[test]
fn doctor_follows_an_installation_from_nothing_to_firing() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["doctor"]).exits(1).shows("fix: cctx install");
    sandbox.cctx(&["install", "--target", "claude"]).exits(0);
    sandbox.cctx(&["doctor"]).exits(0).shows("trust the folder").shows("0 problems; 1 step left for you");
    let trusted =
        json!({ "projects": { sandbox.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } } });
    sandbox.write(sandbox.home.join(".claude.json"), trusted.to_string());
    sandbox.cctx(&["doctor"]).exits(0).shows("no hook has fired");
    Conversation::new(&sandbox, "s").compact();
    sandbox.cctx(&["doctor"]).exits(0).shows("Stop never").hides("PreCompact never").hides("trust");
    let edited = read(&sandbox, ".claude/settings.json").replace("\"Stop\"", "\"Other\"");
    sandbox.write(".claude/settings.json", format!("// note\n{edited}"));
    sandbox.cctx(&["hook", "claude"]).exits(0);
    sandbox
        .cctx(&["doctor"])
        .exits(1)
        .shows("out of date: hooks")
        .shows("not strict JSON")
        .shows("payload is empty");
}

#[test]
fn a_claude_md_that_imports_agents_md_is_not_given_the_block_again() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "@AGENTS.md\n");
    sandbox.write("AGENTS.md", "Mine\n");
    sandbox
        .cctx(&["install", "--target", "claude,codex"])
        .exits(0)
        .shows("updated AGENTS.md")
        .hides("CLAUDE.md");
    sandbox.cctx(&["install", "--target", "claude", "--root", "../home"]).fails_with("not a project");
}

#[test]
fn a_receipt_of_version_1_restores_its_file() {
    let (sandbox, original) = (Sandbox::new(), "{\n\t\"mcpServers\": {}\n}");
    sandbox.write(".mcp.json", original);
    sandbox.cctx(&["install", "--target", "claude"]).exits(0);
    let receipts = sandbox.files_in(&sandbox.state.join("install/v1"));
    let is_of_that_file = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("\"existed\":true");
    let (path, _) = receipts.into_iter().find(|(_, bytes)| is_of_that_file(bytes)).unwrap();
    std::fs::copy(crate::sandbox::fixture("stores/receipt-v1.json"), path).unwrap();
    sandbox.cctx(&["uninstall", "--target", "claude"]).exits(0);
    assert_eq!(read(&sandbox, ".mcp.json"), original);
}

/// The fixture is what 0.1.0 made of a project with `install --target all`: each file and its receipt.
#[test]
fn an_installation_of_the_first_release_is_upgraded_and_can_still_be_undone() {
    let fixture = std::fs::read(crate::sandbox::fixture("stores/installation-0.1.0.json")).unwrap();
    let files: Vec<Value> = serde_json::from_slice(&fixture).unwrap();
    for upgrades in [true, false] {
        let sandbox = Sandbox::new();
        let mut before = BTreeMap::new();
        for file in &files {
            let path = sandbox.write(file["path"].as_str().unwrap(), file["installed"].as_str().unwrap());
            let hash = <sha2::Sha256 as sha2::Digest>::digest(path.as_os_str().as_encoded_bytes());
            let key: String = hash[..8].iter().map(|byte| format!("{byte:02x}")).collect();
            sandbox.write(sandbox.state.join(format!("install/v1/{key}.json")), file["receipt"].to_string());
            before.extend(file["original"].as_str().map(|original| (path, original.to_owned())));
        }
        if upgrades {
            sandbox.cctx(&["doctor"]).exits(1).shows("hide CLAUDE.md from OpenCode").shows("out of date");
            sandbox.cctx(&["install", "--target", "all"]).exits(0).shows("deleted AGENTS.md");
            sandbox.cctx(&["install", "--target", "all"]).exits(0).shows("nothing to change");
            sandbox.cctx(&["doctor"]).exits(0).hides("out of date");
            for (path, new) in [
                ("CLAUDE.md", "If cctx is installed"),
                (".codex/config.toml", "omit_tools_from"),
                (".mcp.json", "deferTools"),
                (".claude/settings.json", "BASH_MAX_OUTPUT_LENGTH"),
                (".claude/agents/cctx-explorer.md", "\ntools: "),
            ] {
                assert_eq!(read(&sandbox, path).matches(new).count(), 1, "{path}");
            }
        }
        sandbox.cctx(&["uninstall"]).exits(0);
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn the_users_own_output_limit_is_neither_overridden_nor_removed() {
    for path in [".claude/settings.json", "../home/.claude/settings.json"] {
        let sandbox = Sandbox::new();
        sandbox.write(path, r#"{"env": {"BASH_MAX_OUTPUT_LENGTH": "150000"}}"#);
        let before = everything(&sandbox);
        sandbox.cctx(&["install", "--target", "claude"]).exits(0).hides("BASH_MAX");
        sandbox.cctx(&["doctor"]).exits(0).hides("out of date");
        sandbox.cctx(&["uninstall"]).exits(0);
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn settings_that_turn_cctx_off_are_named() {
    let cases = [
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        ("gemini", "../home/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "~/.gemini"),
        ("gemini", ".gemini/settings.json", r#"{"mcp": {"allowed": ["other"]}}"#, "add code-context"),
        ("claude", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("codex", "../home/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
    ];
    for (client, path, content, named) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(path, content);
        sandbox.cctx(&["install", "--target", client]).exits(0).shows(named);
        sandbox.cctx(&["doctor"]).exits(1).shows(named);
    }
}

#[test]
fn doctor_says_where_the_code_tools_may_be_hidden() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["install", "--target", "all"]).exits(0);
    sandbox.cctx(&["doctor"]).exits(0).shows("a headless run offers").shows("only behind a search");
}

#[test]
fn the_drafts_of_a_killed_run_are_cleared() {
    let sandbox = Sandbox::new();
    let drafts = [".cctx-a1B2c3", ".claude/.cctx-ZZxx09"].map(|name| sandbox.write(name, "half"));
    let own = sandbox.write(".cctx-config", "mine");
    sandbox.cctx(&["install", "--target", "claude"]).exits(0);
    assert!(own.exists() && !drafts.iter().any(|draft| draft.exists()));
    // A killed `uninstall` leaves one beside a file that the next `install` has no need to write.
    let draft = sandbox.write(".claude/.cctx-ZZxx09.tmp", "half");
    sandbox.cctx(&["install", "--target", "claude"]).exits(0);
    assert!(!draft.exists());
}
