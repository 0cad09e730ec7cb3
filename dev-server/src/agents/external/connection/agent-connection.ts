import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { client, RequestError, type AuthMethod } from "@agentclientprotocol/sdk";
import type * as acp from "@agentclientprotocol/sdk";
import { PACKAGE_VERSION } from "#protocol";
import { ExplainedError } from "../../../runtime/index.js";
import { messageOf, type Logger } from "../../../support/logger.js";
import { unlessAborted, settlesWithin } from "../../../support/timing.js";
import type { Options } from "../options.js";
import { involvesPeople } from "../policy.js";
import { noiseLog, streamOf } from "./frames.js";
import { Inbound } from "./inbound.js";
import { AgentProcess } from "./process.js";
import { Secrets } from "./secrets.js";
import { SessionInvalidatedError, type AgentTransport } from "./transport.js";

const AUTH_REQUIRED = -32000;

/** Today's agents also speak a draft of version 2, to a client that asks for it. */
export const PROTOCOL_VERSION = 1;

type AgentMethod = acp.AgentRequestMethod;

/** One life of an agent, from `initialize` to its end. All of its sessions share it. */
export class AgentConnection {
  /** Rejects if the agent cannot be started. */
  readonly ready: Promise<void>;
  readonly inbound = new Inbound();
  readonly transport: AgentTransport;
  readonly secrets: Secrets;
  /** What the agent said of itself. Set once it is ready. */
  hello: acp.InitializeResponse | undefined;
  readonly #options: Options;
  readonly #logger: Logger;
  readonly #closed = new AbortController();
  readonly #predecessorClosed: Promise<void> | undefined;
  #link: acp.ClientConnection | undefined;
  #closing: Promise<void> | undefined;
  #pending = 0;
  #login: "unknown" | "missing" | "works" = "unknown";

  constructor(options: Options, logger: Logger, predecessor: AgentConnection | undefined) {
    this.#options = options;
    this.#logger = logger;
    this.secrets = new Secrets(options);
    this.transport = options.transport ?? new AgentProcess(options, logger, this.secrets);
    this.#predecessorClosed = predecessor?.close();
    this.ready = this.#start().catch(async (error: unknown) => {
      await this.close();
      throw error;
    });
  }

  get signedOut(): boolean {
    return this.#login === "missing";
  }

  get usable(): boolean {
    if (this.#closed.signal.aborted) return false;
    // An agent may read its credentials only at its start, so one that is signed out and idle is restarted.
    if (this.signedOut && this.#pending === 0) return false;
    return !this.hello || (this.transport.isAlive?.() ?? true);
  }

  async request<M extends AgentMethod>(
    method: M,
    params: acp.AgentRequestParamsByMethod[M],
  ): Promise<acp.AgentRequestResponsesByMethod[M]> {
    this.secrets.addFrom((params as { mcpServers?: acp.McpServer[] }).mcpServers ?? []);
    return this.#explained(method, () => this.#inTime(method, this.#agent.request(method, params)));
  }

  /** A prompt takes as long as it takes. */
  async prompt(request: acp.PromptRequest): Promise<acp.PromptResponse> {
    const send = (): Promise<acp.PromptResponse> => this.#agent.request("session/prompt", request);
    const response = await this.#explained("session/prompt", () =>
      unlessAborted(this.transport.prompt?.(request, send) ?? send(), this.#closed.signal),
    );
    this.#login = "works";
    // The SDK checks no answer, and even an empty one ends the turn.
    return { ...response, stopReason: response?.stopReason ?? "end_turn" };
  }

  steer(request: acp.PromptRequest): Promise<unknown> {
    const method = "_session/steering";
    return this.#explained(method, () =>
      this.#inTime(method, this.#agent.request(method, request)),
    );
  }

  cancel(sessionId: string): void {
    // If it cannot be sent, the prompt fails too, and says why.
    this.#agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#closed.abort();
    this.#link?.close();
    await this.#predecessorClosed;
    try {
      await this.transport.close();
    } catch (error) {
      this.#logger.warn(`The transport ${this.transport.name} failed to close:`, error);
    }
    this.inbound.end();
  }

  get #agent(): acp.ClientContext {
    if (!this.#link) throw new Error("The agent has not been started");
    return this.#link.agent;
  }

  async #start(): Promise<void> {
    await this.#predecessorClosed;
    const stream = await this.#open();
    this.#link = this.inbound.connect(client({ name: "tantra-acp" }), stream);
    void this.#link.closed.then(() => this.close());

    const { permissions, authMethod } = this.#options;
    const hello = await this.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: "tantra-acp", version: PACKAGE_VERSION },
      clientCapabilities: {
        fs: { readTextFile: false, writeTextFile: false },
        terminal: false,
        session: { configOptions: { boolean: {} }, notices: {}, compaction: {} },
        plan: {},
        subagents: {},
        // An agent lists its sign-in commands only then. They are shown, and never run.
        auth: { terminal: this.#process !== undefined },
        ...(involvesPeople(permissions) && { elicitation: { form: {}, url: {} } }),
        _meta: { terminal_output: true },
      },
    });
    if (hello?.protocolVersion !== PROTOCOL_VERSION) {
      throw this.#failure(`speaks ACP version ${hello?.protocolVersion}, not ${PROTOCOL_VERSION}`);
    }
    this.hello = hello;
    if (authMethod === undefined) return;
    const ids = hello.authMethods?.map(({ id }) => id) ?? [];
    // An agent that lists no methods may be a relay to one that has them.
    if (ids.length > 0 && !ids.includes(authMethod))
      throw this.#failure(`has no sign-in method ${authMethod}. It offers: ${ids.join(", ")}.`);
    const way = hello.authMethods?.find(({ id }) => id === authMethod);
    if (way && runsInTerminal(way))
      throw this.#failure(`cannot be signed in from here: ${howToSignIn(way)}`);
    await this.request("authenticate", { methodId: authMethod });
  }

  async #open(): Promise<acp.Stream> {
    const { signal } = this.#closed;
    const opening = (async () => {
      signal.throwIfAborted();
      const stream =
        this.#process?.open() ??
        streamOf(await this.transport.open(), noiseLog(this.#logger, this.secrets));
      // The connection was closed while the transport opened.
      if (signal.aborted) await stream.readable.cancel();
      return stream;
    })();
    return this.#inTime("its transport", unlessAborted(opening, signal)).catch((error: unknown) => {
      throw this.#failure(`could not be started: ${this.#causeOf(error)}`);
    });
  }

  async #inTime<T>(what: string, answer: Promise<T>): Promise<T> {
    const { timeoutMs } = this.#options;
    if (await settlesWithin(answer, timeoutMs)) return answer;
    throw new ExplainedError(`did not answer ${what} within ${timeoutMs / 1000} s`);
  }

  /** Turns whatever goes wrong into words for the person at the page. */
  async #explained<T>(method: string, request: () => Promise<T>): Promise<T> {
    this.#pending++;
    try {
      return await request();
    } catch (error) {
      if (error instanceof SessionInvalidatedError) throw error;
      // Lets in what the agent wrote to stderr just before.
      await setImmediate();
      if (error instanceof RequestError) throw this.#refusal(error, method);
      if (!this.#link?.signal.aborted) {
        const timedOut = error instanceof ExplainedError;
        throw this.#failure(timedOut ? error.message : `did not answer: ${this.#causeOf(error)}`);
      }
      await this.close();
      throw this.#failure(
        this.#process?.fate ?? `lost its connection: ${this.#causeOf(this.#link.signal.reason)}`,
      );
    } finally {
      this.#pending--;
    }
  }

  #refusal(error: RequestError, method: string): Error {
    const failure = this.#failure(refusalOf(error, method, this.hello?.authMethods ?? []));
    if (!needsSignIn(error)) return new AgentRefusalError(failure.message);
    if (this.#login === "unknown") this.#login = "missing";
    return new ExplainedError(`Sign in needed. ${failure.message}`);
  }

  /**
   * An error for the page and for recordings, so it has no `cause`. The agent's stderr can hold
   * secrets that we do not know, such as its own login, and is only logged.
   */
  #failure(what: string): Error {
    const [program] = this.#options.command ?? [];
    const name = program === undefined ? this.transport.name : basename(program);
    const failure = `The agent \`${name}\` ${this.secrets.suspects.over(what)}`;
    const tail = this.#process?.stderrTail;
    if (!tail) return new ExplainedError(failure);
    this.#logger.error(`${failure}\nIts stderr ends:\n${tail}`);
    return new ExplainedError(`${failure}\n\nThe server's log has its last output.`);
  }

  /** What a host's transport throws can name an address or a token, and is only logged. */
  #causeOf(error: unknown): string {
    if (this.#process || error instanceof ExplainedError) return messageOf(error);
    this.#logger.error(`The transport ${this.transport.name} failed:`, error);
    return "its transport failed, and the server's log has the cause";
  }

  get #process(): AgentProcess | undefined {
    return this.transport instanceof AgentProcess ? this.transport : undefined;
  }
}

/** The agent got a request, and answered it with an error. */
export class AgentRefusalError extends ExplainedError {}

function needsSignIn({ code }: RequestError): boolean {
  return code === AUTH_REQUIRED;
}

/** An agent's error, worded to follow its name. An expired login may say so only in `data`. */
function refusalOf(error: RequestError, method: string, ways: AuthMethod[]): string {
  const { message, data } = error;
  const detail = detailOf(data);
  const reason = message.includes(detail) ? message : `${message}: ${detail}`;
  if (!needsSignIn(error)) return `refused ${method}: ${reason}`;
  const offered = ways.map(({ id, name }) => `${name} (${id})`).join(", ");
  const steps = ways.map((way) => ` For ${way.name}, ${howToSignIn(way)}`).join("");
  return `says "${reason}".${steps}${offered && ` It offers: ${offered}.`}`;
}

function runsInTerminal(way: AuthMethod): way is Extract<AuthMethod, { type: "terminal" }> {
  return "type" in way && way.type === "terminal";
}

/** The agent's own command is not repeated, as its arguments may hold a key. */
function howToSignIn(way: AuthMethod): string {
  if (!runsInTerminal(way)) {
    const how = `start the server with --auth-method ${way.id}, or set the option authMethod to that.`;
    return way.description ? `${how} ${way.description}` : how;
  }
  const variables = Object.entries(way.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const line = [...variables, "<the agent's command>", ...(way.args ?? [])].join(" ");
  return `run \`${line}\` in a terminal on the server, and then send the prompt again.`;
}

function detailOf(data: unknown): string {
  if (data == null) return "";
  if (typeof data === "string") return data;
  const values = Object.values(data);
  if (values.every((value) => typeof value === "string")) return values.join(", ");
  return JSON.stringify(data);
}
