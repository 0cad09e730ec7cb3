import { parseJson } from "./text.js";

type Name = "open-sessions" | "open-subagent" | "places" | "unsent" | "unsent-files";

const keyOf = (name: Name): string => `tantra-acp:v1:${name}`;

/** Empty if the storage is blocked. */
export function readList(name: Name): string[] {
  try {
    const list = parseJson(sessionStorage.getItem(keyOf(name)) ?? "");
    return Array.isArray(list) ? list.filter((item) => typeof item === "string") : [];
  } catch {
    return [];
  }
}

export function writeList(name: Name, list: readonly string[]): void {
  try {
    if (list.length > 0) sessionStorage.setItem(keyOf(name), JSON.stringify(list));
    else sessionStorage.removeItem(keyOf(name));
  } catch {
    // Blocked or full, which must not stop the chat.
  }
}
