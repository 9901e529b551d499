// Registers the tools that `probanda mcp` offers, and passes each call on to it.

import { agentOf, failure, MAX_REPLY_BYTES, objectIn, probanda } from "./command.mjs";

/** @import { Settings } from "./command.mjs" */
/** @import { Context, Execution, Session } from "./dsh.js" */
/** @import { Watched } from "./session.mjs" */

const CALL_TIMEOUT_MS = 60_000;

/**
 * @param {Context} ctx
 * @param {Settings} settings
 * @param {(session: Session) => Watched} watched
 * @param {(problem: unknown) => void} warn
 */
export async function registerTools(ctx, settings, watched, warn) {
  const listed = await probanda(settings, ["mcp", "--list"], {}, { timeout: 2 * settings.timeoutMs });
  const tools = objectIn(listed)?.tools;
  if (!Array.isArray(tools)) throw new Error("`probanda mcp --list` gave no tools");

  /** @type {(tool: string, args: unknown, execution: Execution) => Promise<string>} */
  async function call(tool, args, execution) {
    const { agent, signal } = execution;
    const session = agent && watched(agent.session);
    const cwd = (agent && (await ctx.get("workingDirectory")?.ensure(agent, signal))) ?? session?.cwd ?? process.cwd();
    const policy = ctx.get("sandboxPolicy")?.resolve(agent ? { session: agent.session } : {});
    const words = ["mcp", "--call", tool, `--agent=${agentOf(settings)}`, `--workspace=${cwd}`];
    if (tool === "autoresearch") {
      const argv = [...settings.command, ...words, "--allow-commands", "--hand-over"];
      const confined = await confine(ctx, argv, policy, signal);
      const { events, ...reply } = replyIn(await inHarness(ctx, confined, args, cwd, signal));
      // The sandbox keeps the step from the store, so its events go through the hook.
      for (const event of Array.isArray(events) ? events : []) {
        if (event?.type === "experiment") session?.add({ ...event, depth: 0 });
      }
      return JSON.stringify(reply);
    }
    // A rule goes into the folder that the sandbox lets the agent write, or into none.
    const readOnly = policy?.mode === "read-only" ? ["--read-only"] : [];
    const root = policy?.mode === "workspace-write" ? [`--workspace=${policy.workspaceRoot}`] : [];
    const limits = { timeout: CALL_TIMEOUT_MS, signal };
    return JSON.stringify(replyIn(await probanda(settings, [...words, ...root, ...readOnly], args, limits)));
  }

  for (const { name, description, inputSchema } of tools) {
    try {
      if (typeof name !== "string" || typeof description !== "string" || inputSchema?.type !== "object") {
        throw new Error("`probanda mcp --list` gave a malformed tool");
      }
      ctx.tools.register({
        name,
        description,
        parameters: inputSchema,
        output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
        execute: (args, execution) => call(name, args, execution),
      });
    } catch (problem) {
      warn(problem); // Another plugin may have the name.
    }
  }
}

/** @param {string} text */
function replyIn(text) {
  const reply = objectIn(text);
  if (!reply) throw new Error("Probanda's answer could not be read");
  return reply;
}

/**
 * `ctx.subprocess` confines nothing by itself. A whole step goes into the sandbox, because git runs
 * commands from the repository's settings too.
 * @param {Context} ctx
 * @param {string[]} argv
 * @param {import("./dsh.js").Policy | undefined} policy
 * @param {AbortSignal} signal
 */
async function confine(ctx, argv, policy, signal) {
  const sandbox = ctx.get("sandbox");
  if (policy ? policy.mode === "danger-full-access" : !sandbox) return argv;
  if (!policy || !sandbox) throw new Error("this profile's sandbox cannot be applied, so nothing was run");
  return (await sandbox.confine(argv, policy, signal)).argv;
}

/**
 * @param {Context} ctx
 * @param {string[]} argv
 * @param {unknown} input
 * @param {string} cwd
 * @param {AbortSignal} signal
 */
async function inHarness(ctx, argv, input, cwd, signal) {
  const subprocess = ctx.get("subprocess");
  if (!subprocess) throw new Error("this profile runs no commands");
  const collect = { maxBytes: MAX_REPLY_BYTES };
  const stdio = { stdin: { data: JSON.stringify(input) }, stdout: collect, stderr: collect };
  const running = subprocess.spawn({ argv, cwd, stdio, graceMs: 3000, signal });
  const { exitCode } = await running.done;
  if (exitCode !== 0) throw failure(running.collected.stderr.readFrom(0).text);
  return running.collected.stdout.readFrom(0).text;
}
