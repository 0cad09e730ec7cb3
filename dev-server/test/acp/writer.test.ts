import { describe, expect, test, vi } from "vitest";
import { failing } from "./support/flaky-store.js";
import {
  CANCELLED,
  drained,
  INTERNAL,
  invalid,
  latch,
  NOT_FOUND,
  serve,
  UNAVAILABLE,
  WRITER_REQUIRED,
} from "./support/serve.js";
import { after, select, START, tantra, WRITE } from "./support/wire-client.js";

const reasons = (client) => client.ofKind("_tantra_writer").map(({ reason }) => reason);
const READ = tantra({ mode: "read" });

describe("a plain client", () => {
  test("starts as a reader, whatever its mode, and takes the writer with its first prompt", async () => {
    const { open, join } = await serve();
    const { client, id } = await open();
    const plain = await join(id, WRITE, "plain");
    expect(reasons(client)).toEqual([]);
    await plain.turn(id, "hi");
    expect(client.ofKind("_tantra_writer")).toEqual([
      { sessionUpdate: "_tantra_writer", writer: false, reason: "replaced" },
    ]);
    expect(JSON.stringify(plain.frames)).not.toMatch(/_tantra_|cursor/);
  });

  test("keeps reading once fenced; its next prompt fails, and the one after takes the writer back", async () => {
    const { open, join } = await serve();
    const { client, id } = await open("plain");
    await client.turn(id, "one");
    const other = await join(id, {}, "plain");
    await other.turn(id, "two");
    await expect(client.prompt(id, "lost")).rejects.toEqual(WRITER_REQUIRED);
    await client.turn(id, "three");
    expect(client.ofKind("user_message").map(({ content }) => content[0].text)).toEqual([
      "one",
      "two",
      "three",
    ]);
    await expect(other.prompt(id, "lost")).rejects.toEqual(WRITER_REQUIRED);
  });

  describe.each(["has heard", "has not heard yet"])("that %s that it is fenced", (state) => {
    async function fenced() {
      const served = await serve();
      const { client, id } = await served.open("plain");
      if (state !== "has heard") client.backlog = new Promise(() => {});
      await client.prompt(id, "hold");
      await served.gate().reached;
      return { client, id, other: await served.join(id, WRITE) };
    }

    test("fails exactly one prompt", async () => {
      const { client, id } = await fenced();
      await expect(client.prompt(id, "a")).rejects.toEqual(WRITER_REQUIRED);
      expect(await client.prompt(id, "b")).toHaveProperty("messageId");
    });

    test("takes the writer with a cancel", async () => {
      const { client, id, other } = await fenced();
      client.cancel(id);
      await other.update({ stopReason: "cancelled" });
      expect(reasons(other)).toEqual(["claimed", "replaced"]);
    });
  });

  test("has no claim method", async () => {
    const { client, id } = await (await serve()).open("plain");
    await expect(client.claim(id)).rejects.toEqual({ code: -32601, message: "Method not found" });
  });
});

describe("a profile client", () => {
  test("never claims by prompting or cancelling", async () => {
    const { connect, writerOf } = await serve();
    const client = await connect();
    const id = await client.newSession(READ);
    client.cancel(id);
    for (const words of ["a", "b"])
      await expect(client.prompt(id, words)).rejects.toEqual(WRITER_REQUIRED);
    expect(client.ofKind("_tantra_notice")).toEqual([
      {
        sessionUpdate: "_tantra_notice",
        level: "warning",
        code: "writer_required",
        message: "Writer required",
      },
    ]);
    expect(await writerOf(id)).toBeNull();
  });

  test.each(["admin", null, 1])("is refused the mode %j", async (mode) => {
    const { client, id } = await (await serve()).open();
    await expect(client.newSession(tantra({ mode }))).rejects.toEqual(invalid("Invalid mode"));
    await expect(client.resume(id, tantra({ mode }))).rejects.toEqual(invalid("Invalid mode"));
  });

  test("resumes as a reader, and hears `claimed` after its claim's response", async () => {
    const { open, join } = await serve();
    const { client, id } = await open();
    const other = await join(id);
    expect([reasons(client), reasons(other)]).toEqual([[], []]);
    other.forget();
    expect(await other.claim(id)).toEqual({});
    await drained();
    expect(other.outline).toEqual(["result", "_tantra_writer"]);
    expect([reasons(client), reasons(other)]).toEqual([["replaced"], ["claimed"]]);
    await expect(client.prompt(id, "hi")).rejects.toEqual(WRITER_REQUIRED);
    expect(reasons(await join(id, { replayFrom: START }))).toEqual([]);
  });

  test("a claim by the writer does nothing, and asks no policy", async () => {
    const policy = vi.fn(() => true);
    const { client, id } = await (await serve({ policy })).open();
    await client.prompt(id, "deploy");
    await client.approval();
    client.forget();
    policy.mockClear();
    await client.claim(id);
    await drained();
    expect(client.outline).toEqual(["result"]);
    expect(policy).not.toHaveBeenCalled();
  });

  test("of many simultaneous claims, exactly one is left standing", async () => {
    const { open, join } = await serve();
    const { id } = await open();
    const clients = await Promise.all(Array.from({ length: 5 }, () => join(id)));
    await Promise.all(clients.map((client) => client.claim(id)));
    await drained();
    const writers = clients.filter((client) => reasons(client).at(-1) === "claimed");
    expect(writers).toHaveLength(1);
    await writers[0].turn(id, "hi");
  });
});

describe("resuming an open session", () => {
  async function writing(options?) {
    const served = await serve(options);
    return { ...served, ...(await served.open()) };
  }

  /** The session is open, streams each update once, and still has the writer. */
  async function expectWorking(client, id) {
    await client.turn(id, "hi");
    expect(client.ofKind("user_message")).toHaveLength(1);
  }

  test("to write says `claimed` and never `replaced`, and asks again", async () => {
    const { client, id } = await writing();
    await client.prompt(id, "deploy");
    const first = await client.approval();
    await client.resume(id, WRITE);
    await client.frame({ method: "$/cancel_request", params: { requestId: first.id } });
    client.respond(await client.approval(), select("allow"));
    await client.update({ stopReason: "end_turn" });
    expect(reasons(client)).toEqual(["claimed"]);
    expect(client.updates().filter(({ status }) => status === "completed")).toHaveLength(1);
  });

  test("to read frees the writer without a word", async () => {
    const { client, id, writerOf } = await writing();
    await client.resume(id);
    await expect(client.prompt(id, "hi")).rejects.toEqual(WRITER_REQUIRED);
    expect([reasons(client), await writerOf(id)]).toEqual([[], null]);
  });

  test("closes its children", async () => {
    const { client, id, rested } = await writing();
    await client.prompt(id, "spawn hi");
    const [sessionId] = await rested(id);
    await client.resume(sessionId);
    await client.resume(id);
    await expect(client.request("session/close", { sessionId })).rejects.toEqual(NOT_FOUND);
  });

  test("with a rejected replayFrom leaves it untouched", async () => {
    const { client, id } = await writing();
    await expect(client.resume(id, { replayFrom: after("9.0") })).rejects.toMatchObject({
      code: -32602,
    });
    await expectWorking(client, id);
  });

  test("with a denied claim leaves it untouched", async () => {
    const { client, id } = await writing({
      policy: ({ operation, meta }) => meta.deny !== operation,
    });
    await expect(
      client.resume(id, { _meta: { deny: "claim_writer", ...WRITE._meta } }),
    ).rejects.toEqual(NOT_FOUND);
    await expectWorking(client, id);
  });

  test("with a claim that fails before it lands leaves it untouched", async () => {
    const { client, id, store } = await writing();
    store.beforeCommit = failing(1);
    await expect(client.resume(id, WRITE)).rejects.toEqual(UNAVAILABLE);
    await expectWorking(client, id);
  });

  test("cancelled before the claim lands leaves it untouched", async () => {
    const slow = latch();
    const { client, id } = await writing({
      policy: async ({ operation, meta }) => (
        meta.tantra && operation === "claim_writer" && (await slow.pass()),
        true
      ),
    });
    const resuming = client.resume(id, WRITE);
    await slow.reached;
    resuming.cancel();
    await expect(resuming).rejects.toEqual(CANCELLED);
    slow.open();
    await drained();
    await expectWorking(client, id);
  });

  test("with a claim whose reply is lost fails, and fences it", async () => {
    const { client, id, store, writerOf } = await writing();
    store.afterCommit = failing(1);
    await expect(client.resume(id, WRITE)).rejects.toEqual(UNAVAILABLE);
    await drained();
    expect([reasons(client), await writerOf(id)]).toEqual([["replaced"], null]);
    await client.claim(id);
    await expectWorking(client, id);
  });

  test("cancelled in mid-claim fails, and fences it", async () => {
    const slow = latch();
    const { client, id, store, writerOf } = await writing();
    store.afterCommit = slow.pass;
    const resuming = client.resume(id, WRITE);
    await slow.reached;
    resuming.cancel();
    await expect(resuming).rejects.toEqual(CANCELLED);
    slow.open();
    await drained();
    expect([reasons(client), await writerOf(id)]).toEqual([["replaced"], null]);
  });

  test("cancelled after the claim completes all the same", async () => {
    const slow = latch();
    const { client, id, store } = await writing();
    store.beforeRead = (operation) => operation === "readEvents" && slow.pass();
    const resuming = client.resume(id, { replayFrom: START, ...WRITE });
    await slow.reached;
    resuming.cancel();
    await drained();
    slow.open();
    expect(await resuming).toEqual({});
    await expectWorking(client, id);
  });

  test("with a replay that fails closes it, and leaves no writer", async () => {
    const { client, id, store, writerOf } = await writing();
    store.beforeRead = failing(1, (operation) => operation === "readEvents", new Error("disk"));
    await expect(client.resume(id, { replayFrom: START, ...WRITE })).rejects.toEqual(INTERNAL);
    await expect(client.prompt(id, "hi")).rejects.toEqual(NOT_FOUND);
    expect(await writerOf(id)).toBeNull();
  });
});
