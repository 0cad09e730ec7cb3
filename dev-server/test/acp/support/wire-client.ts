import { expect, onTestFinished } from "vitest";
import { violationsOf } from "./schema.js";

const { setTimeout, clearTimeout } = globalThis;

const FORMS = { elicitation: { form: {} } };
export const CAPABILITIES = {
  plain: FORMS,
  profile: { ...FORMS, _meta: { tantra: { version: 1 } } },
  extended: { ...FORMS, _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } } },
};

export const START = { type: "start" };
export const after = (cursor) => ({ type: "_tantra_after", cursor });
export const tantra = (fields) => ({ _meta: { tantra: fields } });
export const WRITE = tantra({ mode: "write" });
export const text = (value) => ({ type: "text", text: value });
export const select = (optionId) => ({ outcome: { outcome: "selected", optionId } });
export const accept = (content) => ({ action: "accept", content });
/** An error as a client with the extensions gets it. */
export const withReason = (error) => ({
  ...error,
  data: { ...error.data, "tantra-acp": { reason: expect.any(String), retry: expect.any(Boolean) } },
});
export const cursorOf = (update) => update._meta?.tantra?.cursor;

/** Whether `value` has all that `pattern` has. */
function fits(value, pattern) {
  if (typeof pattern !== "object" || pattern === null) return value === pattern;
  if (Array.isArray(pattern) && value?.length !== pattern.length) return false;
  return Object.entries(pattern).every(([key, part]) => fits(value?.[key], part));
}

/**
 * A client that knows JSON-RPC and nothing else. It keeps every frame, and fails the test
 * if one breaks the official schema.
 */
export class WireClient {
  patienceMs = 15_000;
  readonly frames = [];
  /** The method of each request that was sent, by id. */
  readonly methods = new Map();
  /** Set once the connection has ended: a close code, where the transport has them. */
  ended;
  readonly #violations: string[] = [];
  readonly #waiters = new Set<() => void>();
  readonly #taken = new Set();

  constructor(
    readonly sendText: (frame: string) => void,
    readonly close: () => void,
  ) {
    onTestFinished(() => {
      close();
      expect(this.#violations).toEqual([]);
    });
  }

  receive(frame: string) {
    const value = JSON.parse(frame);
    for (const message of [value].flat()) {
      this.#violations.push(...violationsOf(message, this.methods.get(message.id)));
    }
    this.frames.push(value);
    for (const waiter of this.#waiters) waiter();
  }

  end(how) {
    this.ended = how;
    for (const waiter of this.#waiters) waiter();
  }

  send(message) {
    this.sendText(JSON.stringify(message));
  }

  notify(method, params) {
    this.send({ jsonrpc: "2.0", method, params });
  }

  respond({ id }, result) {
    this.send({ jsonrpc: "2.0", id, result });
  }

  /** Resolves to the result, or rejects with the error object. `cancel` sends `$/cancel_request`. */
  request(method, params?) {
    const id = `r${this.methods.size}`;
    this.methods.set(id, method);
    const from = this.frames.length;
    this.send({ jsonrpc: "2.0", id, method, params });
    const response = this.#take({ id }, from).then(({ result, error }) =>
      error ? Promise.reject(error) : result,
    );
    response.catch(() => {});
    return Object.assign(response, {
      cancel: () => this.notify("$/cancel_request", { requestId: id }),
    });
  }

  initialize(capabilities) {
    const info = { name: "test", version: "1" };
    return this.request("initialize", { protocolVersion: 2, info, capabilities });
  }

  /** Resolves to the id once the snapshot has begun. */
  async newSession(params = {}) {
    const { sessionId } = await this.request("session/new", { cwd: "/", ...params });
    await this.#take({ params: { sessionId, update: { sessionUpdate: "state_update" } } });
    return sessionId;
  }

  resume(sessionId, params = {}) {
    return this.request("session/resume", { sessionId, cwd: "/", ...params });
  }

  prompt(sessionId, words, params = {}) {
    return this.request("session/prompt", { sessionId, prompt: [text(words)], ...params });
  }

  cancel(sessionId, params = {}) {
    this.notify("session/cancel", { sessionId, ...params });
  }

  claim(sessionId, params = {}) {
    return this.request("_tantra/session/claim_writer", { sessionId, ...params });
  }

  setModel(sessionId, value, params = {}) {
    const option = { configId: "model", type: "id", value };
    return this.request("session/set_config_option", { sessionId, ...option, ...params });
  }

  /** Prompts, and waits until the session is idle again. */
  async turn(sessionId, words, params = {}) {
    const from = this.frames.length;
    const { messageId } = await this.prompt(sessionId, words, params);
    const running = { params: { sessionId, update: { state: "running" } } };
    const started = this.frames.indexOf(await this.#take(running, from), from);
    await this.#take({ params: { sessionId, update: { state: "idle" } } }, started);
    return messageId;
  }

  /** Waits for a frame that fits `pattern`. Each frame satisfies one wait. */
  frame(pattern) {
    return this.#take(pattern);
  }

  /** As `frame`, for an update with these fields. */
  async update(pattern, sessionId?) {
    const params = sessionId ? { sessionId, update: pattern } : { update: pattern };
    return (await this.#take({ params })).params.update;
  }

  approval() {
    return this.#take({ method: "session/request_permission" });
  }

  form() {
    return this.#take({ method: "elicitation/create" });
  }

  closed() {
    return this.#until(() => this.ended, "the end of the connection");
  }

  /** The updates so far, of one session or of all. */
  updates(sessionId?) {
    return this.frames
      .filter(({ method }) => method === "session/update")
      .filter(({ params }) => !sessionId || params.sessionId === sessionId)
      .map(({ params }) => params.update);
  }

  ofKind(kind, sessionId?) {
    return this.updates(sessionId).filter(({ sessionUpdate }) => sessionUpdate === kind);
  }

  /** The server's requests so far. */
  get asks() {
    return this.frames.filter((frame) => frame.method && "id" in frame);
  }

  /** A word for each frame: an update's kind, a request's method, `result` or `error`. */
  get outline() {
    return this.frames.map(
      (frame) =>
        frame.params?.update?.sessionUpdate ?? frame.method ?? (frame.error ? "error" : "result"),
    );
  }

  /** Call it with no request outstanding. */
  forget() {
    this.frames.length = 0;
  }

  #take(pattern, from = 0) {
    let next = from;
    return this.#until(() => {
      while (next < this.frames.length) {
        const frame = this.frames[next++];
        if (this.#taken.has(frame) || !fits(frame, pattern)) continue;
        this.#taken.add(frame);
        return frame;
      }
    }, JSON.stringify(pattern));
  }

  #until(look, what) {
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const stop = () => {
        clearTimeout(timer);
        this.#waiters.delete(check);
      };
      const giveUp = () => {
        stop();
        failure.message = `Never saw ${what}. The last frames: ${this.outline.slice(-30).join(", ")}`;
        reject(failure);
      };
      const check = () => {
        const found = look();
        if (found) {
          stop();
          resolve(found);
        } else if (this.ended) giveUp();
      };
      const timer = setTimeout(giveUp, this.patienceMs).unref();
      this.#waiters.add(check);
      check();
    });
  }
}
