import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { Options } from "../options.js";

const MASK = "[hidden]";
/** A shorter value is no credential, and masking each "1" or "true" would garble the text. */
const MIN_LENGTH = 6;
const CREDENTIAL_NAME = /key|token(?!s)|secret|pass|auth(?!or(?!iz))|credential|cookie/i;
/** Sixteen letters and digits in a row are in most keys, and in no word, version or model's name. */
const RANDOM_RUN = /(?=[a-z]{0,15}\d)(?=\d{0,15}[a-z])[a-z\d]{16}/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;

/** A set of texts to hide. */
export class Mask {
  /** Longest first, so that a value which holds another is hidden whole. */
  #values: string[] = [];

  get isEmpty(): boolean {
    return this.#values.length === 0;
  }

  add(values: string[]): void {
    const spellings = values.flatMap((value) => [
      value,
      // An agent that logs JSON escapes what it repeats, and a diff puts a sign before each line.
      JSON.stringify(value).slice(1, -1),
      ...value.split(/\r?\n/).filter((line) => RANDOM_RUN.test(line)),
    ]);
    this.#values = [...new Set([...this.#values, ...spellings])]
      .filter(({ length }) => length >= MIN_LENGTH)
      .toSorted((a, b) => b.length - a.length);
  }

  over(text: string): string {
    return this.#values.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }

  /**
   * Where to cut a text that is still growing, so that what comes before the cut can be masked now:
   * the rest may turn out to be a value, and no value lies across the cut.
   */
  settledLength(text: string): number {
    let cut = text.length;
    const longest = this.#values[0]?.length ?? 0;
    for (let start = cut - 1; start >= 0 && start > cut - longest; start--) {
      const crossesCut = (value: string): boolean =>
        value[0] === text[start] &&
        start + value.length > cut &&
        value.startsWith(text.slice(start, start + value.length));
      if (this.#values.some(crossesCut)) cut = start;
    }
    return cut;
  }
}

/** What an agent was given that must not come back out. */
export class Secrets {
  /** For errors and logs: every value, since any may be a key. */
  readonly suspects = new Mask();
  /** For the transcript, where hiding a word such as "production" would change what a person approves. */
  readonly credentials = new Mask();
  readonly #cwd: string;

  constructor({ command = [], cwd, env = {}, inheritEnv = [] }: Options) {
    this.#cwd = cwd;
    for (const name of inheritEnv) this.#add(name, process.env[name] ?? "");
    for (const [name, value] of Object.entries(env)) this.#add(name, value);
    this.#addArguments(command.slice(1));
  }

  addFrom(servers: readonly McpServer[]): void {
    for (const server of servers) {
      const pairs = "env" in server ? server.env : "headers" in server ? server.headers : [];
      for (const { name, value } of pairs ?? []) {
        this.#add(name, value);
        // A header such as `Bearer abc` is often repeated without its scheme.
        this.#add(name, value.split(" ").at(-1)!);
      }
      if ("args" in server) this.#addArguments(server.args ?? []);
      if ("url" in server) this.#add("", server.url);
    }
  }

  /** The name of a flag is no secret, nor is a file that a stack trace names. */
  #addArguments(args: string[]): void {
    for (const [index, arg] of args.entries()) {
      const [, flag, assigned] = /^([\w-]+)=(.*)/s.exec(arg) ?? [];
      const value = assigned ?? arg;
      const before = args[index - 1] ?? "";
      const name = flag ?? (/^-[\w-]+$/.test(before) ? before : "");
      if (!value.startsWith("-") && !this.#isPath(value)) this.#add(name, value);
    }
  }

  #add(name: string, value: string): void {
    const isCredential = CREDENTIAL_NAME.test(name) || RANDOM_RUN.test(value);
    const found = [
      ...(isCredential && !this.#isPath(value) ? [value] : []),
      ...(URL_PASSWORD.exec(value)?.slice(1) ?? []),
    ];
    this.credentials.add(found);
    this.suspects.add([value, ...found]);
  }

  #isPath(value: string): boolean {
    return existsSync(resolve(this.#cwd, value));
  }
}
