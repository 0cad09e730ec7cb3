import { join as joinPath } from "node:path";
import { AccessDeniedError } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres } from "../cluster/support/index.js";
import { closing, tempDirectory, usePostgres } from "../journal/fixtures.js";
import { listen, ORIGIN } from "../transports/listen.js";
import { dial } from "./support/dial.js";
import { drained, NOT_FOUND, serve } from "./support/serve.js";
import { CAPABILITIES } from "./support/wire-client.js";

const BROWSER = { origin: ORIGIN, headers: { "user-agent": "Mozilla/5.0" } };
const OFTEN = { recheckMs: 20 };

const isOpen = async (client) => expect(await client.request("session/list", {})).toBeDefined();

describe("the key of a user", () => {
  async function keyOf(auth, speaks = CAPABILITIES.extended) {
    const hello = await (await serve()).attach(auth).initialize(speaks);
    return hello.capabilities._meta["tantra-acp"].user;
  }

  test("is the same on every server, differs between users, and names nobody", async () => {
    const key = await keyOf({ principal: "ada" });
    // Browsers have filed data under it, so it can never change.
    expect(key).toMatchInlineSnapshot(`"782169a0-2a52-5ae1-a16a-37fc06824141"`);
    expect(await keyOf({ principal: "ada", submittedBy: "ada" })).toBe(key);
    expect(await keyOf({ principal: { id: "ada", token: "new each time" } })).toBe(key);
    expect(await keyOf({ principal: "bob" })).not.toBe(key);
    expect(await keyOf({ principal: "u1", submittedBy: "Ada" })).not.toBe(
      await keyOf({ principal: "u2", submittedBy: "Ada" }),
    );
  });

  test("is given to a client of another version, and not by a server without users", async () => {
    const other = { _meta: { tantra: { version: 1 }, "tantra-acp": { version: 3 } } };
    expect(await keyOf({ principal: "ada" }, other)).toBe(await keyOf({ principal: "ada" }));
    expect(await keyOf({ principal: null })).toBeUndefined();
  });

  test("cannot be made for a principal that names nobody, and the log says what to do", async () => {
    const { url, logs, server } = await listen({ bind: () => ({ principal: { role: "admin" } }) });
    await expect(dial(url, BROWSER)).rejects.toThrow("403");
    expect(logs.join()).toContain("Give the auth a submittedBy");
    expect(() => server.connect({}, { principal: {} })).toThrow(
      "cannot tell this user from another",
    );
  });
});

describe("bind is asked again", () => {
  test.each([
    ["refuses", () => Promise.reject(new AccessDeniedError()), 1008],
    ["names another user", () => ({ principal: "bob" }), 1008],
    ["fails", () => Promise.reject(new Error("No database")), 1011],
    ["hangs", () => new Promise(() => {}), 1011],
  ])("and the socket closes if it %s", async (_name, later, code) => {
    const bind = vi.fn(() => ({ principal: "ada" }));
    const client = await (await listen({ bind }, OFTEN)).connect();
    await expect.poll(() => bind.mock.calls.length).toBeGreaterThan(2);
    await isOpen(client);
    bind.mockImplementation(later);
    expect(await client.closed()).toBe(code);
  });

  test("every 30 s by default, and not at all with expiresAt", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    try {
      const expiresAt = new Date(Date.now() + 3_600_000);
      const binds = [{}, { expiresAt }].map((end) => vi.fn(() => ({ principal: "ada", ...end })));
      const clients = [];
      for (const bind of binds) clients.push(await (await listen({ bind })).connect());
      for (const [ms, calls] of [
        [15_000, [1, 1]],
        [14_999, [1, 1]],
        [1, [2, 1]],
      ]) {
        vi.advanceTimersByTime(ms);
        // The second round trip follows the answer to a ping.
        for (const client of [...clients, ...clients]) await isOpen(client);
        expect(binds.map(({ mock }) => mock.calls.length)).toEqual(calls);
      }
    } finally {
      vi.useRealTimers();
    }
  });

  test("and policy then goes by the user's new roles", async () => {
    let reader = true;
    const { connect } = await listen(
      { bind: () => ({ principal: { id: "ada", reader } }) },
      { ...OFTEN, policy: ({ auth }) => auth.principal.reader },
    );
    const client = await connect();
    await client.newSession();
    reader = false;
    expect(await client.closed()).toBe(1008);
  });
});

test("a browser that bind refuses is told so by 1008, and any other client by 403", async () => {
  const { url } = await listen({ bind: () => Promise.reject(new AccessDeniedError()) });
  const browser = await dial(url, BROWSER);
  expect(await browser.closed()).toBe(1008);
  await expect(dial(url, { origin: ORIGIN })).rejects.toThrow("403");
  await expect(dial(url, { ...BROWSER, origin: "https://other.example" })).rejects.toThrow("403");
});

describe("policy is asked again", () => {
  test("and a reader who has lost access hears no more, while the owner goes on", async () => {
    const readers = new Set(["ada", "bob"]);
    const policy = ({ auth }) => readers.has(auth.principal);
    const { open, join, connect } = await serve({ ...OFTEN, policy });
    const { client, id } = await open();
    const reader = await join(id, {}, "profile", { principal: "bob" });
    readers.delete("bob");
    expect(await reader.closed()).toBe("aborted");
    await isOpen(client);
    const again = await connect("profile", { principal: "bob" });
    await expect(again.resume(id)).rejects.toMatchObject(NOT_FOUND);
  });

  test("with the _meta that opened the session, and for an open child too", async () => {
    let childrenShown = true;
    const policy = vi.fn(
      ({ auth, meta, actor }) =>
        auth.principal === "ada" || (meta.link === "shared" && (childrenShown || !actor.parentId)),
    );
    const { open, join, rested } = await serve({ ...OFTEN, policy });
    const { client, id } = await open();
    await client.prompt(id, "spawn hello");
    const [childId] = await rested(id);
    const link = { _meta: { link: "shared" } };
    const reader = await join(id, link, "profile", { principal: "bob" });
    await reader.resume(childId, link);
    const asked = () => policy.mock.calls.filter(([{ actor }]) => actor.id === childId).length;
    await expect.poll(asked).toBeGreaterThan(2);
    await isOpen(reader);
    childrenShown = false;
    expect(await reader.closed()).toBe("aborted");
  });
});

describe("disconnect", () => {
  /** With this lease no sweep comes within a test. */
  async function closesEverywhere(stores, leaseMs = 600_000) {
    const [here, there] = await Promise.all(stores.map((store) => listen({}, { store, leaseMs })));
    for (let round = 0; round < 2; round++) {
      const tabs = [await here.connect(), await there.connect()];
      const other = await there.open("profile", { principal: "bob" });
      await here.server.disconnect("ada");
      expect(await Promise.all(tabs.map((tab) => tab.closed()))).toEqual([1008, 1008]);
      await isOpen(other.client);
    }
    // An earlier disconnection does not hit one who has signed in since.
    const back = await there.connect();
    await back.newSession();
    await isOpen(back);
    expect([...here.logs, ...there.logs]).toEqual([]);
  }

  test.each([
    ["memory", () => "memory"],
    ["SQLite", () => joinPath(tempDirectory(), "sessions.db")],
  ])("closes one user's sockets on every Runtime of a store in %s", async (_name, location) => {
    const store = closing(await openStore(location()));
    await closesEverywhere([store, store]);
  });

  describe.skipIf(!hasPostgres("disconnecting on PostgreSQL"))("on PostgreSQL", () => {
    const postgres = usePostgres();
    async function twoStores() {
      const url = await postgres().createDatabase();
      return [closing(await openStore(url)), closing(await openStore(url))];
    }

    test("reaches every worker", async () => closesEverywhere(await twoStores()));

    test("reaches a worker that misses the notification", async () => {
      const stores = await twoStores();
      stores[1].watch = () => () => {};
      await closesEverywhere(stores, 3000);
    });
  });

  test("takes any id that the user goes by, and lets accepted work go on", async () => {
    const { server, open, gate, rested, events } = await serve();
    const { client, id } = await open("profile", { principal: { id: 7 }, submittedBy: "ada" });
    await client.prompt(id, "hold");
    await gate().reached;
    await server.disconnect(7);
    expect(await client.closed()).toBe("aborted");
    gate().open();
    await rested(id);
    await drained();
    expect(JSON.stringify(await events(id, "turn_completed"))).not.toBe("[]");
    await expect(server.disconnect(undefined)).rejects.toThrow("takes a user's id");
  });
});
