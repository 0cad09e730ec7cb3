import { isTextBlock } from "#protocol";
import { scenario } from "../agents/scripted/scenario.js";
import type { ScriptTurn } from "../agents/scripted/script.js";
import { addressedByPerson, leadingNames } from "../agents/shared/addressing.js";
import { nameSession } from "../agents/shared/title.js";
import type { Agent, Turn } from "../runtime/index.js";
import {
  acknowledgeFiles,
  askForServer,
  askManager,
  askToSignIn,
  demoRoom,
  holdSeat,
  mailCustomers,
  payOut,
  runSuites,
  sendFiles,
  showContext,
  showMarkdown,
} from "./demo-scenes.js";

const CONTEXT_WINDOW = 200_000;
const PLANKS = 10;
const MAX_STREAM_CHUNKS = 1_000_000;

interface Demo {
  about: string;
  play: (t: ScriptTurn, argument: string | undefined) => Promise<void>;
}

const GREETING = `Hello! I am a **scripted agent**: no model runs here, but the server is real.

| Try this | And this happens |
| --- | --- |
| Reload while I talk | The text goes on where it was |
| Kill the server | The transcript comes back whole |

A script of your own is this short:

\`\`\`ts
export default scenario(async (t) => {
  await t.say("Hello!");
});
\`\`\``;

const DEMOS: Record<string, Demo> = {
  hello: {
    about: "a thought, then Markdown",
    async play(t) {
      await t.think("A greeting. I should say what I am, and what is worth trying.");
      await t.say(GREETING);
    },
  },

  deploy: {
    about: "a tool that needs approval",
    async play(t) {
      await t.say("The build is green. I need your approval to ship it.");
      const call = await t.tool({
        name: "deploy",
        input: { env: "production", version: "1.4.2" },
        approval: true,
        progress: ["Uploading the bundle", "Switching traffic"],
        result: "1.4.2 is live in production",
      });
      await t.say(call.allowed ? "Deployed." : "Skipped. Production is unchanged.");
    },
  },

  refund: {
    about: "an approval that outlives a restart",
    async play(t) {
      await t.say("Order A-17 arrived broken. Restart the server if you like: I will wait.");
      const call = await t.tool({
        name: "refund",
        input: { order: "A-17", sum: 50 },
        approval: { editable: true },
        result: "The refund is on its way",
      });
      if (call.outcome === "unknown")
        await t.say("The refund was cut off. Check before you retry.");
      else await t.say(call.allowed ? `Refunded ${call.input.sum}.` : "Nothing was refunded.");
    },
  },

  manager: { about: "an approval that only a manager may give", play: askManager },

  several: { about: "three approvals at once", play: mailCustomers },

  deadline: { about: "an approval that expires", play: holdSeat },

  always: { about: "an approval that offers Always allow", play: runSuites },

  changed: { about: "an approval that is asked for again after a deploy", play: payOut },

  viewport: {
    about: "a tool that runs in the browser",
    async play(t) {
      const { result, error } = await t.clientTool("viewport");
      await t.say(error ?? `Your page reports ${String(result)}.`);
    },
  },

  survey: {
    about: "a choice, then free text",
    async play(t) {
      const size = await t.choose("Which size?", ["small", "medium", "large"]);
      const name = await t.ask("What name goes on the order?");
      await t.say(`One ${size} for ${name}.`);
    },
  },

  form: { about: "a form, which can be declined", play: askForServer },

  link: { about: "a page to sign in at", play: askToSignIn },

  edit: {
    about: "a diff",
    async play(t) {
      const path = "/project/src/greet.ts";
      const greet = (body: string): string =>
        `export function greet(name: string) {\n  ${body}\n}\n`;
      await t.tool({
        name: "edit",
        title: "Edit greet.ts",
        kind: "edit",
        input: { path },
        locations: [{ path, line: 2 }],
        diff: {
          path,
          oldText: greet('return "Hello " + name;'),
          newText: greet("return `Hello, ${name}!`;"),
        },
      });
      await t.say("`greet` now uses a template string.");
    },
  },

  team: {
    about: "children and a grandchild",
    async play(t) {
      await t.say("I will split this between two agents.");
      await t.spawn("researcher", "Find out why the build is slow.");
      await t.spawn("writer", "Draft the release notes.");
    },
  },

  plan: {
    about: "a plan that is worked through",
    async play(t) {
      const tasks = ["Read the failing test", "Fix the parser", "Run the suite"];
      for (let done = 0; done <= tasks.length; done++) {
        await t.plan(
          tasks.map((content, index) => ({
            content,
            status: index < done ? "completed" : index === done ? "in_progress" : "pending",
          })),
        );
        const title = tasks[done];
        if (title)
          await t.tool({
            name: "work",
            title,
            progress: ["Started", "Nearly there"],
            result: "done",
          });
      }
      await t.say("All three steps are done.");
    },
  },

  markdown: { about: "code, math, footnotes and terminal output", play: showMarkdown },

  files: { about: "a picture, and a file from a tool", play: sendFiles },

  context: { about: "what the app sent beside the prompt", play: showContext },

  compact: {
    about: "a full context, compacted",
    async play(t) {
      await t.usage({ used: 188_000, size: CONTEXT_WINDOW });
      await t.say("The context is nearly full, so I will summarise what came before.");
      await t.endMessage();
      await t.compact("The user has been trying out the demo. Nothing is left open.");
      await t.usage({ used: 2400, size: CONTEXT_WINDOW });
      await t.say("Compacted.");
    },
  },

  sources: {
    about: "a reply that cites its sources",
    async play(t) {
      await t.say("You can return any item within **30 days**, and we pay the postage.");
      await t.cite(
        { url: "https://example.com/help/returns", title: "Returns and refunds" },
        { url: "https://example.org/postage", title: "Postage" },
      );
    },
  },

  card: {
    about: "JSON for the app to render, revised as it goes",
    async play(t) {
      const steps = ["Ordered", "Packed", "Shipped", "Delivered"];
      for (const done of [1, 2, 3]) {
        await t.part("order", { id: "A-17", steps, done }, "A-17");
        if (done < 3) await t.sleep(400);
      }
      await t.say("Order A-17 has shipped, and should arrive tomorrow.");
    },
  },

  suggest: {
    about: "prompts to send next",
    async play(t) {
      await t.say("Here are some ways to go on.");
      await t.suggest(["Card for order A-17", "Sources for the return policy", "Plan the fix"]);
    },
  },

  commands: {
    about: "the `/` menu",
    play: (t) => t.say("Type `/` to see my commands. Each runs the script of that name."),
  },

  fail: {
    about: "a turn that fails",
    async play(t) {
      await t.say("Let me look that up");
      throw new Error("The model provider is overloaded");
    },
  },

  slow: {
    about: "streams until you stop it",
    async play(t) {
      await t.say("Counting until you stop me: ");
      for (let count = 1; ; count++) await t.say(`${count} `, { pace: 150 });
    },
  },

  steer: {
    about: "work that you can redirect with Send now",
    async play(t) {
      await t.say("I am painting the fence white. Send another colour, and press Send now.");
      let colour = "white";
      for (let plank = 1; plank <= PLANKS; plank++) {
        await t.tool({ name: "paint", title: `Paint plank ${plank} ${colour}`, result: "done" });
        await t.sleep(1500);
        const steer = await t.takeSteer();
        if (steer) await t.say(`Switching to ${(colour = steer.text)}.`);
      }
      await t.say("The fence is painted.");
    },
  },

  stream: {
    about: "`stream 5000` sends that many chunks, unpaced",
    async play(t, argument = "1000") {
      const length = Number(argument);
      if (!/^\d+$/.test(argument) || length > MAX_STREAM_CHUNKS) {
        throw new Error(
          `stream takes a whole number up to ${MAX_STREAM_CHUNKS}, as in: stream 5000`,
        );
      }
      await t.say(
        Array.from({ length }, (_, index) => `${index + 1} `),
        { pace: 0 },
      );
    },
  },
};

const profiler = scenario(async (t) => {
  await t.tool({
    name: "profile",
    progress: ["Cold build", "Warm build"],
    result: "type checking: 41 s",
  });
  await t.finish("Type checking takes 41 of the 50 seconds.");
});

const researcher = scenario(
  async (t) => {
    await t.say("I need measurements before I can say anything.");
    await t.spawn("profiler", "Profile the build.");
  },
  {
    subagents: { profiler },
    onChild: (t) => t.finish("The build is slow because of type checking."),
  },
);

const writer = scenario(async (t) => {
  await t.say("Version 1.4.2 starts faster, and fixes a crash on empty files.");
  await t.finish("The release notes are drafted.");
});

async function echo(t: ScriptTurn): Promise<void> {
  await t.say(["You said: ", t.text]);
  const list = Object.entries(DEMOS).map(([word, { about }]) => `- \`${word}\`: ${about}`);
  list.push("- `@coder` or `@reviewer`: a room of two agents");
  await t.say(["\n\nStart a prompt with one of these words:\n\n", list.join("\n")]);
}

function commandIn(prompt: string): { word: string; argument: string | undefined } {
  const [first = "", argument] = prompt.trim().split(/\s+/, 2);
  return { word: first.toLowerCase().replace(/^\/|[!,.:?]$/g, ""), argument };
}

const scripts = scenario(
  async (t) => {
    const { word, argument } = commandIn(t.text);
    const chosen = Object.hasOwn(DEMOS, word) ? DEMOS[word] : undefined;
    await t.usage({ used: Math.min(CONTEXT_WINDOW, 3200 * t.turn), size: CONTEXT_WINDOW });
    await acknowledgeFiles(t);
    if (chosen) await chosen.play(t, argument);
    else if (t.content.some(isTextBlock)) await echo(t);
  },
  {
    steerable: true,
    subagents: { researcher, writer },
    async onChild(t, { kind }) {
      if (kind === "finished") await t.say(`One of my team has reported: ${t.text}`);
    },
  },
);

/** What the server runs when it is given no agent. The prompt's first word picks the script. */
export const demo: Agent = {
  accepts: ["*/*"],
  steerable: true,
  durable: ({ text }) =>
    ["refund", "manager", "deadline", "changed"].includes(commandIn(text).word),
  models: ["demo-fast", "demo-smart"],
  commands: Object.entries(DEMOS).map(([name, { about }]) => ({
    name,
    description: about.replaceAll("`", ""),
  })),
  suggestions: ["Card for order A-17", "Sources for the return policy", "Suggest what to try"],
  members: demoRoom.members,
  subagents: { ...scripts.subagents, ...demoRoom.subagents },
  async run(turn) {
    await nameSession(turn);
    return (isForRoom(turn) ? demoRoom : scripts).run(turn);
  },
};

/** A demo word always plays its script. Other prompts follow a room's rules, once a member is in it. */
function isForRoom({ input: { text, origin, senderName = "" }, session }: Turn): boolean {
  const members = demoRoom.members?.map(({ id }) => id) ?? [];
  if (origin !== "user") return members.includes(senderName);
  const prompt = text.trim().replace(/^\/task\s/, "");
  const [first] = leadingNames(prompt).names;
  if (first !== undefined) return members.includes(first);
  if (Object.hasOwn(DEMOS, commandIn(text).word)) return false;
  return "addressed" in session.memory || addressedByPerson(prompt, members).to.length > 0;
}
