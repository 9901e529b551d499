// One DSH session: the events that wait for the hook, and the text that waits for the agent.
// Those of a type `dsh/…` hold what DSH gave. The hook judges them, and keeps only metadata.

import { objectIn, probanda } from "./command.mjs";
import { derivedId } from "./ids.mjs";

/** @import { Settings } from "./command.mjs" */
/** @import { Execution, Message, Result, Session, SessionEvent } from "./dsh.js" */
/** @typedef {Record<string, unknown>} Event */

const EVENTS_AT_ONCE = 20;
const MAX_WAITING_EVENTS = 2000;
const MAX_CONTEXT_CHARS = 20_000;
const REST_MS = 30_000;
const NO_INSTRUCTIONS = { id: "none", source: { kind: "agent-instructions", baseline: true } };

export class Watched {
  /** @type {Event[]} */
  #waiting = [];
  /** @type {Map<string, {at: number, batch: string | undefined}>} */
  #begun = new Map();
  /** @type {string[]} */
  #heard = [];
  /** @type {unknown[]} What the user's own hooks said since the last result. */
  #hooks = [];
  /** @type {unknown[]} The messages with instructions, from the last that had them all. */
  #instructions = [];
  #queue = Promise.resolve();
  #started = false;
  #ended = false;
  #restUntil = 0;
  #model = "";
  /** @type {number | undefined} Past 1, the session was resumed. */
  #firstTurn;

  /**
   * @param {Session} session
   * @param {Settings} settings
   * @param {(problem: unknown) => void} warn
   */
  constructor({ header }, settings, warn) {
    this.id = derivedId(header.id);
    this.depth = Math.max(header.delegationDepth ?? 0, header.origin === "subagent" ? 1 : 0);
    this.parent = header.parentSession;
    this.isFork = header.isSeeded === true;
    this.cwd = header.cwd;
    this.settings = settings;
    this.warn = warn;
  }

  /** @param {Event} event */
  add(event) {
    if (this.#waiting.length >= MAX_WAITING_EVENTS) return; // DSH's own log still has it.
    this.#waiting.push({ at: Date.now(), depth: this.depth, ...event });
  }

  /** @param {SessionEvent} logged */
  onLogged({ type, time: at, data }) {
    const message = data.message ?? data;
    const id = derivedId(this.id, "message", message.id ?? data.compactionId ?? at);
    const { turn, step, usage } = data;
    this.#firstTurn ??= turn;
    const batch = turn === undefined || step === undefined ? undefined : derivedId(this.id, turn, step);
    if (type === "tool/call" || type.endsWith("-dispatch-start")) {
      this.#begun.set(data.subCallId ?? data.callId ?? "", { at, batch });
    } else if (type === "user/message" && message.source?.kind === "user" && !this.depth) {
      this.add({ type: "message", role: "user", id, at });
    } else if (type === "user/message" && message.source?.kind === "agent-instructions") {
      this.#onInstructions(message, at);
    } else if (type === "hook/result") {
      this.#hooks.push(data);
    } else if (type === "assistant/message") {
      this.#hooks = [];
      if (turn === 1 && step === 1 && !this.#instructions.length) this.#onInstructions(NO_INSTRUCTIONS, at);
      this.#model = message.source?.model ?? this.#model;
      const text = (message.content ?? []).flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
      if (text.trim()) this.add({ type: "message", role: "assistant", id, at, text });
      if (usage && batch) this.add({ type: "dsh/usage", request: batch, usage, at });
    } else if (type === "compaction/summary") {
      this.add({ type: "compaction", id, at });
    } else if (type === "working-directory/change") {
      this.cwd = data.cwd ?? this.cwd;
    } else if (type === "turn/end") {
      this.#begun.clear();
      void this.flush(); // A turn that was cancelled has had no other.
    }
  }

  /**
   * @param {Partial<Message>} message
   * @param {number} at
   */
  #onInstructions(message, at) {
    const messages = message.source?.baseline ? [message] : [...this.#instructions, message];
    this.#instructions = messages;
    this.add({ type: "dsh/instructions", id: derivedId(this.id, "rules", message.id ?? at), at, messages });
  }

  /**
   * @param {Execution} execution
   * @param {Result} result
   */
  onResult(execution, { isError, content, error, meta }) {
    const begun = this.#begun.get(execution.callId);
    this.#begun.delete(execution.callId);
    const timing = begun && { ...begun, duration_ms: Math.max(0, Date.now() - begun.at) };
    const call = { id: derivedId(this.id, execution.callId), tool: execution.name, arguments: execution.arguments };
    const texts = content.filter((block) => block.type === "text");
    const result = { isError, content: texts, error: { info: error?.info }, meta };
    this.add({ type: "dsh/call", ...call, result, hooks: this.#hooks.splice(0), cwd: this.cwd, ...timing });
  }

  end() {
    if (this.#started && !this.#ended) this.add({ type: "session_end" });
    this.#ended = true;
  }

  /** Hands over what waits, before a step. Returns the text for the agent, which starts a turn if it is `idle`. */
  async listen({ idle = false } = {}) {
    await this.#inTurn(() => (Date.now() < this.#restUntil ? Promise.resolve() : this.#send(true, idle)));
    return this.#heard.splice(0).join("\n\n");
  }

  /** @param {string} text What `listen` gave, and the agent did not get. */
  putBack(text) {
    if (text) this.#heard.unshift(text);
  }

  /** Hands over what waits, and leaves the notices in the inbox, as no step follows. */
  flush() {
    return this.#inTurn(() => (this.#waiting.length ? this.#send(false) : Promise.resolve()));
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#queue = this.#queue.then(work).catch((problem) => {
      this.#restUntil = Date.now() + REST_MS; // A hook that hangs must not slow down every step.
      this.warn(problem);
    });
    return this.#queue;
  }

  /** @param {boolean} listening */
  async #send(listening, idle = false) {
    do {
      const events = this.#waiting.slice(0, EVENTS_AT_ONCE);
      const name = !listening ? "Stop" : this.#started ? "PostToolUse" : "SessionStart";
      const { id: session_id, depth, parent: parent_session, cwd } = this;
      const source = (this.#firstTurn ?? 1) === 1 ? "startup" : this.isFork ? "fork" : "resume";
      const about = { session_id, depth, parent_session, cwd, model: this.#model, source, idle };
      const payload = { hook_event_name: name, ...about, events };
      const reply = await probanda(this.settings, ["hook", "dsh"], payload, { timeout: this.settings.timeoutMs });
      this.#waiting.splice(0, events.length);
      this.#started ||= listening;
      const text = objectIn(reply)?.hookSpecificOutput?.additionalContext;
      if (typeof text === "string" && text.trim()) this.#heard.push(text.slice(0, MAX_CONTEXT_CHARS));
    } while (this.#waiting.length);
  }
}
