import { AskDeclinedError } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { drained, serve } from "./support/serve.js";
import { accept, CAPABILITIES, select, START } from "./support/wire-client.js";

const ANSWERS = CAPABILITIES.extended;
const ADA = { principal: "ada", submittedBy: "Ada" };
const DECLINE = { action: "decline" };
const extra = (result, fields) => ({ ...result, _meta: { "tantra-acp": fields } });

const SERVER = {
  type: "object",
  properties: {
    port: { type: "integer", minimum: 1, default: 80 },
    admin: { type: "string", format: "email" },
    tls: { type: "boolean" },
  },
  required: ["admin"],
};

/** Runs a script up to its first ask. `outcome` waits for what the script returned. */
async function asking(script, speaks = ANSWERS, options = {}) {
  let returned;
  const world = await serve({ script: async (t) => void (returned = await script(t)), ...options });
  const { client, id } = await world.open(speaks, ADA);
  await client.prompt(id, "go");
  const outcome = () => world.rested(id).then(() => returned);
  const isPending = async () => {
    await drained();
    return (await world.runtime.header(id)).pendingAsks.length > 0;
  };
  return { ...world, client, id, outcome, isPending, ask: await client.frame({ id: 0 }) };
}

const refund = (approval) => (t) =>
  t.tool({ name: "refund", input: { sum: 50 }, approval, run: ({ input }) => input.sum });

describe("an approval", () => {
  test("can be denied with a reason, which the agent and the transcript get", async () => {
    const { client, ask, outcome } = await asking(refund(true));
    client.respond(ask, extra(select("deny"), { reason: " Ask finance first " }));
    expect(await outcome()).toMatchObject({ allowed: false, reason: "Ask finance first" });
    expect(client.ofKind("tool_call_update").at(-1).rawOutput).toBe(
      "denied by user: Ask finance first",
    );
    expect(client.ofKind("_tantra_acp_question")).toMatchObject([
      { question: { title: "Run refund?", toolCallId: ask.params.subject.toolCall.toolCallId } },
      { answer: { allow: false, reason: "Ask finance first", by: "Ada" } },
    ]);
  });

  test("runs with an edit, which policy sees and the transcript shows", async () => {
    const seen = [];
    const policy = ({ response }) => !response || seen.push(response) > 0;
    const { client, ask, outcome } = await asking(refund({ editable: true }), ANSWERS, { policy });
    expect(ask.params._meta["tantra-acp"]).toEqual({ editable: true });
    client.respond(ask, extra(select("allow"), { input: { sum: 20 } }));
    expect(await outcome()).toMatchObject({ input: { sum: 20 }, result: 20 });
    expect(seen).toEqual([{ kind: "approval", allow: true, input: { sum: 20 } }]);
    const inputs = client.ofKind("tool_call_update").flatMap(({ rawInput }) => rawInput ?? []);
    expect(inputs).toEqual([{ sum: 50 }, { sum: 20 }]);
  });

  test.each([
    ["the agent did not allow", true, () => true],
    ["policy refuses", { editable: true }, ({ response }) => !(response?.input?.sum > 50)],
  ])("is not answered by an edit that %s", async (_, approval, policy) => {
    const { client, ask, isPending, events, id } = await asking(refund(approval), ANSWERS, {
      policy,
    });
    client.respond(ask, extra(select("allow"), { input: { sum: 5000 } }));
    expect(await isPending()).toBe(true);
    expect(await events(id, "tool_call_started")).toEqual([]);
  });
});

describe("a declined question", () => {
  test("throws in the agent", async () => {
    const { client, ask, outcome } = await asking((t) => t.ask("Name?").catch((error) => error));
    client.respond(ask, DECLINE);
    expect(await outcome()).toBeInstanceOf(AskDeclinedError);
  });

  test("ends the turn without a failure if the agent does not catch it", async () => {
    const { client, ask, outcome, runtime, id, logs } = await asking((t) => t.choose("?", ["a"]));
    client.respond(ask, DECLINE);
    expect(await outcome()).toBeUndefined();
    expect((await runtime.header(id)).lastTurn.type).toBe("turn_completed");
    expect(client.ofKind("_tantra_acp_question").at(-1).answer).toEqual({
      declined: true,
      by: "Ada",
    });
    expect(logs).toEqual([]);
  });

  test("answers nothing from a client without the extensions", async () => {
    const { client, ask, isPending } = await asking((t) => t.ask("Name?"), "profile");
    client.respond(ask, DECLINE);
    expect(await isPending()).toBe(true);
    expect(client.ofKind("_tantra_acp_question")).toEqual([]);
  });
});

describe("a form", () => {
  const form = (t) => t.form("Where?", SERVER).then((values) => values ?? "declined");

  test.each([ANSWERS, "plain"])("is one ask, with its defaults filled in", async (speaks) => {
    const { client, ask, outcome } = await asking(form, speaks);
    expect(ask.params).toMatchObject({ message: "Where?", requestedSchema: SERVER });
    client.respond(ask, accept({ admin: "ada@example.com" }));
    expect(await outcome()).toEqual({ port: 80, admin: "ada@example.com" });
  });

  test.each([ANSWERS, "plain"])("can be declined", async (speaks) => {
    const { client, ask, outcome } = await asking(form, speaks);
    client.respond(ask, DECLINE);
    expect(await outcome()).toBe("declined");
  });

  test.each([{}, { admin: "ada" }, { admin: "a@b", port: 0 }, { admin: "a@b", root: true }])(
    "is not answered by %j",
    async (content) => {
      const { client, ask, isPending } = await asking(form);
      client.respond(ask, accept(content));
      expect(await isPending()).toBe(true);
    },
  );

  test("is put field by field to a client that knows no forms", async () => {
    const { client, ask, outcome } = await asking(form, "profile");
    client.respond(ask, accept({ choice: "Answer" }));
    const messages = [];
    for (const content of [{ choice: "Skip" }, { text: "x" }, { text: "a@b" }, { choice: "No" }]) {
      const next = await client.frame({ id: messages.length + 1 });
      messages.push(next.params.message);
      client.respond(next, accept(content));
    }
    expect(await outcome()).toEqual({ port: 80, admin: "a@b", tls: false });
    expect(messages[2]).toBe("Where?\nadmin\nIt must be a valid email.");
  });

  test("is not answered by a number that would be rounded", async () => {
    const { client, ask, isPending } = await asking(form, "plain");
    const result = '{"action":"accept","content":{"admin":"a@b","port":2512292042121000001}}';
    client.sendText(`{"jsonrpc":"2.0","id":${JSON.stringify(ask.id)},"result":${result}}`);
    expect(await isPending()).toBe(true);
  });

  test("is read exactly when it is put field by field", async () => {
    const properties = {
      env: { type: "string", title: "Where?", oneOf: [{ const: "p", title: "Production" }] },
      note: { type: "string" },
      sum: { type: "number", minimum: 1 },
      tags: { type: "array", items: { type: "string", enum: ["a", "Done", "c"] } },
    };
    const schema = { type: "object", properties, required: ["env", "sum"] };
    const { client, outcome } = await asking((t) => t.form("Set up", schema), "profile");
    const sums = ["0", "0x10", "1.000", "2512292042121000001", "2.5"].map((text) => ({ text }));
    const picks = (...all) => all.map((choice) => ({ choice }));
    const replies = [
      ...picks("Answer", "Production", "Skip"),
      ...sums,
      ...picks("2. Done", "Done"),
    ];
    for (const [id, content] of replies.entries()) {
      await expect.poll(() => client.asks.length).toBe(id + 1);
      client.respond(client.asks[id], accept(content));
    }
    expect(await outcome()).toEqual({ env: "p", sum: 2.5, tags: ["Done"] });
    expect(new Set(client.asks.map(({ params }) => params._meta.tantra.askId)).size).toBe(10);
  });

  test("with a nested field fails the turn, and names the field", async () => {
    const schema = { type: "object", properties: { address: { type: "object" } } };
    const { open, rested, runtime } = await serve({ script: (t) => t.form("Where?", schema) });
    const { client, id } = await open();
    await client.prompt(id, "go");
    await rested(id);
    expect((await runtime.header(id)).lastTurn.error).toContain("properties.address.type");
  });
});

describe("a link", () => {
  const url = "https://example.com/sign-in";
  const visit = (t) => t.visit("Sign in", url);

  test("is ACP's URL question for a client that takes those", async () => {
    const { client, ask, outcome } = await asking(visit, { elicitation: { url: {} } });
    expect(ask.params).toMatchObject({ mode: "url", message: "Sign in", url });
    client.respond(ask, { action: "accept" });
    expect(await outcome()).toBe(true);
  });

  test("is an approval that shows the address for any other", async () => {
    const { client, ask, outcome } = await asking(visit, "profile");
    expect(ask.params).toMatchObject({ title: "Sign in", description: url });
    client.respond(ask, select("deny"));
    expect(await outcome()).toBe(false);
  });

  test("must be to the web", async () => {
    const { open, rested, runtime } = await serve({ script: (t) => t.visit("?", "javascript:1") });
    const { client, id } = await open();
    await client.prompt(id, "go");
    await rested(id);
    expect((await runtime.header(id)).lastTurn.error).toContain("malformed at url");
  });
});

test("the answer to a question that view hides is hidden too", async () => {
  let hides = false;
  const view = (logged) => (hides && logged.event.type === "ask_raised" ? null : logged);
  const { client, ask, outcome, join, id } = await asking((t) => t.ask("PIN?"), ANSWERS, { view });
  client.respond(ask, accept({ text: "open sesame" }));
  await outcome();
  const replay = async () =>
    JSON.stringify((await join(id, { replayFrom: START }, ANSWERS)).frames);
  expect(await replay()).toContain("open sesame");
  hides = true;
  expect(await replay()).not.toContain("open sesame");
});
