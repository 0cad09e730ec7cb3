import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { FamilyCallError } from "tantra-acp/server";
import { drained, family, serve } from "./serve.js";

const words = fc.array(fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 }), {
  minLength: 1,
  maxLength: 3,
});
const tool = fc.record(
  {
    name: fc.constantFrom("read", "edit"),
    approval: fc.boolean(),
    progress: words,
    result: fc.jsonValue({ maxDepth: 1 }),
    error: fc.constant("broken"),
    diff: fc.constant({ path: "/a.txt", oldText: "a\n", newText: "b\n" }),
  },
  { requiredKeys: ["name"] },
);
const call = (method, ...args) => fc.tuple(fc.constant(method), ...args);

function stepsAt(depth) {
  const kinds = [
    call("say", words),
    call("think", words),
    call("endMessage"),
    call("tools", fc.array(tool, { minLength: 1, maxLength: 3 })),
    call("choose", fc.constant("Size?"), fc.constant(["s", "m"])),
    call("ask", fc.constant("Name?")),
    call("usage", fc.record({ used: fc.nat(99), size: fc.constant(100) })),
    call("plan", fc.constant([{ content: "Look" }])),
    call("compact", fc.constantFrom("", "Summary")),
    call("end", fc.constantFrom("fail", "stall", "refusal", "finish")),
  ];
  if (depth < 2)
    kinds.push({
      weight: 2,
      arbitrary: call("child", stepsAt(depth + 1), fc.constantFrom("open", "secret")),
    });
  return fc.array(fc.oneof(...kinds), { minLength: 1, maxLength: 6 - 2 * depth });
}

/** A few prompts, each the JSON of the steps that `play` takes for it. */
export const prompts = fc.array(
  stepsAt(0).map((steps) => JSON.stringify(steps)),
  { minLength: 1, maxLength: 3 },
);

export async function play(t) {
  for (const [method, ...args] of JSON.parse(t.text)) {
    if (method === "child") {
      const childId = await t.spawn("helper", JSON.stringify(args[0]), args[1]);
      await t.status(childId);
      await t.send(childId, "[]").catch(ignoreRefusal);
    } else if (method !== "end") await t[method](...args);
    else if (args[0] === "fail") throw new Error("generated failure");
    else if (args[0] === "finish") await t.finish("done").catch(ignoreRefusal);
    else if (args[0] === "stall") await t.approve("Stall");
    else return args[0];
  }
}

function ignoreRefusal(error) {
  if (!(error instanceof FamilyCallError)) throw error;
}

/** Hides the children named secret and every fifth event, and masks what is said. */
export function censor(logged) {
  const { event, seq } = logged;
  if (event.name === "secret" || seq % 5 === 0) return null;
  if (event.type === "text_delta" || event.type === "text_part")
    event.text = event.text.replaceAll(/[a-m]/g, "*");
  return logged;
}

export const player = () => family(play, { onChild: (t) => t.say("Noted") });

/** Plays the prompts to a profile client and a plain one. */
export async function perform(texts, view) {
  const served = await serve({ agent: player(), view });
  const { client, id } = await served.open();
  const plain = await served.join(id, {}, "plain");
  await drive(served.runtime, id, texts);
  return { ...served, client, plain, id };
}

/** Plays the prompts, answering each ask in turn with yes and no, and cancelling at a stall. */
export async function drive(runtime, id, texts, betweenSteps = async () => {}) {
  const driver = await runtime.claimWriter(id);
  let answers = 0;
  for (const words of texts) await runtime.prompt(driver, { commandId: randomUUID(), text: words });

  // Through the Runtime, since the view hides some asks from every client.
  for (;;) {
    await drained();
    await betweenSteps();
    const { headers } = await runtime.readTree(id);
    if (headers.every(({ status }) => status === "idle")) break;
    const session = headers.find(({ pendingAsks }) => pendingAsks.length > 0);
    if (!session) continue;
    const [{ event }] = await runtime.readEvents(session.id, session.pendingAsks[0].seq - 1, 1);
    const response = {
      kind: event.request.kind,
      allow: answers++ % 2 === 0,
      selected: "m",
      text: "Ada",
    };
    const command = {
      commandId: randomUUID(),
      sessionId: session.id,
      askId: event.askId,
      response,
    };
    await runtime[event.request.title === "Stall" ? "cancel" : "answer"](driver, command);
  }
  await drained();
}
