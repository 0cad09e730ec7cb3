import { once } from "node:events";
import { createServer } from "node:http";
import { createNodeWebSocketUpgradeHandler } from "@agentclientprotocol/sdk/experimental/node";
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server";
import { agent, RequestError } from "@agentclientprotocol/sdk/experimental/v2";
import { WebSocketServer } from "ws";

export const text = (words) => ({ type: "text", text: words });
export const YES_OR_NO = [
  { optionId: "yes", name: "Go ahead", kind: "allow_once" },
  { optionId: "no", name: "Leave it", kind: "reject_once" },
];

/** The protocol lets an agent leave these out of a replay, so this one does. */
const NOT_RETAINED = /^(state|usage|session_info|config_option)_update$|^notice$/;

/** A session's work goes on with no client, and each client that has resumed it hears of it. */
class Session {
  readonly history = [];
  readonly clients = new Set();
  readonly messageIds = new Map();
  readonly asks = new Set<(client) => void>();
  state: object = { state: "idle" };
  stopped = new AbortController();
  title: string | undefined;

  constructor(
    readonly id: string,
    readonly cwd: string,
  ) {}

  /** `sessionId` may be a child's. */
  send(sessionUpdate, fields = {}, sessionId = this.id) {
    const params = { sessionId, update: { sessionUpdate, ...fields } };
    if (!NOT_RETAINED.test(sessionUpdate)) this.history.push(params);
    if (sessionUpdate === "state_update" && sessionId === this.id) this.state = fields;
    for (const client of this.clients) client.notify("session/update", params).catch(() => {});
  }

  say(messageId, words, sessionId = this.id) {
    this.send("agent_message_chunk", { messageId, content: text(words) }, sessionId);
  }

  end(stopReason = "end_turn", error?) {
    this.send("state_update", { state: "idle", stopReason, error });
  }

  /** With `repeats`, each client that resumes is asked too. */
  async ask(method, params, repeats = true) {
    this.send("state_update", { state: "requires_action" });
    const options = { cancellationSignal: this.stopped.signal };
    let put;
    const answer = await new Promise((resolve) => {
      put = (client) =>
        client.request(method, { sessionId: this.id, ...params }, options).then(resolve, () => {});
      this.clients.forEach(put);
      if (repeats) this.asks.add(put);
    });
    this.asks.delete(put);
    this.send("state_update", { state: "running" });
    return answer;
  }
}

/**
 * An ACP v2 agent on the official SDK and its WebSocket server, with nothing of the tantra profile.
 * `turn` gets each prompt that is inserted, and its session.
 */
export async function startPlainAgent(turn, options = {}) {
  const sessions = new Map<string, Session>();
  /** Each request and notification of any client, as `[method, params]`. */
  const heard = [];
  const prompts = [];
  let lastRequestId;
  const hooks: Record<string, (params?) => unknown> = {};

  function createAgent() {
    const app = agent();
    let signedIn = !options.authMethods;
    const handle = (method, answer) =>
      app.onRequest(method, async ({ params, client, requestId }) => {
        lastRequestId = requestId;
        heard.push([method, params]);
        if (!signedIn && method.startsWith("session/")) throw RequestError.authRequired();
        await hooks[`before ${method}`]?.(params);
        const result = await answer(params, client);
        await hooks[`after ${method}`]?.(params);
        return result;
      });
    const sessionOf = ({ sessionId }) => {
      if (sessions.has(sessionId)) return sessions.get(sessionId);
      throw new RequestError(-32002, "Session not found", { sessionId });
    };

    handle("initialize", () => ({
      protocolVersion: 2,
      info: { name: "plain", version: "1" },
      capabilities: { session: options.capabilities ?? {} },
      authMethods: options.authMethods ?? [],
    }));
    handle("auth/login", () => void (signedIn = true));
    handle("auth/logout", () => void (signedIn = false));
    handle("session/new", ({ cwd }, client) => {
      const session = new Session(`s${sessions.size + 1}`, cwd);
      sessions.set(session.id, session);
      session.clients.add(client);
      return { sessionId: session.id, ...options.opened };
    });
    handle("session/list", () => ({
      sessions: [...sessions.values()].map(({ id, cwd, title }) => ({
        sessionId: id,
        cwd,
        title,
        ...options.listed,
      })),
    }));
    handle("session/resume", async (params, client) => {
      const session = sessionOf(params);
      if (params.cwd !== session.cwd) throw RequestError.invalidParams();
      const notify = (update) => client.notify("session/update", { sessionId: session.id, update });
      for (const past of session.history) {
        await client.notify("session/update", past);
        await hooks.replayed?.(past.update);
      }
      session.clients.add(client);
      void notify({ sessionUpdate: "replay_complete" });
      void notify({ sessionUpdate: "state_update", ...session.state });
      setImmediate(() => session.asks.forEach((put) => put(client)));
      return { ...options.opened };
    });
    handle("session/prompt", (params) => {
      const session = sessionOf(params);
      const known = session.messageIds.get(params.idempotencyKey);
      if (known) return { messageId: known };
      const words = params.prompt[0].text;
      const messageId = `u${prompts.push(words)}`;
      if (params.idempotencyKey) session.messageIds.set(params.idempotencyKey, messageId);
      session.title ??= words;
      session.stopped = new AbortController();
      const content = options.echo ? options.echo(words) : params.prompt;
      if (content) session.send("user_message", { messageId, content });
      if (!options.skipsRunning) session.send("state_update", { state: "running" });
      void turn(session, words);
      return { messageId };
    });
    handle("session/set_config_option", ({ configId, value }) => ({
      configOptions: options.opened.configOptions.map((option) =>
        option.configId === configId ? { ...option, currentValue: value } : option,
      ),
    }));
    handle("session/set_title", (params) => ({
      title: (sessionOf(params).title = params.title.trim()),
    }));
    handle("session/close", () => ({}));
    handle("session/delete", ({ sessionId }) => void sessions.delete(sessionId));
    handle("tool_call/cancel", (params) => {
      const fields = { toolCallId: params.toolCallId, status: "cancelled", capabilities: null };
      sessionOf(params).send("tool_call_update", fields);
    });
    handle("terminal/cancel", (params) => {
      const fields = { terminalId: params.terminalId, exitStatus: { signal: "SIGTERM" } };
      sessionOf(params).send("terminal_update", fields);
    });
    return app.onNotification("session/cancel", ({ params }) => {
      heard.push(["session/cancel", params]);
      const session = sessions.get(params.sessionId);
      session?.stopped.abort();
      session?.asks.clear();
      session?.end("cancelled");
    });
  }

  const acp = new AcpServer({ createAgent: options.createAgent ?? createAgent });
  const sockets = new WebSocketServer({ noServer: true });
  const http = createServer().on("upgrade", createNodeWebSocketUpgradeHandler(acp, sockets));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const drop = () => sockets.clients.forEach((socket) => socket.terminate());
  return {
    url: `ws://127.0.0.1:${http.address().port}/acp`,
    sessions,
    prompts,
    drop,
    lastRequestId: () => lastRequestId,
    /** Sends a message past the SDK, which would refuse a malformed one. */
    raw(message) {
      const frame = JSON.stringify({ jsonrpc: "2.0", ...message });
      sockets.clients.forEach((socket) => socket.send(frame));
    },
    heard: (method) => heard.filter(([name]) => name === method).map(([, params]) => params),
    /** Runs `act` the next time only. A promise that it returns holds the agent up there. */
    once(point, act) {
      hooks[point] = (params) => (delete hooks[point], act(params));
    },
    async close() {
      drop();
      await acp.close();
      http.close();
    },
  };
}
