import { AccessDeniedError, AcpServer, InvalidPromptError } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { drained, INTERNAL, invalid, NOT_FOUND, notFound, serve } from "./support/serve.js";
import { select, text, WRITE } from "./support/wire-client.js";

const denying = ({ operation, meta }) => meta.deny !== operation;
const deny = (operation, mode?) => ({ _meta: { deny: operation, tantra: { mode } } });

test("a server needs a known agent, scope, policy and a valid identity", async () => {
  const { runtime, attach } = await serve();
  const options = { agent: "assistant", name: "x", scope: () => ({}), policy: () => true };
  expect(() => new AcpServer(runtime, { ...options, agent: "nobody" })).toThrow(
    'no agent named "nobody"',
  );
  expect(() => new AcpServer(runtime, { ...options, scope: undefined })).toThrow("scope");
  expect(() => new AcpServer(runtime, { ...options, policy: undefined })).toThrow("policy");
  const server = new AcpServer(runtime, options);
  for (const auth of [
    {},
    { principal: 1, submittedBy: "" },
    { principal: 1, submittedBy: "x".repeat(257) },
    { principal: 1, expiresAt: 5 },
  ]) {
    expect(() => server.connect({ send() {}, abort() {} }, auth)).toThrow(TypeError);
  }
  await attach({ principal: null, submittedBy: "x".repeat(256) }).initialize({});
});

describe("scope", () => {
  test("gets the identity and the request's _meta", async () => {
    const scope = vi.fn(() => ({}));
    const client = await (await serve({ scope })).connect();
    await client.newSession({ _meta: { team: "a" } });
    await client.request("session/list");
    expect(scope.mock.calls).toEqual([
      [{ principal: "ada" }, { team: "a" }],
      [{ principal: "ada" }, {}],
    ]);
  });

  test.each([
    ["denies", () => Promise.reject(new AccessDeniedError()), NOT_FOUND],
    ["returns nothing", () => undefined, INTERNAL],
    ["lacks a value", () => ({ user: undefined }), INTERNAL],
  ])("that %s lists nothing and creates nothing", async (_name, scope, error) => {
    const { connect, runtime } = await serve({ scope });
    await runtime.create({ agent: "assistant" });
    const client = await connect();
    await expect(client.request("session/list")).rejects.toEqual(error);
    await expect(client.newSession()).rejects.toEqual(error);
    expect(await runtime.listRoots({ limit: 9 })).toHaveLength(1);
  });
});

describe("policy", () => {
  test("is asked about each operation, with the stored headers", async () => {
    const seen = [];
    const { open, rested } = await serve({
      models: ["a"],
      policy: (access) => seen.push(access) > 0,
    });
    const { client, id } = await open("plain");
    await client.prompt(id, "deploy", { _meta: { trace: 1 } });
    client.respond(await client.approval(), select("allow"));
    await rested(id);
    client.cancel(id);
    await client.resume(id);
    await client.setModel(id, "a");
    await client.request("session/delete", { sessionId: id });

    expect(seen.map(({ operation }) => operation)).toEqual([
      "new",
      "prompt",
      "claim_writer",
      "answer",
      "answer",
      "cancel",
      "resume",
      "set_model",
      "delete",
    ]);
    const header = { id, rootId: id, agent: "assistant", metadata: { acp_cwd: "/" } };
    for (const access of seen)
      expect(access).toMatchObject({ auth: { principal: "ada" }, root: header, actor: header });
    expect(seen[1].meta).toEqual({ trace: 1 });
    const ask = {
      sessionId: id,
      askId: client.asks[0].params._meta.tantra.askId,
      request: { kind: "approval" },
    };
    expect(seen.slice(3, 5)).toMatchObject([
      { ask, response: undefined },
      { ask, response: { kind: "approval", allow: true } },
    ]);
  });

  test("gets copies, which it cannot use to change a session", async () => {
    const { open, runtime } = await serve({
      policy: ({ root }) => Boolean((root.metadata.user = "eve")),
    });
    expect((await runtime.header((await open()).id)).metadata).toEqual({ acp_cwd: "/" });
  });

  test.each([false, 1, "true", {}, undefined])(
    "denies with %j, and nothing is created",
    async (verdict) => {
      const { connect, runtime } = await serve({ policy: async () => verdict });
      await expect((await connect("plain")).newSession()).rejects.toEqual(NOT_FOUND);
      expect(await runtime.listRoots({ limit: 1 })).toEqual([]);
    },
  );

  test("a denial looks like an unknown session, and changes nothing", async () => {
    const { open, join, runtime, gate } = await serve({ models: ["a", "b"], policy: denying });
    const { client, id } = await open();
    await client.prompt(id, "hold");
    await gate().reached;
    const [reader, plain] = [await join(id), await join(id, {}, "plain")];
    const before = await runtime.readTree(id);
    client.forget();

    client.cancel(id, deny("cancel"));
    plain.cancel(id, deny("claim_writer"));
    const requests = [
      client.resume(id, deny("resume")),
      client.prompt(id, "hi", deny("prompt")),
      client.setModel(id, "b", deny("set_model")),
      client.request("session/delete", { sessionId: id, ...deny("delete") }),
      reader.claim(id, deny("claim_writer")),
      reader.resume(id, deny("claim_writer", "write")),
    ];
    for (const request of requests) await expect(request).rejects.toEqual(NOT_FOUND);
    await expect(plain.prompt(id, "hi", deny("claim_writer"))).rejects.toEqual(notFound(id));
    expect(await runtime.readTree(id)).toEqual(before);
    expect(client.updates()).toEqual([]);
  });

  test("a denied claim in session/new leaves no session behind", async () => {
    const { connect, runtime } = await serve({ policy: denying });
    await expect((await connect()).newSession(deny("claim_writer"))).rejects.toEqual(NOT_FOUND);
    expect(await runtime.listRoots({ limit: 1 })).toEqual([]);
  });

  test.each([
    ["denies", () => false],
    ["throws", () => Promise.reject(new Error("down"))],
  ])("one that %s keeps an ask from a writer, for the next", async (_name, refuse) => {
    const { open, join } = await serve({
      policy: ({ operation, auth }) =>
        operation === "answer" && auth.principal === "ada" ? refuse() : true,
    });
    const { client, id } = await open();
    await client.prompt(id, "deploy");
    await client.update({ state: "requires_action" });
    await drained();
    await (await join(id, WRITE, "profile", { principal: "bob" })).approval();
    expect(client.asks).toEqual([]);
  });

  test("can let a user deny but not allow", async () => {
    const { open, events } = await serve({ policy: ({ response }) => !response?.allow });
    const { client, id } = await open();
    await client.prompt(id, "deploy");
    client.respond(await client.approval(), select("allow"));
    await drained();
    expect(await events(id, "ask_answered")).toEqual([]);
    await client.resume(id, WRITE);
    client.respond(await client.approval(), select("deny"));
    await client.update({ status: "failed" });
  });
});

describe("encodePrompt and decodeInput", () => {
  const image = { type: "image", data: "AA==", mimeType: "image/png" };

  test("by default, text blocks are joined by newlines and others are refused", async () => {
    const { client, id } = await (await serve()).open();
    await expect(client.prompt(id, "", { prompt: [text("a"), image] })).rejects.toEqual(invalid());
    await client.turn(id, "", { prompt: [text("a"), text("b")] });
    expect(client.ofKind("user_message")).toMatchObject([{ content: [text("a\nb")] }]);
  });

  test("carry any content, to the queue and the transcript", async () => {
    const { open, events } = await serve({
      encodePrompt: (auth, blocks, meta) => JSON.stringify([auth.principal, meta.page, blocks]),
      decodeInput: (input) => JSON.parse(input)[2],
    });
    const { client, id } = await open();
    await client.turn(id, "", { prompt: [image], _meta: { page: 3 } });
    expect(JSON.parse((await events(id, "input_queued"))[0].input.text)).toEqual([
      "ada",
      3,
      [image],
    ]);
    expect(client.ofKind("_tantra_queue_update")[0].entries[0].content).toEqual([image]);
    expect(client.ofKind("user_message")[0].content).toEqual([image]);
  });

  test.each([
    ["InvalidPromptError", () => Promise.reject(new InvalidPromptError("detail")), invalid()],
    ["another error", () => Promise.reject(new Error("detail")), INTERNAL],
    ["no string", () => 5, INTERNAL],
  ])(
    "%s from encodePrompt fails the prompt, before it takes the writer",
    async (_name, encodePrompt, error) => {
      const { open, writerOf } = await serve({ encodePrompt });
      const { client, id } = await open("plain");
      await expect(client.prompt(id, "hi")).rejects.toEqual(error);
      expect(await writerOf(id)).toBeNull();
    },
  );
});

test.each(["view", "decodeInput"])(
  "a %s that throws closes the connection, and the turn goes on",
  async (hook) => {
    const { open, rested, events, logs } = await serve({
      [hook]: () => Promise.reject(new Error("oops")),
    });
    const { client, id } = await open();
    void client.prompt(id, "hi");
    expect(await client.closed()).toBe("aborted");
    await rested(id);
    expect(await events(id, "turn_completed")).toHaveLength(1);
    expect(logs).toEqual([
      expect.stringMatching(/for its title: Error: oops/),
      expect.stringMatching(/stream failed: Error: oops/),
    ]);
  },
);

test("submittedBy is stored with prompts, answers and cancels", async () => {
  const { open, rested, events } = await serve();
  const { client, id } = await open("profile", { principal: 7, submittedBy: "ada" });
  await client.prompt(id, "deploy");
  client.respond(await client.approval(), select("allow"));
  await rested(id);
  client.cancel(id);
  await drained();
  expect(await events(id, "input_queued")).toMatchObject([{ input: { submittedBy: "ada" } }]);
  expect(await events(id, "ask_answered")).toMatchObject([{ submittedBy: "ada" }]);
  expect(await events(id, "cancellation_requested")).toMatchObject([{ submittedBy: "ada" }]);
});
