// Probanda inside DeepSeek Harness. It passes on what happens and what Probanda answers, and judges nothing.

import { randomUUID } from "node:crypto";

import { DEFAULTS } from "./command.mjs";
import { Watched } from "./session.mjs";
import { registerTools } from "./tools.mjs";

/** @import { Settings } from "./command.mjs" */
/** @import { Agent, Context, Message, Session } from "./dsh.js" */

export const name = "probanda";
export const inject = ["tools"];

/**
 * Its own kind of source keeps it from counting as the user's talk.
 * @param {string} text
 * @returns {Message}
 */
function messageOf(text) {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: name } };
}

/**
 * @param {Context} ctx
 * @param {Partial<Settings> | undefined} config
 */
export async function apply(ctx, config) {
  const settings = { ...DEFAULTS, ...config };
  if (!settings.enabled) return;
  /** @type {Map<Session, Watched>} */
  const sessions = new Map();
  /** @type {Agent | undefined} The main agent that took the latest step. */
  let main;

  /** @param {unknown} problem */
  const warn = (problem) => ctx.logger.warn(`probanda: ${problem instanceof Error ? problem.message : problem}`);

  /** @param {Session} session */
  function watched(session) {
    const known = sessions.get(session) ?? new Watched(session, settings, warn);
    sessions.set(session, known);
    return known;
  }

  /** @param {Session} session */
  async function end(session) {
    const known = sessions.get(session);
    if (main?.session === session) main = undefined;
    known?.end();
    await known?.flush();
    sessions.delete(session);
  }

  /** A reflection is due at a time of day, when the agent may have no step to take. */
  async function wakeForNotices() {
    const agent = main;
    if (agent?.status !== "idle") return;
    const text = await watched(agent.session).listen({ idle: true });
    if (text) agent.followup(messageOf(text));
  }

  // DSH contains an error in an observer, so these two cannot stop the agent.
  ctx.on("session/event", (session, event) => watched(session).onLogged(event));
  ctx.on("tools/result", (execution, result) => {
    if (execution.agent) watched(execution.agent.session).onResult(execution, result);
  });
  ctx.on("agent/pre-step", async ({ agent, step, signal }, next) => {
    const decision = await next();
    if (decision.kind !== "enter" || (step === 1 && !decision.messages.length)) return decision;
    try {
      const session = watched(agent.session);
      if (!session.depth) main = agent;
      const text = await session.listen();
      if (signal.aborted) session.putBack(text);
      else if (text) return { ...decision, messages: [...decision.messages, messageOf(text)] };
    } catch (problem) {
      warn(problem);
    }
    return decision;
  });
  ctx.on("agent/turn-stopping", async ({ agent }) => sessions.get(agent.session)?.flush());
  ctx.on("session/disposed", (session) => void end(session));
  ctx.effect(() => {
    const poll = () => void wakeForNotices().catch(warn);
    const timer = settings.idlePollMs > 0 ? setInterval(poll, settings.idlePollMs).unref() : undefined;
    return async () => {
      clearInterval(timer);
      await Promise.all([...sessions.keys()].map(end));
    };
  });
  if (settings.tools) await registerTools(ctx, settings, watched, warn).catch(warn);
}
