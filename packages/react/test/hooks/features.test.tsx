/** A page with only `useSession` has no feature installed, and loads each at its first use. */
import { renderHook } from "@testing-library/react";
import { AcpProvider, useAllowances, useSession } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { expect, onTestFinished, test, vi } from "vitest";
import * as features from "../../src/features/index.js";
import { createCoreStore } from "../../src/store/users.js";
import { said, startServer, tabStorage, tapSockets } from "../support/tabs.js";

const agent = scenario((t) => t.say([`<${t.text}:${t.content.length}>`]), {
  accepts: ["text/plain"],
});

function open(acp, sessionId, options = {}) {
  const store = createCoreStore({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
    storage: tabStorage(),
    ...options,
  });
  onTestFinished(store.close);
  const wrapper = (props) => <AcpProvider store={store} {...props} />;
  const { result } = renderHook(() => useSession(sessionId), { wrapper });
  return { store, wrapper, now: () => result.current };
}

test("a prompt with a file keeps its turn while the code for files loads", async () => {
  const acp = await startServer({ scenario: agent });
  const { store, now } = open(acp, await acp.seed({ prompts: [] }));
  expect(store).not.toHaveProperty("files");
  now().send("one", { files: [new File(["notes"], "a.txt", { type: "text/plain" })] });
  now().send("two");
  await expect.poll(() => said(now())).toBe("<one:2><two:1>");
});

test("a session opens at its recent entries, and pages to its start", async () => {
  const acp = await startServer({ scenario: agent });
  const prompts = Array.from({ length: 80 }, (_, n) => `${n}`);
  const { now } = open(acp, await acp.seed({ prompts }), { history: "recent" });
  await expect.poll(now).toMatchObject({ phase: "live", hasEarlier: true });
  await now().loadEarlier();
  await expect.poll(() => (void now().loadEarlier(), now().entryKeys.length)).toBe(160);
});

test("an edit finds the places that were announced before it loaded, and outlives a reload", async () => {
  const acp = await startServer({ scenario: agent });
  const sessionId = await acp.seed({ prompts: ["a"] });
  const storage = tabStorage();
  const { store, now } = open(acp, sessionId, { storage });
  await expect.poll(() => now().phase).toBe("live");
  await acp.refuseConnections();
  await acp.dropSockets();
  void now().edit(now().entryKeys[0], "b");
  await expect.poll(() => now().pending).toMatchObject([{ kind: "fork" }]);
  store.close();
  await acp.acceptConnections();
  open(acp, sessionId, { storage });
  await expect.poll(() => acp.prompts()).toMatchObject([{ text: "b" }]);
});

/** A page where "Always allow" was clicked and then, with the server away, taken back. */
async function revokedOffline() {
  const refund = { name: "refund", approval: { remember: true }, result: "done" };
  const acp = await startServer({ scenario: scenario((t) => t.tool(refund)) });
  const sessionId = await acp.seed({ prompts: [] });
  const storage = tabStorage();
  const tap = tapSockets(acp);
  const { webSocketFactory } = tap;
  const { store, wrapper, now } = open(acp, sessionId, { storage, webSocketFactory });
  const { result: allowances } = renderHook(() => useAllowances(sessionId), { wrapper });
  now().send("one");
  await expect.poll(() => now().ask?.status).toBe("answerable");
  now().ask.respond({ allow: true, remember: true });
  await expect.poll(() => [allowances.current.length, now().running]).toEqual([1, false]);
  await acp.refuseConnections();
  await acp.dropSockets();
  await expect.poll(() => now().phase).toBe("stale");
  allowances.current[0].revoke();
  /** Opens the next page, which gets the code of the features from `fetch`. */
  async function reload(fetch) {
    store.close();
    await acp.acceptConnections();
    vi.doMock("../../src/features/index.js", fetch);
    onTestFinished(() => vi.doUnmock("../../src/features/index.js"));
    return open(acp, sessionId, { storage });
  }
  return { acp, tap, store, now, reload };
}

test("after a reload, a prompt does not overtake an earlier act whose code is still loading", async () => {
  const { acp, now, reload } = await revokedOffline();
  now().send("two");
  let arrive;
  const next = await reload(() => new Promise((resolve) => (arrive = () => resolve(features))));
  await expect.poll(() => arrive && next.store.getState().connection.status).toBe("open");
  expect(await acp.prompts()).toHaveLength(1);
  arrive();
  await expect.poll(() => next.now().ask?.kind).toBe("approval");
});

test("if that code cannot be fetched, the user is told and the prompt is not lost", async () => {
  const { acp, now, reload } = await revokedOffline();
  now().send("two");
  const next = await reload(() => Promise.reject(new Error("404")));
  await expect.poll(() => next.now().notices).toMatchObject([{ code: "not_loaded" }]);
  await expect.poll(() => acp.prompts()).toMatchObject([{ text: "one" }, { text: "two" }]);
});

test("an edit waits until an allowance that was taken back is gone", async () => {
  const { acp, tap, store, now } = await revokedOffline();
  void now().edit(now().entryKeys[0], "two");
  await expect.poll(() => now().pending).toMatchObject([{ kind: "fork" }]);
  const revoke = "_tantra_acp/allowance/revoke";
  tap.swallow = ({ method }) => method === revoke;
  await acp.acceptConnections();
  store.retry();
  await expect.poll(() => tap.count(revoke)).toBe(1);
  expect(tap.count("session/fork")).toBe(0);
  tap.swallow = () => false;
  await acp.dropSockets();
  // The refund is asked about again, so there is something to deny.
  expect(await acp.answer(false)).toBe(true);
});
