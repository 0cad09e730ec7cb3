import { externalAgent } from "tantra-acp/server/node";
import { inMemory } from "../agents/in-memory.js";
import { say } from "../agents/support.js";

/** An external agent that gives a set reply, and keeps its prompts. */
export function listener(reply: string | ((prompt: string) => string), options = {}) {
  const { transport, heard } = inMemory((prompt, tell) =>
    tell(say(typeof reply === "string" ? reply : reply(prompt))),
  );
  return { agent: externalAgent({ transport, cwd: "/", ...options }), prompts: heard.prompts };
}
