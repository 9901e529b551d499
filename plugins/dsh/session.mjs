// One DSH session: the events that wait for the hook, and the text that waits for the agent.

import { callEvent, derivedId, textsIn } from "./calls.mjs";
import { objectIn, probanda } from "./command.mjs";

/** @import { Event } from "./calls.mjs" */
/** @import { Settings } from "./command.mjs" */
/** @import { Execution, Result, Session, SessionEvent } from "./dsh.js" */

const EVENTS_AT_ONCE = 20;
const MAX_WAITING_EVENTS = 2000;
const MAX_CONTEXT_CHARS = 20_000;
const REST_MS = 30_000;

export class Watched {
  /** @type {Event[]} */
  #waiting = [];
  /** @type {Map<string, {at: number, batch: string | undefined}>} */
  #begun = new Map();
  /** @type {string[]} */
  #heard = [];
  #queue = Promise.resolve();
  #started = false;
  #ended = false;
  #restUntil = 0;
  #model = "";

  /**
   * @param {Session} session
   * @param {Settings} settings
   * @param {(problem: unknown) => void} warn
   */
  constructor({ header }, settings, warn) {
    this.id = derivedId(header.id);
    this.depth = Math.max(header.delegationDepth ?? 0, header.origin === "subagent" ? 1 : 0);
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
    if (type === "tool/call" || type.endsWith("-dispatch-start")) {
      const { turn, step } = data;
      const batch = turn === undefined || step === undefined ? undefined : derivedId(this.id, turn, step);
      this.#begun.set(data.subCallId ?? data.callId ?? "", { at, batch });
    } else if (type === "user/message" && message.source?.kind === "user" && !this.depth) {
      this.add({ type: "message", role: "user", id, at });
    } else if (type === "assistant/message") {
      this.#model = message.source?.model ?? this.#model;
      const text = textsIn(message.content).join("\n\n");
      if (text.trim()) this.add({ type: "message", role: "assistant", id, at, text });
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
   * @param {Execution} execution
   * @param {Result} result
   */
  onResult(execution, result) {
    const begun = this.#begun.get(execution.callId);
    this.#begun.delete(execution.callId);
    const timing = begun && { ...begun, duration_ms: Math.max(0, Date.now() - begun.at) };
    this.add({ ...callEvent(this.id, this.cwd, execution, result), ...timing });
  }

  end() {
    if (this.#started && !this.#ended) this.add({ type: "session_end" });
    this.#ended = true;
  }

  /** Hands over what waits, before a step. Returns the text for the agent. */
  async listen() {
    await this.#inTurn(() => (Date.now() < this.#restUntil ? Promise.resolve() : this.#send(true)));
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
  async #send(listening) {
    do {
      const events = this.#waiting.slice(0, EVENTS_AT_ONCE);
      const name = !listening ? "Stop" : this.#started ? "PostToolUse" : "SessionStart";
      const { id: session_id, depth, cwd } = this;
      const payload = { hook_event_name: name, session_id, depth, cwd, model: this.#model, events };
      const reply = await probanda(this.settings, ["hook", "dsh"], payload, { timeout: this.settings.timeoutMs });
      this.#waiting.splice(0, events.length);
      this.#started ||= listening;
      const text = objectIn(reply)?.hookSpecificOutput?.additionalContext;
      if (typeof text === "string" && text.trim()) this.#heard.push(text.slice(0, MAX_CONTEXT_CHARS));
    } while (this.#waiting.length);
  }
}
