// Spells a DSH call as a Probanda event, with the id and the fields that the reader of DSH's logs gives it.
// The hook masks it, and judges its exit code and its output.

import { createHash } from "node:crypto";
import { resolve } from "node:path";

/** @import { Block, Execution, Result } from "./dsh.js" */
/** @typedef {Record<string, unknown>} Event */

const MAX_ID_CHARS = 256;
const OUTPUT_CHARS = 20_000;
const SHELLS = ["bash", "pwsh", "wsl"];
const EDITOR_COMMANDS = ["view", "create", "str_replace", "insert", "undo_edit"];
/** @type {Record<string, string>} */
const STOPPED = { ABORTED: "interrupted", ABORTED_BEFORE_DISPATCH: "cancelled" };
// DSH has no code for a refusal.
const REFUSED = /^the user (?:rejected|declined|dismissed|chose to keep planning)/i;
const UNAPPROVED = /^(?:approval for .{0,200} was cancelled|.{0,200}\brequires approval)/i;

/**
 * @param {unknown} value
 * @returns {string} JSON with sorted keys.
 */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value ?? null);
  const members = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`).join(",")}}`;
}

/** @param {unknown} value */
function digest(value) {
  return createHash("sha256").update(canonical(value)).digest("hex").slice(0, 32);
}

/** @param {(string | number)[]} parts */
export function derivedId(...parts) {
  const joined = parts.join(":");
  return [...joined].length <= MAX_ID_CHARS ? joined : digest(joined);
}

/** @param {Block[] | undefined} content */
export function textsIn(content) {
  return (content ?? []).flatMap((block) => (block.type === "text" ? [block.text ?? ""] : []));
}

/**
 * @param {string} session
 * @param {string | undefined} cwd
 * @param {Execution} execution
 * @param {Result} result
 * @returns {Event}
 */
export function callEvent(session, cwd, execution, result) {
  /** @type {Record<string, any>} */
  const given = Object(execution.arguments);
  const { name: tool } = execution;
  return {
    type: "tool_call",
    id: derivedId(session, execution.callId),
    tool,
    args: { ...argsOf(tool, given), ...(typeof given.file_path === "string" ? linesRead(result) : {}) },
    cwd: typeof given.workdir === "string" && cwd ? resolve(cwd, given.workdir) : cwd,
    fingerprint: digest(execution.arguments),
    ...outcomeOf(tool, result),
  };
}

/**
 * File contents and prompts stay here.
 * @param {string} tool
 * @param {Record<string, any>} given
 */
function argsOf(tool, given) {
  const { file_path, path, offset, limit, command, text, view_range: range } = given;
  const [first, last] = Array.isArray(range) ? range : [];
  return {
    file_path,
    path,
    ...(file_path === undefined ? {} : { offset, limit }),
    ...(SHELLS.includes(tool) || EDITOR_COMMANDS.includes(command) ? { command } : {}),
    ...(tool === "terminal_send" ? { command: text } : {}),
    ...(first && last ? { offset: first, limit: last >= first ? last - first + 1 : undefined } : {}),
  };
}

/**
 * A read may return less than it asked for.
 * @param {Result} result
 */
function linesRead({ meta }) {
  const [offset, count] = [meta?.offset, meta?.lines?.length];
  if (offset === undefined || !count) return {};
  const toTheEnd = offset + count > (meta?.totalLines ?? Infinity);
  return { offset: offset > 1 || !toTheEnd ? offset : undefined, limit: toTheEnd ? undefined : count };
}

/**
 * @param {string} tool
 * @param {Result} result
 * @returns {Event}
 */
function outcomeOf(tool, { isError, content, error, value }) {
  const text = textsIn(content).join("\n");
  if (isError) {
    const said = text.replace(/^Error: /, "").slice(0, OUTPUT_CHARS);
    const why = REFUSED.test(said) ? "refused" : UNAPPROVED.test(said) ? "needs approval" : undefined;
    const stopped = STOPPED[error?.info?.code ?? ""] ?? why;
    return stopped ? { ok: null, error: stopped } : { ok: false, error: said };
  }
  if (!SHELLS.includes(tool)) return { ok: true, background: tool === "terminal_send" };
  if (value?.stopped) return { ok: null, error: "interrupted" };
  if (value?.timedOut || value?.signal) {
    return { ok: false, error: value.timedOut ? "timed out" : `killed by signal: ${value.signal}` };
  }
  // A persistent shell gives only text.
  const marker = /\[(?:exit code:|shell exited: code) (-?\d{1,10})\]\s*$/.exec(text.slice(-600));
  const code = value?.exitCode ?? (marker ? Number(marker[1]) : undefined);
  const body = text
    .slice(0, text.length - (marker?.[0].length ?? 0))
    .replaceAll("[stderr]\n", "")
    .replace(/^\(no output\)/, "");
  // An error is told at the start, and a check's verdict at the end.
  const output = body.length > 2 * OUTPUT_CHARS ? `${body.slice(0, OUTPUT_CHARS)}\n${body.slice(-OUTPUT_CHARS)}` : body;
  const background = value?.kind !== undefined && value.kind !== "foreground";
  const silent = code && !body.trim() ? { error: `Exit code ${code}` } : {};
  return { ok: true, exit_code: code, output, background, ...silent };
}
