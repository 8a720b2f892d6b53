"""How to set up, trust, prompt and compact each real client. Trust is given here as a user would give it."""

import hashlib
import json
import subprocess
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from model import Json, Model, Step

DUMMY_KEY = "dummy"
FULL_CONTEXT = 990_000
TIMEOUT_SECONDS = 240


@dataclass
class Machine:
    """A throw-away home and project, and the only environment that anything gets."""

    home: Path
    project: Path
    env: dict[str, str]
    model: Model

    def run(self, *command: str | Path, check: bool = True) -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        if check and done.returncode != 0:
            raise AssertionError(
                f"{command[0]} exited {done.returncode}:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
            )
        return done.stdout

    def write(self, path: str, content: str | Json) -> None:
        """Writes a file under the home folder."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))


class Driver(ABC):
    package: str
    # Under node_modules; the platform is filled in.
    program: str
    replaces_output = False
    has_block_in_system = False
    # With no hook after a compaction, the block rides on the next tool call.
    requests_until_block = 1

    def __init__(self, machine: Machine, program: Path) -> None:
        self.machine, self.path = machine, program
        self.session = str(uuid.uuid4())

    @abstractmethod
    def configure(self) -> None:
        """Points the client at the scripted model."""

    @abstractmethod
    def trust(self) -> None:
        """Takes the steps that `cctx install` leaves to the user."""

    @abstractmethod
    def shell(self, command: str) -> Step: ...

    @abstractmethod
    def code_context(self, arguments: Json) -> Step: ...

    @abstractmethod
    def prompt(self, text: str, is_first: bool) -> None: ...

    def install_plugin(self, marketplace: Path) -> None:
        self.machine.run(self.path, "plugin", "marketplace", "add", marketplace)
        self.machine.run(self.path, "plugin", "install", "cctx@cctx")

    def delegate(self, prompt: str) -> list[Step]:
        """Has one of the client's own subagents run. Nothing, where no hook can brief it."""
        return []

    def subagent(self, name: str, prompt: str) -> Step | None:
        """Nothing, for a client that gets a skill in place of the explorer."""
        return None

    def say(self, text: str, *steps: Step, is_first: bool = False) -> None:
        self.machine.model.script.extend(steps)
        self.prompt(text, is_first)

    def compact(self) -> None:
        """Has the context compacted, and at least one more step taken."""
        full = self.shell("echo one")
        full.prompt_tokens = FULL_CONTEXT
        self.say("Carry on with the next part.", full, self.shell("echo two"))


class Claude(Driver):
    package = "@anthropic-ai/claude-code@2.1.358"
    program = "@anthropic-ai/claude-code-{platform}/claude"
    replaces_output = True
    server = "mcp__code-context"

    def install_plugin(self, marketplace: Path) -> None:
        super().install_plugin(marketplace)
        self.server = "mcp__plugin_cctx_code-context"

    def configure(self) -> None:
        quiet = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
        ]
        self.machine.env |= {"ANTHROPIC_BASE_URL": self.machine.model.url, "ANTHROPIC_API_KEY": DUMMY_KEY}
        self.machine.env |= dict.fromkeys(quiet, "1")

    def trust(self) -> None:
        file = self.machine.home / ".claude.json"
        trusted = {"projects": {str(self.machine.project): {"hasTrustDialogAccepted": True}}}
        self.machine.write(file.name, (json.loads(file.read_text()) if file.exists() else {}) | trusted)

    def shell(self, command: str) -> Step:
        return Step("Bash", {"command": command})

    def code_context(self, arguments: Json) -> Step:
        return Step(f"{self.server}__code_context", arguments)

    def delegate(self, prompt: str) -> list[Step]:
        return [self.subagent("Explore", prompt)]

    def subagent(self, name: str, prompt: str) -> Step:
        return Step("Agent", {"subagent_type": name, "description": "A step", "prompt": prompt})

    def prompt(self, text: str, is_first: bool) -> None:
        allowed = ["--allowedTools", f"Bash,Edit,Write,{self.server}", "--permission-mode", "default"]
        self.machine.run(self.path, *allowed, "--session-id" if is_first else "--resume", self.session, "-p", text)


class Codex(Driver):
    """Its shell runs in its own sandbox, which cannot write to the home folder."""

    package = "@openai/codex@0.177.3"
    program = ".bin/codex"

    def configure(self) -> None:
        self.machine.env["MOCK_KEY"] = DUMMY_KEY
        settings = [
            'model = "gpt-5.5"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{self.machine.model.url}/v1"',
            'env_key = "MOCK_KEY"',
            'wire_api = "responses"',
        ]
        self.machine.write(".codex/config.toml", "\n".join(settings) + "\n")

    def trust(self) -> None:
        self.append(f'[projects."{self.machine.project}"]', 'trust_level = "trusted"')
        for hook in self.hooks():
            # A plugin's hook has a second hash.
            hashes = zip(["trusted_hash", "trusted_content_hash"], hook["currentHash"].split("/"), strict=False)
            self.append(f'[hooks.state."{hook["key"]}"]', *(f'{key} = "{value}"' for key, value in hashes))

    def append(self, header: str, *lines: str) -> None:
        """Adds a table to the user's settings, unless they have it."""
        file = self.machine.home / ".codex/config.toml"
        if header not in file.read_text():
            file.write_text("\n".join([file.read_text(), header, *lines, ""]))

    def install_plugin(self, marketplace: Path) -> None:
        file = self.machine.home / ".codex/config.toml"
        file.write_text(file.read_text().replace("plugins = false", "plugins = true"))
        self.machine.run(self.path, "plugin", "marketplace", "add", marketplace)
        self.machine.run(self.path, "plugin", "add", "cctx@cctx")

    def hooks(self) -> list[Json]:
        """What `/hooks` would list."""
        calls = [
            ("initialize", {"clientInfo": {"name": "test", "version": "1"}}),
            ("hooks/list", {"cwds": [str(self.machine.project)]}),
        ]
        pipe, machine = subprocess.PIPE, self.machine
        with subprocess.Popen(
            [self.path, "app-server"],
            cwd=machine.project,
            env=machine.env,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            for number, (method, params) in enumerate(calls):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == number)
            server.stdin.close()
        return list(reply["result"]["data"][0]["hooks"])

    def shell(self, command: str) -> Step:
        return Step("exec_command", {"cmd": command})

    def code_context(self, arguments: Json) -> Step:
        return Step("code_context", arguments, namespace="mcp__code_context")

    def delegate(self, prompt: str) -> list[Step]:
        """The subagent runs beside its parent, which has to stay until it has started."""
        return [Step("spawn_agent", {"message": prompt}, namespace="multi_agent_v1"), self.shell("sleep 3")]

    def prompt(self, text: str, is_first: bool) -> None:
        self.machine.run(
            self.path, "exec", "--json", "-s", "workspace-write", *([] if is_first else ["resume", "--last"]), text
        )


class Gemini(Driver):
    package = "@google/gemini-cli@0.72.0"
    program = ".bin/gemini"
    requests_until_block = 2

    def configure(self) -> None:
        self.machine.env |= {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.machine.model.url}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"disableLoopDetection": True},
        }
        self.machine.write(".gemini/settings.json", settings)

    def trust(self) -> None:
        self.machine.write(".gemini/trustedFolders.json", {str(self.machine.project): "TRUST_FOLDER"})

    def install_plugin(self, marketplace: Path) -> None:
        trusted = dict.fromkeys([str(self.machine.project), str(marketplace)], "TRUST_FOLDER")
        self.machine.write(".gemini/trustedFolders.json", trusted)
        self.machine.run(self.path, "extensions", "install", marketplace / "plugin", "--consent")

    def shell(self, command: str) -> Step:
        return Step("run_shell_command", {"command": command})

    def code_context(self, arguments: Json) -> Step:
        return Step("mcp_code-context_code_context", arguments)

    def subagent(self, name: str, prompt: str) -> Step:
        """A project's subagent loads only once the user has enabled it, which Gemini records by the file's hash."""
        project = self.machine.project
        files = project.glob(".gemini/agents/*")
        digests = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        self.machine.write(".gemini/acknowledgments/agents.json", {str(project): digests})
        return Step("invoke_agent", {"agent_name": name, "prompt": prompt})

    def prompt(self, text: str, is_first: bool) -> None:
        resume = [] if is_first else ["--resume", "latest"]
        self.machine.run(self.path, "-m", "gemini-2.5-pro", "--approval-mode", "yolo", *resume, "-p", text)


class OpenCode(Driver):
    package = "opencode-ai@1.19.5"
    program = "opencode-{platform}/bin/opencode"
    has_block_in_system = True
    replaces_output = True

    def configure(self) -> None:
        features = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]
        self.machine.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in features} | {
            "npm_config_offline": "true"
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.machine.model.url}/v1", "apiKey": DUMMY_KEY},
            "models": {"m": {"limit": {"context": 200_000, "output": 8000}}},
        }
        self.machine.write(
            ".config/opencode/opencode.json", {"model": "mock/m", "share": "disabled", "provider": {"mock": provider}}
        )

    def trust(self) -> None:
        """It has no trust step."""

    def shell(self, command: str) -> Step:
        return Step("bash", {"command": command, "description": "A step"})

    def code_context(self, arguments: Json) -> Step:
        return Step("code-context_code_context", arguments)

    def delegate(self, prompt: str) -> list[Step]:
        return [Step("task", {"subagent_type": "general", "description": "A step", "prompt": prompt})]

    def prompt(self, text: str, is_first: bool) -> None:
        self.machine.run(self.path, "run", "--format", "json", *([] if is_first else ["--continue"]), text)


class Copilot(Driver):
    package = "@github/copilot@1.0.102"
    program = "@github/copilot-{platform}/copilot"
    replaces_output = True

    def configure(self) -> None:
        self.machine.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.machine.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "mock",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "128000",
        }

    def trust(self) -> None:
        self.machine.write(".copilot/config.json", {"trustedFolders": [str(self.machine.project)]})

    def shell(self, command: str) -> Step:
        return Step("bash", {"command": command, "description": "A step"})

    def code_context(self, arguments: Json) -> Step:
        return Step("code-context-code_context", arguments)

    def delegate(self, prompt: str) -> list[Step]:
        return [self.subagent("explore", prompt)]

    def subagent(self, name: str, prompt: str) -> Step:
        return Step("task", {"agent_type": name, "name": "step", "description": "A step", "prompt": prompt})

    def prompt(self, text: str, is_first: bool) -> None:
        flags = ["--allow-all-tools", "--no-auto-update", "--disable-client-telemetry", "--disable-builtin-mcps"]
        self.machine.run(self.path, *flags, f"--{'session-id' if is_first else 'resume'}={self.session}", "-p", text)

    def compact(self) -> None:
        self.say("/compact")
        self.say("Carry on with the next part.", self.shell("echo two"))


DRIVERS: dict[str, type[Driver]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "copilot": Copilot,
}
