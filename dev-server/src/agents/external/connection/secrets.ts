import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { Options } from "../options.js";

const MASK = "[hidden]";
/** A shorter value is no credential, and masking each "1" or "true" would garble the text. */
const MIN_LENGTH = 6;

/** What an agent was given that may be a credential, to keep it out of errors and logs. */
export class Secrets {
  /** Longest first, so that a value which holds another is masked whole. */
  #values: string[] = [];

  constructor({ command = [], cwd, env = {}, inheritEnv = [] }: Options) {
    const inherited = inheritEnv.map((name) => process.env[name] ?? "");
    this.#add([...Object.values(env), ...inherited, ...valuesAmong(command.slice(1), cwd)]);
  }

  addFrom(servers: readonly McpServer[]): void {
    for (const server of servers) {
      const pairs = "env" in server ? server.env : "headers" in server ? server.headers : [];
      // A header such as `Bearer abc` is often repeated without its scheme.
      this.#add((pairs ?? []).flatMap(({ value }) => [value, value.split(" ").at(-1)!]));
    }
  }

  mask(text: string): string {
    return this.#values.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }

  #add(values: string[]): void {
    // An agent that logs JSON escapes what it repeats.
    const spellings = values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
    this.#values = [...new Set([...this.#values, ...spellings])]
      .filter(({ length }) => length >= MIN_LENGTH)
      .toSorted((a, b) => b.length - a.length);
  }
}

/** Any argument may be a key. The name of a flag is not, nor is a file that a stack trace names. */
function valuesAmong(args: string[], cwd: string): string[] {
  return args
    .flatMap((arg) => [arg.startsWith("-") ? "" : arg, arg.slice(arg.indexOf("=") + 1)])
    .filter((value) => !value.startsWith("-") && !existsSync(resolve(cwd, value)));
}
