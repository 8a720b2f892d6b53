// OpenCode has no command hooks, so this plugin hands its events to `cctx hook opencode`.
// Whatever goes wrong, cctx missing included, OpenCode carries on as it would without it.
import { execFile } from "node:child_process";

const PROGRAM = "cctx";
const TIMEOUT_MS = 15000;
const RECORDED_TOOLS = new Set(["bash", "edit", "multiedit", "write", "apply_patch", "todowrite"]);

function hook(event, cwd, input, output) {
  return new Promise((resolve, reject) => {
    const options = { cwd, timeout: TIMEOUT_MS };
    const child = execFile(PROGRAM, ["hook", "opencode", event], options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin.on("error", reject);
    child.stdin.end(JSON.stringify({ cwd, input, output }));
  })
    .then((stdout) => JSON.parse(stdout || "{}"))
    .catch(() => ({}));
}

export const Cctx = async ({ directory }) => {
  // A session's block changes only at a compaction, which keeps the provider's prompt cache valid.
  const blocks = new Map();
  return {
    "chat.message": async (input, output) => {
      await hook("chat.message", directory, input, output);
    },
    "tool.execute.after": async (input, output) => {
      if (!RECORDED_TOOLS.has(input.tool)) return;
      const reply = await hook("tool.execute.after", directory, input, output);
      if (reply.output) output.output = reply.output;
    },
    "experimental.session.compacting": async (input) => {
      await hook("experimental.session.compacting", directory, input);
      blocks.delete(input.sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return;
      if (!blocks.has(sessionID)) {
        blocks.set(sessionID, hook("experimental.chat.system.transform", directory, { sessionID }));
      }
      const { context } = await blocks.get(sessionID);
      if (context) output.system.push(context);
    },
  };
};
