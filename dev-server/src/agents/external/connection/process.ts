import { spawnSync, type ChildProcess } from "node:child_process";
import { statSync } from "node:fs";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import spawn from "cross-spawn";
import { messageOf, type Logger } from "../../../support/logger.js";
import { deferred, settlesWithin } from "../../../support/timing.js";
import { messagesIn, noiseLog } from "./frames.js";
import type { Options, ExternalAgentOptions } from "../options.js";
import type { Secrets } from "./secrets.js";
import type { AgentTransport } from "./transport.js";

const POSIX = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
const WINDOWS = [
  "APPDATA",
  "COMSPEC",
  "HOMEDRIVE",
  "HOMEPATH",
  "LOCALAPPDATA",
  "PATH",
  "PATHEXT",
  "PROCESSOR_ARCHITECTURE",
  "PROGRAMFILES",
  "SYSTEMDRIVE",
  "SYSTEMROOT",
  "TEMP",
  "USERNAME",
  "USERPROFILE",
];

const STDERR_TAIL_LINES = 20;
const STDERR_TAIL_LENGTH = 4000;
/** An agent that asks and asks, and reads no answer, would otherwise fill our memory with them. */
const MAX_UNREAD_INPUT = 128 * 1024 * 1024;
/** How long each step of a shutdown gets before the next. */
const STEP_MS = 2000;

/** One run of an agent's command, and of all that it starts. */
export class AgentProcess implements AgentTransport {
  readonly name = "stdio";
  /** Why it stopped, worded to follow its command. */
  fate: string | undefined;
  readonly #options: Options;
  readonly #logger: Logger;
  readonly #secrets: Secrets;
  readonly #exited = deferred();
  readonly #drained = deferred();
  #child: ChildProcess | undefined;
  #stderr = "";
  #delivered = 0;
  /** False while its reader holds it back, as during an outage of the store. */
  #awaitingOutput = false;
  #discarding = false;
  #alive = true;
  #closing: Promise<void> | undefined;

  constructor(options: Options, logger: Logger, secrets: Secrets) {
    this.#options = options;
    this.#logger = logger;
    this.#secrets = secrets;
  }

  get stderrTail(): string {
    const lines = stripVTControlCharacters(this.#stderr).trim().split(/\r?\n/);
    return lines.slice(-STDERR_TAIL_LINES).join("\n").toWellFormed();
  }

  isAlive(): boolean {
    return this.#alive;
  }

  open(): Stream {
    const { command: [program = "", ...args] = [], cwd } = this.#options;
    // The system would report this as a missing command.
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`there is no directory ${cwd}`);
    }
    // In a group of its own, it can be signalled together with what `npx` or a tool has started.
    const detached = process.platform !== "win32";
    const child = spawn(program, args, { cwd, env: environmentOf(this.#options), detached });
    this.#child = child;
    process.on("exit", this.#kill);

    child.on("error", (error: NodeJS.ErrnoException) => {
      const cause = error.code === "ENOENT" ? `there is no command ${program}` : error.message;
      this.#onExit(`could not be started: ${cause}`);
    });
    child.on("exit", (code, signal) =>
      this.#onExit(signal ? `was ended by ${signal}` : `exited with code ${code}`),
    );
    child.on("close", () => this.#drained.resolve());
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      // Masked before it is cut, which could leave half of a secret.
      this.#stderr = this.#secrets.suspects.over(this.#stderr + text).slice(-STDERR_TAIL_LENGTH);
    });
    // A failed write does not end the stream: what the agent wrote before it died is still read.
    child.stdin?.on("error", () => void this.close());

    const messages = this.#read(child.stdout as Readable);
    return {
      writable: new WritableStream({ write: (message) => this.#write(message) }),
      readable: new ReadableStream({
        pull: async (controller) => {
          this.#awaitingOutput = true;
          const next = await messages.next();
          this.#awaitingOutput = false;
          this.#delivered++;
          if (next.done) controller.close();
          else controller.enqueue(next.value);
        },
        // An agent cannot exit while it is blocked on a write.
        cancel: async () => {
          this.#discarding = true;
          while (!(await messages.next()).done);
        },
      }),
    };
  }

  /** Ends its input, then sends SIGTERM, then SIGKILL. */
  close(): Promise<void> {
    this.#alive = false;
    return (this.#closing ??= this.#child ? this.#stop(this.#child) : Promise.resolve());
  }

  #write(message: AnyMessage): void {
    const stdin = this.#child?.stdin;
    if (!stdin) return;
    if (stdin.writableLength <= MAX_UNREAD_INPUT)
      return void stdin.write(`${JSON.stringify(message)}\n`);
    this.fate ??= "does not read its input";
    void this.close();
  }

  async *#read(stdout: Readable): AsyncGenerator<AnyMessage> {
    try {
      yield* messagesIn(stdout, noiseLog(this.#logger, this.#secrets));
    } catch (error) {
      this.fate ??= messageOf(error);
    }
  }

  #onExit(fate: string): void {
    this.fate ??= fate;
    this.#exited.resolve();
    void this.close();
  }

  async #stop(child: ChildProcess): Promise<void> {
    child.stdin?.end();
    if (!(await settlesWithin(this.#exited.promise, STEP_MS))) {
      this.fate ??= "closed its end of the connection";
      this.#signal("SIGTERM");
      await settlesWithin(this.#exited.promise, STEP_MS);
    }
    // Even after a clean exit, the group is killed, for any process that the agent has left behind.
    this.#kill();
    process.off("exit", this.#kill);
    // Its last words are read to the end, but a process that has left the group can hold the
    // pipes open for ever.
    for (let seen = this.#delivered; !(await settlesWithin(this.#drained.promise, STEP_MS));) {
      const silent = this.#awaitingOutput && this.#delivered === seen;
      if (silent || this.#discarding) break;
      seen = this.#delivered;
    }
    child.stdout?.destroy();
    child.stderr?.destroy();
  }

  readonly #kill = (): void => this.#signal("SIGKILL");

  #signal(signal: NodeJS.Signals): void {
    const { pid, exitCode } = this.#child ?? {};
    if (pid === undefined) return;
    try {
      if (process.platform !== "win32") process.kill(-pid, signal);
      else if (exitCode === null) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    } catch {
      // Nothing is left of the group.
    }
  }
}

/** What a program needs to run, and what was named. The server's own secrets stay here. */
function environmentOf({ env, inheritEnv = [] }: ExternalAgentOptions): NodeJS.ProcessEnv {
  const names = [...(process.platform === "win32" ? WINDOWS : POSIX), ...inheritEnv];
  const inherited = names.filter((name) => process.env[name] !== undefined);
  return { ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])), ...env };
}
