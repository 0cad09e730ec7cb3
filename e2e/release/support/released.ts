import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** `npm pack` of commit 7dd418d, and what that package wrote. */
export const FIXTURES = resolve(import.meta.dirname, "../0.1.0");
export const INSTALLED = resolve(import.meta.dirname, "../../../.cache/release/0.1.0");

export function fixture(name: string): string {
  return readFileSync(join(FIXTURES, name), "utf8");
}

/** An entry point of the released package, such as `client`. */
export function released(entry: string) {
  const path = createRequire(join(INSTALLED, "package.json")).resolve(`tantra-acp/${entry}`);
  return import(pathToFileURL(path).href);
}
