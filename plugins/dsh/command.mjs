// Runs the `probanda` command, with a deadline.

import { execFile } from "node:child_process";

export const MAX_REPLY_BYTES = 8 * 1024 * 1024;

/**
 * @typedef {object} Settings
 * @property {boolean} enabled
 * @property {string[]} command How to start `probanda`.
 * @property {string} agent PROBANDA_AGENT wins over it.
 * @property {boolean} tools
 * @property {number} timeoutMs For a hook, which has a shorter deadline of its own.
 * @property {number} idlePollMs 0: a notice never starts a turn.
 */

/** @type {Settings} */
export const DEFAULTS = {
  enabled: true,
  command: ["probanda"],
  agent: "dsh",
  tools: true,
  timeoutMs: 7000,
  idlePollMs: 300_000,
};

/** @param {Settings} settings */
export function agentOf(settings) {
  return process.env.PROBANDA_AGENT?.trim() || settings.agent;
}

/**
 * @param {Settings} settings
 * @param {string[]} words
 * @param {unknown} input Goes to standard input as JSON.
 * @param {{timeout: number, signal?: AbortSignal}} limits
 * @returns {Promise<string>} Its standard output.
 */
export function probanda(settings, words, input, limits) {
  const [program = "probanda", ...first] = settings.command;
  const env = { ...process.env, PROBANDA_AGENT: agentOf(settings) };
  const options = { ...limits, env, maxBuffer: MAX_REPLY_BYTES, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(program, [...first, ...words], { ...options, killSignal: "SIGKILL" }, (error, out, err) => {
      if (!error) return resolve(out);
      reject(failure(err || (error.killed ? "Probanda did not answer in time" : error.message)));
    });
    child.stdin?.on("error", () => {}); // It may end without reading, which its exit reports.
    child.stdin?.end(JSON.stringify(input));
  });
}

/** @param {string} stderr */
export function failure(stderr) {
  return new Error(stderr.trim().replace(/^error: /, "").slice(-2000) || "Probanda failed with no message");
}

/**
 * @param {string} text
 * @returns {Record<string, any> | undefined} Nothing for anything but a JSON object.
 */
export function objectIn(text) {
  try {
    const value = JSON.parse(text);
    return value && typeof value === "object" && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
