use crate::sandbox::{CCTX, Run, Sandbox};

const GUIDE: &str = "\
# Guide

## Set-up & use

Never commit `.env` files.

The service began as a prototype for one warehouse and grew with every customer that joined, which is
why its modules are named after places and its oldest tables still hold columns for pallets.

## 배포

금요일에는 배포하지 않는다.

```yaml
stages: [build, canary, everyone]
canary: { share: 5, minutes: 30, metrics: [errors, latency, saturation] }
```
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("docs/the guide.md", GUIDE);
    sandbox
}

fn compile(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.cctx(&[&["prompt", "--compile", "docs/the guide.md"], flags].concat())
}

#[test]
fn the_formula_stays_within_its_tokens() {
    let answer = Sandbox::new().cctx(&["prompt", "--target", "claude-md", "--json"]).exits(0).json();
    assert_eq!(answer["tokenizer"], "o200k_base");
    assert!(answer["tokens_after"].as_u64().unwrap() <= 350);
}

#[test]
fn compress_reads_standard_input_and_keeps_counts_off_standard_output() {
    let sandbox = Sandbox::new();
    let run = Run::with_input(
        sandbox.command(CCTX).args(["prompt", "--compress", "-"]),
        "\u{feff}Please fix the bug.\n",
    );
    assert_eq!(run.stdout, "Fix bug.\n");
    assert!(run.stderr.contains("5 -> 3 tokens"), "{run:?}");
}

#[test]
fn every_pointer_of_a_compiled_file_can_be_read() {
    let sandbox = project();
    let compiled =
        compile(&sandbox, &[]).exits(0).shows("Never commit `.env` files.").hides("pallets").stdout;
    let pointers = compiled.split('`').filter_map(|code| code.strip_prefix("cctx read "));
    let read = |pointer| sandbox.local_line(&format!("read {pointer}")).exits(0).stdout;
    let sections: Vec<String> = pointers.map(read).collect();
    assert!(sections[0].contains("pallets") && sections[1].contains("canary"), "{sections:?}");
}

#[test]
fn check_follows_the_source_and_ignores_the_installed_block() {
    let sandbox = project();
    let check = || compile(&sandbox, &["--out", "AGENTS.md", "--check"]);
    check().exits(1);
    compile(&sandbox, &["--out", "AGENTS.md"]).exits(0).shows("on demand: 7-9, 14-17");
    sandbox.cctx(&["install", "--target", "codex"]).exits(0);
    check().exits(0);
    sandbox.write("docs/the guide.md", format!("{GUIDE}\nAlways squash.\n"));
    check().exits(1).shows("out of date");
    compile(&sandbox, &["--out", "AGENTS.md"]).exits(0);
    let written = std::fs::read_to_string(sandbox.project.join("AGENTS.md")).unwrap();
    assert!(written.contains("Always squash") && written.contains("pctx batch"), "{written}");
}

#[test]
fn neither_the_source_nor_a_written_file_is_overwritten() {
    let sandbox = project();
    compile(&sandbox, &["--out", "./docs/../docs/the guide.md", "--force"]).fails_with("never overwritten");
    sandbox.write("CLAUDE.md", "Mine.\n");
    compile(&sandbox, &["--out", "CLAUDE.md"]).fails_with("--force");
    compile(&sandbox, &["--out", "CLAUDE.md", "--force", "--max-tokens", "5"])
        .fails_with("the rules alone need");
    assert_eq!(std::fs::read_to_string(sandbox.project.join("CLAUDE.md")).unwrap(), "Mine.\n");
}

#[test]
fn imports_and_links_lead_to_the_same_files_from_every_output() {
    let sandbox = Sandbox::new();
    let rules = "@more.md\n\nAlways follow [style](style.md).\n";
    let source = sandbox.write("my docs/guide.md", format!("## All\n\n{rules}\n## Python style\n\n{rules}"));
    sandbox.write("my docs/more.md", "Never push to main.\n");
    let compile = |flags: &[&str]| {
        sandbox.cctx(&[&["prompt", "--compile", source.to_str().unwrap()], flags].concat()).exits(0)
    };
    compile(&[]).shows("(my%20docs/style.md)");
    compile(&["--out", "my docs/short.md"]);
    compile(&["--out", ".github/short.md"]);
    compile(&["--out", "CLAUDE.md", "--path-rules", "claude"]);
    compile(&["--out", "CLAUDE.md", "--path-rules", "claude", "--check"]);
    for (output, import, link) in [
        ("my docs/short.md", "@more.md", "(style.md)"),
        (".github/short.md", r"@../my\ docs/more.md", "(../my%20docs/style.md)"),
        ("CLAUDE.md", r"@my\ docs/more.md", "(my%20docs/style.md)"),
        (".claude/rules/cctx-python-style.md", r"@../../my\ docs/more.md", "(../../my%20docs/style.md)"),
    ] {
        let text = std::fs::read_to_string(sandbox.project.join(output)).unwrap();
        assert!(text.contains(import) && text.contains(link), "{output}: {text}");
    }
    let audit = sandbox.cctx(&["prompt", "--audit", "--json"]).exits(0).json();
    assert_eq!(audit["clients"][0]["files"], serde_json::json!(["CLAUDE.md", "my docs/more.md"]));
}

#[test]
fn only_the_marker_at_the_top_makes_a_file_ours() {
    let sandbox = project();
    let marker = "<!-- cctx: compiled from docs/the guide.md -->";
    for mine in [
        format!("Never edit a file that starts with `{marker}`.\n"),
        format!("```\n{marker}\n```\n"),
        format!("# Mine\n\n{marker}\n"),
        format!("{marker} is what a compiled file starts with.\n"),
    ] {
        let files = ["CLAUDE.md", ".claude/rules/cctx-notes.md"].map(|path| sandbox.write(path, &mine));
        compile(&sandbox, &["--out", "CLAUDE.md"]).fails_with("was not written by --compile");
        compile(&sandbox, &["--out", "AGENTS.md"]).exits(0);
        assert_eq!(files.map(|path| std::fs::read_to_string(path).unwrap()), [mine.as_str(); 2]);
    }
    for top in ["", "---\ntitle: Guide\n---\n", "\u{feff}---\r\ntitle: Guide\r\n---\r\n\r\n"] {
        sandbox.write("CLAUDE.md", format!("{top}{marker}\nAn old rule.\n"));
        compile(&sandbox, &["--out", "CLAUDE.md"]).exits(0);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix permissions")]
fn a_new_output_is_readable_and_an_old_one_keeps_its_permissions() {
    let sandbox = project();
    let listing = || {
        compile(&sandbox, &["--out", "new/AGENTS.md"]).exits(0);
        Run::of(sandbox.command("ls").args(["-l", "new/AGENTS.md"]))
    };
    listing().shows("-rw-r--r--");
    Run::of(sandbox.command("chmod").args(["600", "new/AGENTS.md"])).exits(0);
    listing().shows("-rw-------");
}

#[test]
fn the_audit_follows_imports_and_finds_duplicates_and_missing_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("src/inner/real.rs", "");
    sandbox.write(
        "CLAUDE.md",
        "Never push to main.\n\n@docs/more.md\n\nSee `src/gone.rs`, `inner/real.rs` and `origin/main`.\n",
    );
    sandbox.write("docs/more.md", "Back to @../CLAUDE.md\n");
    sandbox.write("AGENTS.md", "- never push to **main**\n");
    sandbox.write(".claude/rules/all.md", "Use tabs.\n");
    sandbox.write(".claude/rules/api.md", "---\npaths:\n  - api/**\n---\nVersion it.\n");
    sandbox.write(".cursor/rules/on.mdc", "---\nalwaysApply: true\n---\nBe brief.\n");
    let audit = sandbox.cctx(&["prompt", "--audit", "--json"]).exits(0).json();
    let client =
        |name: &str| audit["clients"].as_array().unwrap().iter().find(|load| load["client"] == name).unwrap();
    assert_eq!(
        client("claude")["files"],
        serde_json::json!(["CLAUDE.md", ".claude/rules/all.md", "docs/more.md"])
    );
    assert_eq!(client("claude")["conditional"][0], ".claude/rules/api.md");
    assert_eq!(client("cursor")["files"], serde_json::json!(["AGENTS.md", ".cursor/rules/on.mdc"]));
    assert_eq!(audit["duplicates"][0]["places"], serde_json::json!(["CLAUDE.md:1", "AGENTS.md:1"]));
    assert_eq!(
        audit["missing_paths"],
        serde_json::json!([{ "path": "src/gone.rs", "place": "CLAUDE.md:5" }])
    );
}

#[test]
fn the_audit_names_stale_paths_and_no_example_or_run_time_ones() {
    let sandbox = Sandbox::new();
    for file in ["src/a.test.js", ".eslintrc.cjs", ".prettierrc"] {
        sandbox.write(file, "");
    }
    sandbox.write(".gitignore", "/var/\n");
    let lines = [
        "Lint settings are in `.eslintrc.json`, beside `.prettierrc`.",
        "Run `sh scripts/deploy.sh > reports/deploy.txt` to ship.",
        "Give each feature a folder, e.g. `src/billing/`. Routes are in `src/routes.js`.",
        "Name it `src/foo/bar.js`, and tests `.test.js`; call `.unwrap` on nothing in `.env`.",
        "The server writes its state to `data/state.json`.",
        "`docs/api.json` is generated.",
        "Look in `var/app.db`, `dist/main.js` and `~/.config/x/y.toml`.",
    ];
    sandbox.write("AGENTS.md", lines.join("\n\n"));
    let audit = sandbox.cctx(&["prompt", "--audit", "--json"]).exits(0).json();
    let missing: Vec<_> = audit["missing_paths"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
    assert_eq!(missing, [".eslintrc.json", "scripts/deploy.sh", "src/routes.js"]);
}

#[test]
fn the_audit_goes_by_the_clients_settings_and_by_what_loads_together() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.override.md", "Never push to main.\n");
    sandbox.write("TEAM.md", "Never push to main.\n\nAlways squash your commits.\n");
    sandbox.write("GEMINI.md", "Always squash your commits.\n");
    sandbox.write(".gemini/settings.json", r#"{"context": {"fileName": ["TEAM.md"]}}"#);
    let audit = sandbox.cctx(&["prompt", "--audit", "--json"]).exits(0).json();
    assert_eq!(audit["clients"][2]["files"], serde_json::json!(["GEMINI.md", "TEAM.md"]));
    let [duplicate] = &audit["duplicates"].as_array().unwrap()[..] else { panic!("{audit}") };
    assert_eq!(duplicate["text"], "Always squash your commits.");
    assert_eq!(duplicate["clients"], serde_json::json!(["gemini"]));
}

#[test]
fn sections_about_one_folder_or_file_type_move_to_path_rules_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("web/app.ts", "");
    let (web, python) =
        ("## Frontend (`web/`)\n\nNever fetch in a view.\n\n", "## Python style\n\nAlways annotate.\n\n");
    let marked = "## Migrations\n\n<!-- cctx:paths db/** -->\n\nNever edit an applied one.\n";
    sandbox
        .write("docs/the guide.md", format!("# Guide\n\n## Git\n\nAlways squash.\n\n{web}{python}{marked}"));
    let read = |path: &str| std::fs::read_to_string(sandbox.project.join(path)).unwrap();
    compile(&sandbox, &["--out", "AGENTS.md"]).exits(0).hides("path rules");
    compile(&sandbox, &["--out", "AGENTS.md", "--path-rules", "codex"]).fails_with("claude, copilot");
    let moving = ["--out", "AGENTS.md", "--path-rules", "claude,copilot,cursor"];
    compile(&sandbox, &moving).exits(0).shows("wrote .cursor/rules/cctx-python-style.mdc for **/*.py");
    let standing = read("AGENTS.md");
    assert!(standing.contains("Always squash") && !standing.contains("Never"), "{standing}");
    assert!(standing.contains("(for web/**, follow .claude/rules/cctx-frontend-web.md)"), "{standing}");
    let rule = read(".claude/rules/cctx-frontend-web.md");
    assert!(rule.starts_with("---\npaths: [\"web/**\"]\n---\n") && rule.contains("Never fetch"), "{rule}");
    assert!(read(".github/instructions/cctx-migrations.instructions.md").contains("applyTo: \"db/**\""));
    let audit = sandbox.cctx(&["prompt", "--audit", "--json"]).json();
    assert_eq!(audit["clients"][0]["conditional"].as_array().unwrap().len(), 3);
    let check = [&moving[..], &["--check"]].concat();
    compile(&sandbox, &check).exits(0);
    compile(&sandbox, &moving).exits(0);
    sandbox.write(".claude/rules/cctx-python-style.md", "Mine now.\n");
    compile(&sandbox, &check).exits(1);
    compile(&sandbox, &moving).fails_with("--force");
    compile(&sandbox, &["--out", "AGENTS.md"]).exits(0);
    let left = sandbox.files_in(&sandbox.project.join(".claude")).into_values().collect::<Vec<_>>();
    assert!(left == [b"Mine now.\n"] && read("AGENTS.md").contains("Never fetch"));
}
