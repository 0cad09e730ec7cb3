import { existsSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { resolve } from "node:path";
import type { Duplex } from "node:stream";
import { normalizePath, type Connect, type ViteDevServer } from "vite";
import { chatListener, type ChatListener } from "../chat/node-route.js";
import { isChatPath } from "../chat/route.js";
import { isLoopback, type AccessOptions } from "../dev/access.js";
import { AGENT_NAME } from "../dev/backend.js";
import { runsCommands, startStoredBackend, type StoredBackendOptions } from "../dev/dev-server.js";
import { PublicError, type Agent, type Runtime } from "../runtime/index.js";
import { messageOf } from "../support/logger.js";
import { isRecordingFile, loadRecording } from "../testing/recording/load.js";
import { recordingRoute } from "../testing/recording/route.js";
import type { AcpWebSocket, AcpWebSocketOptions } from "../transports/websocket.js";

export interface AcpDevServerOptions
  extends AccessOptions, Pick<StoredBackendOptions, "models" | "extensions"> {
  /**
   * A file, relative to Vite's root, that exports a scenario by default or is a recording.
   * It is reloaded when it or one of its imports changes. An agent works too. By default the demo.
   */
  scenario?: string | Agent;
  /** Where the WebSocket is. By default `/acp`. */
  path?: string;
  /**
   * Where to answer `useChat`, in place of any proxy or route there. Without it, `/api/chat` is
   * answered only if nothing else does so.
   */
  chatPath?: string;
  /** As `--store` takes it. By default `memory`, so sessions last until Vite restarts. */
  store?: StoredBackendOptions["store"];
}

interface Running {
  runtime: Runtime;
  endpoint: AcpWebSocket;
  chats: ChatListener;
  close(): Promise<void>;
}

/** The server on one of Vite's HTTP servers, for as long as that listens. */
export class Mount {
  readonly #vite: ViteDevServer;
  readonly #options: AcpDevServerOptions;
  readonly #access: AcpWebSocketOptions;
  readonly #file: ScenarioFile | undefined;
  /** Each reload is chained on, so that the last edit wins and a new socket sees it. */
  #running: Promise<Running | undefined> = Promise.resolve(undefined);

  constructor(vite: ViteDevServer, options: AcpDevServerOptions, access: AcpWebSocketOptions) {
    const { scenario, path = "/acp" } = options;
    this.#vite = vite;
    this.#options = options;
    this.#access = access;
    if (typeof scenario === "string")
      this.#file = new ScenarioFile(normalizePath(resolve(vite.config.root, scenario)), vite);

    vite.httpServer?.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
      if (request.url?.split("?", 1)[0] === path) void this.#upgrade(request, stream, head);
    });
    vite.middlewares.use((request, response, next) => {
      if (!request.url?.startsWith(`${path}/`) || !this.#trusts(request)) return next();
      void this.#running.then((running) =>
        running ? recordingRoute(() => running.runtime, options)(request, response, next) : next(),
      );
    });
    // Some editors save by replacing the file.
    for (const event of ["change", "add"] as const)
      vite.watcher.on(event, (file: string) => this.#reload(normalizePath(file)));
  }

  readonly answerChat = (
    request: Connect.IncomingMessage,
    response: ServerResponse,
    next: () => void,
  ): void => {
    // Vite points a GET that nobody has answered at the app's page.
    const { originalUrl: url = "" } = request;
    if (!isChatPath(url.split("?", 1)[0]!, this.#options.chatPath) || !this.#trusts(request))
      return next();
    request.url = url;
    void this.#running.then((running) => running?.chats(request, response) || next());
  };

  start(): void {
    this.#running = this.#open().catch((error: unknown) => {
      this.#complain(error);
      return undefined;
    });
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = Promise.resolve(undefined);
    await (await running)?.close();
  }

  async #open(): Promise<Running> {
    const { scenario: given, store = "memory", models, extensions } = this.#options;
    const scenario =
      typeof given === "string" ? await this.#load(this.#file!) : given && this.#guarded(given);
    const { logger: log } = this.#vite.config;
    const logger = {
      warn: (...details: unknown[]) => log.warn(lineOf(details), { timestamp: true }),
      error: (...details: unknown[]) => this.#complain(...details),
    };
    const backend = await startStoredBackend({ scenario, store, models, extensions, logger });
    const endpoint = backend.endpoint(this.#access);
    const chats = chatListener(backend.server, this.#access, this.#options.chatPath);
    return { runtime: backend.runtime, endpoint, chats, close: () => backend.close() };
  }

  #reload(changed: string): void {
    const file = this.#file;
    if (!file?.dependsOn(changed)) return;
    // Vite forgets the module too, but not necessarily before we ask for it.
    this.#vite.moduleGraph.onFileChange(changed);
    this.#running = this.#running.then(async (running) => {
      running?.runtime.setAgent(AGENT_NAME, await this.#load(file));
      return running;
    });
  }

  /** While the file is broken, prompts fail with the reason: a stale script would mislead. */
  async #load(file: ScenarioFile): Promise<Agent> {
    try {
      const scenario = this.#guarded(await file.load());
      this.#vite.config.logger.info("[tantra-acp] Scenario loaded.", { timestamp: true });
      return scenario;
    } catch (error) {
      this.#complain(error);
      return { run: () => Promise.reject(error) };
    }
  }

  /** The app's page needs the token too, so the plugin cannot make one up. */
  #guarded(agent: Agent): Agent {
    if (this.#options.token !== undefined || !runsCommands(agent)) return agent;
    throw new Error(
      "Any program or page on this machine could have this coding agent run commands. " +
        "Give acpDevServer a token, and add ?token=… to the page's url.",
    );
  }

  async #upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on("error", () => stream.destroy());
    const running = this.#trusts(request) ? await this.#running : undefined;
    await (running ? running.endpoint.handleUpgrade(request, stream, head) : stream.destroy());
  }

  /** Under `vite --host` other machines get this far, and only a browser's Origin is honest. */
  #trusts({ socket }: IncomingMessage): boolean {
    const peer = (socket.remoteAddress ?? "").replace(/^::ffff:/, "");
    if (this.#options.token !== undefined || isLoopback(peer)) return true;
    this.#complain(`${peer} is not this machine. To let it in, give acpDevServer a token.`);
    return false;
  }

  #complain(...details: unknown[]): void {
    this.#vite.config.logger.error(lineOf(details), { timestamp: true });
  }
}

function lineOf(details: unknown[]): string {
  return `[tantra-acp] ${details.map(messageOf).join(" ")}`;
}

/** A scenario on disk. Vite loads it, so the app's aliases work and its imports are watched. */
class ScenarioFile {
  readonly #path: string;
  readonly #vite: ViteDevServer;

  constructor(path: string, vite: ViteDevServer) {
    this.#path = path;
    this.#vite = vite;
    // It may be outside the root.
    vite.watcher.add(path);
  }

  async load(): Promise<Agent> {
    const path = this.#path;
    if (isRecordingFile(path)) {
      return loadRecording(path).catch((cause: unknown) => {
        throw new PublicError(messageOf(cause), { cause });
      });
    }
    if (!existsSync(path)) throw new PublicError(`Cannot load ${path}: there is no such file`);
    const loaded = await this.#vite.ssrLoadModule(path).catch((cause: unknown) => {
      throw new PublicError(`Cannot load ${path}: ${messageOf(cause)}`, { cause });
    });
    const scenario = loaded.default as Partial<Agent> | null | undefined;
    if (typeof scenario?.run === "function") return scenario as Agent;
    throw new PublicError(
      `${path} has no scenario: write \`export default scenario(async (t) => { … })\``,
    );
  }

  /** Whether `file` is the scenario, or something that it imports. */
  dependsOn(file: string): boolean {
    const modules = new Set(this.#vite.moduleGraph.getModulesByFile(file));
    for (const module of modules) for (const importer of module.importers) modules.add(importer);
    return file === this.#path || [...modules].some((module) => module.file === this.#path);
  }
}
