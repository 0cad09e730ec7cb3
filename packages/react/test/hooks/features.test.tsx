/** A page with only `useSession` has no feature installed, and loads each at its first use. */
import { renderHook } from "@testing-library/react";
import { AcpProvider, useSession } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { expect, onTestFinished, test } from "vitest";
import { createCoreStore } from "../../src/store/users.js";
import { said, startServer, tabStorage } from "../support/tabs.js";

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
  return { store, now: () => result.current };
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
