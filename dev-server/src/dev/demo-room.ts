import { scenario } from "../agents/scripted/scenario.js";
import { room } from "../room/room.js";
import type { Agent } from "../runtime/index.js";

const PATH = "/project/src/hello.ts";

const coder = scenario(
  async (t) => {
    const newText = "export const hello = (name: string) => `Hello, ${name}!`;\n";
    await t.tool({
      name: "write",
      title: "Write hello.ts",
      kind: "edit",
      input: { path: PATH },
      diff: { path: PATH, newText },
    });
    await t.say("I wrote `hello.ts`. Ask the reviewer to check it.");
  },
  { identity: { name: "Coder", description: "Writes the code" } },
);

const reviewer = scenario(
  async (t) => {
    await t.tool({
      name: "read",
      title: "Read hello.ts",
      kind: "read",
      input: { path: PATH },
      result: "1 line",
    });
    await t.say("It looks right. An empty name would give `Hello, !`, which deserves a test.");
  },
  { identity: { name: "Reviewer", description: "Checks what the coder wrote" } },
);

/** Two scripted agents in one session, so that rooms can be tried with no account. */
export const demoRoom: Agent = room({ members: { coder, reviewer } });
