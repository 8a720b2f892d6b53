//! One row per client. The first five were observed by running them; the others follow their documentation.

use super::Place::{Home, Own, OwnIfMoved, Project};
use super::{
    Client, ContextForm, Folder, HookForm, McpForm, Profile, ReplaceForm, Restore, Trust, TrustRecord,
};

pub fn profile(client: Client) -> &'static Profile {
    match client {
        Client::Claude => &CLAUDE,
        Client::Codex => &CODEX,
        Client::Gemini => &GEMINI,
        Client::OpenCode => &OPENCODE,
        Client::Copilot => &COPILOT,
        Client::Cursor => &CURSOR,
        Client::VsCode => &VSCODE,
        Client::Windsurf => &WINDSURF,
        Client::Grok => &GROK,
    }
}

const fn in_projects(record: TrustRecord, step: &'static str) -> Trust {
    Trust { record, project_only: true, step }
}

const fn everywhere(record: TrustRecord, step: &'static str) -> Trust {
    Trust { record, project_only: false, step }
}

static CLAUDE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    programs: &["claude"],
    folder: Folder::Variable("CLAUDE_CONFIG_DIR", ".claude"),
    reads_jsonc: false,
    hook_files: &[Project(".claude/settings.json"), Own("settings.json")],
    hook_form: HookForm::Grouped { units_per_second: 1 },
    // Edits and plans come from the transcript, so only the shell pays for a hook on each call.
    events: &[
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PostToolUse", "Bash"),
        ("PostToolUseFailure", "Bash"),
        ("PreCompact", ""),
        ("Stop", ""),
    ],
    context: ContextForm::Nested,
    restore: Restore::OnStart,
    replace: Some(ReplaceForm::UpdatedToolOutput),
    mcp_files: &[Project(".mcp.json"), OwnIfMoved(".claude.json")],
    mcp_form: McpForm::McpServers,
    instruction_files: &[
        Project("CLAUDE.md"),
        Project(".claude/CLAUDE.md"),
        Project("AGENTS.md"),
        Own("CLAUDE.md"),
    ],
    agent_files: &[Project(".claude/agents/cctx-explorer.md"), Own("agents/cctx-explorer.md")],
    trust: &[in_projects(
        TrustRecord::ClaudeProjects,
        "start `claude` here, trust the folder and approve the code-context server",
    )],
};

static CODEX: Profile = Profile {
    name: "codex",
    title: "Codex",
    programs: &["codex"],
    folder: Folder::Variable("CODEX_HOME", ".codex"),
    reads_jsonc: false,
    hook_files: &[Project(".codex/hooks.json"), Own("hooks.json")],
    hook_form: HookForm::Grouped { units_per_second: 1 },
    // Its tool hook is not told the exit code. The transcript is.
    events: &[("SessionStart", ""), ("UserPromptSubmit", ""), ("PreCompact", ""), ("Stop", "")],
    context: ContextForm::Nested,
    restore: Restore::OnStart,
    replace: None,
    mcp_files: &[Project(".codex/config.toml"), Own("config.toml")],
    mcp_form: McpForm::Toml { forwards_variables: true },
    instruction_files: &[Project("AGENTS.md"), Own("AGENTS.md")],
    agent_files: &[Project(".agents/skills/cctx/SKILL.md"), Home(".agents/skills/cctx/SKILL.md")],
    trust: &[
        in_projects(TrustRecord::CodexProjects, "start `codex` here and trust the folder"),
        everywhere(TrustRecord::CodexHooks, "run /hooks in `codex` and trust each cctx hook"),
    ],
};

static GEMINI: Profile = Profile {
    name: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    folder: Folder::Within { variable: "GEMINI_CLI_HOME", default: "", name: ".gemini" },
    reads_jsonc: true,
    hook_files: &[Project(".gemini/settings.json"), Own("settings.json")],
    hook_form: HookForm::Grouped { units_per_second: 1000 },
    // PreCompress fires before every request, so only the transcript tells of a real compaction.
    events: &[("SessionStart", ""), ("BeforeAgent", ""), ("AfterTool", ""), ("AfterAgent", "")],
    context: ContextForm::Nested,
    restore: Restore::OnNextHook,
    replace: None,
    mcp_files: &[Project(".gemini/settings.json"), Own("settings.json")],
    mcp_form: McpForm::McpServers,
    instruction_files: &[Project("GEMINI.md"), Own("GEMINI.md")],
    agent_files: &[Project(".gemini/agents/cctx-explorer.md"), Own("agents/cctx-explorer.md")],
    trust: &[everywhere(TrustRecord::GeminiFolders, "start `gemini` in the project and trust the folder")],
};

static OPENCODE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    programs: &["opencode"],
    folder: Folder::Within { variable: "XDG_CONFIG_HOME", default: ".config", name: "opencode" },
    reads_jsonc: true,
    hook_files: &[Project(".opencode/plugins/cctx.js"), Own("plugins/cctx.js")],
    hook_form: HookForm::Plugin,
    events: &[
        ("chat.message", ""),
        ("tool.execute.after", ""),
        ("experimental.session.compacting", ""),
        ("experimental.chat.system.transform", ""),
    ],
    context: ContextForm::Flat("context"),
    restore: Restore::InSystemPrompt,
    replace: Some(ReplaceForm::Output),
    mcp_files: &[
        Project("opencode.json"),
        Project("opencode.jsonc"),
        Own("opencode.json"),
        Own("opencode.jsonc"),
    ],
    mcp_form: McpForm::OpenCode,
    instruction_files: &[
        Project("AGENTS.md"),
        Project("CLAUDE.md"),
        Own("AGENTS.md"),
        Home(".claude/CLAUDE.md"),
    ],
    agent_files: &[Project(".agents/skills/cctx/SKILL.md"), Home(".agents/skills/cctx/SKILL.md")],
    trust: &[],
};

static COPILOT: Profile = Profile {
    name: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    folder: Folder::Variable("COPILOT_HOME", ".copilot"),
    reads_jsonc: false,
    hook_files: &[Project(".github/hooks/cctx.json"), Own("hooks/cctx.json")],
    hook_form: HookForm::Copilot,
    events: &[
        ("sessionStart", ""),
        ("userPromptSubmitted", ""),
        ("postToolUse", ""),
        ("preCompact", ""),
        ("agentStop", ""),
    ],
    context: ContextForm::Flat("additionalContext"),
    restore: Restore::OnNextHook,
    replace: Some(ReplaceForm::ModifiedResult),
    mcp_files: &[Project(".mcp.json"), Own("mcp-config.json")],
    mcp_form: McpForm::McpServers,
    instruction_files: &[Project("AGENTS.md"), Project("CLAUDE.md"), Own("copilot-instructions.md")],
    agent_files: &[Project(".github/agents/cctx-explorer.agent.md"), Own("agents/cctx-explorer.agent.md")],
    trust: &[in_projects(TrustRecord::CopilotFolders, "start `copilot` here and trust the folder for good")],
};

static CURSOR: Profile = Profile {
    name: "cursor",
    title: "Cursor",
    programs: &["cursor", "cursor-agent"],
    folder: Folder::Home(".cursor"),
    reads_jsonc: true,
    hook_files: &[Project(".cursor/hooks.json"), Own("hooks.json")],
    hook_form: HookForm::Cursor,
    events: &[
        ("sessionStart", ""),
        ("beforeSubmitPrompt", ""),
        ("postToolUse", ""),
        ("postToolUseFailure", "Shell"),
        ("afterFileEdit", ""),
        ("preCompact", ""),
    ],
    context: ContextForm::Flat("additional_context"),
    restore: Restore::OnNextTool,
    replace: None,
    mcp_files: &[Project(".cursor/mcp.json"), Own("mcp.json")],
    mcp_form: McpForm::McpServers,
    instruction_files: &[Project("AGENTS.md")],
    agent_files: &[],
    trust: &[in_projects(TrustRecord::Unknown, "trust the workspace and enable the code-context server")],
};

static VSCODE: Profile = Profile {
    name: "vscode",
    title: "VS Code Copilot",
    programs: &["code"],
    folder: Folder::Application("Code/User"),
    reads_jsonc: true,
    hook_files: &[Project(".github/hooks/cctx-vscode.json"), Home(".copilot/hooks/cctx-vscode.json")],
    hook_form: HookForm::VsCode,
    events: &[("SessionStart", ""), ("UserPromptSubmit", ""), ("PostToolUse", ""), ("PreCompact", "")],
    context: ContextForm::Nested,
    restore: Restore::OnNextTool,
    replace: None,
    mcp_files: &[Project(".vscode/mcp.json"), Own("mcp.json")],
    mcp_form: McpForm::VsCode,
    instruction_files: &[Project("AGENTS.md")],
    agent_files: &[Project(".github/agents/cctx-explorer.agent.md")],
    trust: &[everywhere(TrustRecord::Unknown, "trust the code-context server when VS Code asks")],
};

static WINDSURF: Profile = Profile {
    name: "windsurf",
    title: "Windsurf",
    programs: &["windsurf"],
    folder: Folder::Home(".codeium/windsurf"),
    reads_jsonc: false,
    hook_files: &[Project(".windsurf/hooks.json"), Own("hooks.json")],
    hook_form: HookForm::Windsurf,
    events: &[("pre_user_prompt", ""), ("post_write_code", ""), ("post_run_command", "")],
    context: ContextForm::None,
    restore: Restore::ByCommand,
    replace: None,
    mcp_files: &[Own("mcp_config.json")],
    mcp_form: McpForm::McpServers,
    instruction_files: &[Project("AGENTS.md"), Own("memories/global_rules.md")],
    agent_files: &[],
    trust: &[],
};

static GROK: Profile = Profile {
    name: "grok",
    title: "Grok Build",
    programs: &["grok"],
    folder: Folder::Home(".grok"),
    reads_jsonc: false,
    hook_files: &[Project(".grok/hooks/cctx.json"), Own("hooks/cctx.json")],
    hook_form: HookForm::Grouped { units_per_second: 1 },
    events: &[("UserPromptSubmit", ""), ("PostToolUse", ""), ("PostToolUseFailure", "")],
    context: ContextForm::None,
    restore: Restore::ByCommand,
    replace: None,
    mcp_files: &[Project(".grok/config.toml"), Own("config.toml")],
    mcp_form: McpForm::Toml { forwards_variables: false },
    instruction_files: &[Project("AGENTS.md"), Own("AGENTS.md")],
    agent_files: &[],
    trust: &[in_projects(TrustRecord::Unknown, "run /hooks-trust in `grok`")],
};
