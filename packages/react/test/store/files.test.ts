import { randomBytes } from "node:crypto";
import { fileOf, scenario } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { goOffline, goOnline, openTab, openTappedTab, startServer } from "../support/tabs.js";

const BYTES = new Uint8Array(randomBytes(400_000));
const scan = () => new File([BYTES], "扫描.png", { type: "image/png" });
const UPLOAD = "_tantra_acp/file/upload";
const same = (bytes) => Buffer.compare(bytes, BYTES) === 0;

async function setUp({ server = {}, ...options } = {}) {
  const turns = [];
  const agent = scenario(
    async (t) => {
      const stored = t.content.filter(({ uri }) => uri?.startsWith("tantra-file:"));
      const whole = await Promise.all(stored.map(async (link) => same(await t.readFile(link))));
      turns.push({ text: t.text, context: t.context, whole });
      if (t.text === "hold") await t.gate("hold");
      await t.say("Done.");
    },
    { accepts: ["image/*"] },
  );
  const acp = await startServer({ scenario: agent, ...server });
  const tab = openTappedTab(acp, options);
  return { acp, tab, turns, session: await tab.open() };
}

/** Resolves when a piece from this offset on has been lost, as every later one will be. */
function stallAt(tap, offset) {
  return new Promise((resolve) => {
    tap.swallow = ({ method, params }) =>
      method === UPLOAD && params.offset >= offset && (resolve(), true);
  });
}

const bytesSent = (tap) =>
  tap.sent.reduce(
    (sum, { method, params }) => sum + (method === UPLOAD ? atob(params.data).length : 0),
    0,
  );

test("a prompt shows at once, waits for its files, and keeps its place in line", async () => {
  const { acp, session, turns } = await setUp({ scheduler: queueMicrotask });
  const context = { order: "A-17" };
  session.send("look", { files: [scan(), scan()], context });
  session.send("next");
  context.order = "changed";
  await expect
    .poll(() => turns)
    .toEqual([
      { text: "look", context: { order: "A-17" }, whole: [true, true] },
      { text: "next", context: {}, whole: [] },
    ]);
  const shown = session.history().flatMap(({ outbox }) => outbox)[0];
  expect(shown.content.map(fileOf)[1]).toEqual({
    name: "扫描.png",
    mimeType: "image/png",
    size: 400_000,
  });
  expect(await acp.prompts()).toMatchObject([
    { files: [{ name: "扫描.png" }, {}], context: {} },
    {},
  ]);
});

test.each(["dropSockets", "restart"])("an upload goes on after %s", async (fault) => {
  const { acp, tab, session, turns } = await setUp();
  const stalled = stallAt(tab.tap, 200_000);
  session.send("look", { files: [scan()] });
  await stalled;
  tab.tap.swallow = () => false;
  tab.tap.sent.length = 0;
  await acp[fault]();
  await expect.poll(() => turns).toMatchObject([{ whole: [true] }]);
  expect(bytesSent(tab.tap)).toBeLessThanOrEqual(200_000);
});

test.each(["_tantra_acp/file/begin", UPLOAD, "session/prompt"])(
  "a lost answer to %s doubles nothing",
  async (method) => {
    const { acp, tab, session, turns } = await setUp();
    await acp.loseResponse(method);
    session.send("look", { files: [scan()] });
    await session.untilSaid("Done.");
    expect([turns, tab.errors]).toMatchObject([[{ whole: [true] }], []]);
    expect(tab.tap.sockets).toHaveLength(2);
  },
);

test("a file that is attached offline goes when the connection is back", async () => {
  const { acp, tab, session, turns } = await setUp();
  await goOffline(acp, tab);
  session.send("look", { files: [scan()] });
  await session.until({ outbox: [{ status: "held" }] });
  await goOnline(acp, tab);
  await expect.poll(() => turns).toMatchObject([{ whole: [true] }]);
});

test("an upload holds up neither Stop nor another session", async () => {
  const { acp, tab, session, turns } = await setUp();
  const other = await tab.open();
  session.send("hold");
  await acp.reached("hold");
  const stalled = stallAt(tab.tap, 1);
  session.send("look", { files: [scan()] });
  await stalled;
  other.send("hello");
  await other.untilSaid("Done.");
  session.cancel();
  await session.until({ running: false, outbox: [] });
  expect(turns.map(({ text }) => text)).toEqual(["hold", "hello"]);
  expect([tab.tap.count(UPLOAD), tab.store.files.getState().uploads.size]).toEqual([2, 0]);
});

test("with no IndexedDB, a reload keeps a finished upload, and says so of an unfinished one", async () => {
  const { tab, session, turns } = await setUp();
  tab.tap.swallow = ({ method }) => method === "session/prompt";
  session.send("finished", { files: [scan()], context: { n: 1 } });
  await expect.poll(() => tab.tap.count("session/prompt")).toBe(1);
  const stalled = stallAt(tab.tap, 1);
  session.send("unfinished", { files: [scan()] });
  await stalled;
  tab.tap.swallow = () => false;

  const next = tab.reload();
  const again = await next.open(session.id);
  const message = "扫描.png was not uploaded before the page closed. Attach it again.";
  await again.until({ outbox: [{ status: "failed", error: { message } }], running: false });
  expect(turns).toEqual([{ text: "finished", context: { n: 1 }, whole: [true] }]);
  again.discard(again.now().outbox[0].commandId);
  expect([...next.storage.items.keys()].filter((key) => key.includes("upload"))).toEqual([]);
});

test.each([
  [{}, new File([], "a.png", { type: "image/png" }), "a.png is empty."],
  [
    {},
    new File(["x"], "a"),
    "a is of type application/octet-stream, and this agent accepts only image/*.",
  ],
  [{ files: { maxFileBytes: 1024 } }, scan(), "扫描.png is too large: the limit is 1 KB."],
  [{ extensions: false }, scan(), "扫描.png cannot be attached: this agent takes no files."],
])("a bad file fails its prompt, and sends nothing: %o", async (server, file, message) => {
  const { tab, session } = await setUp({ server });
  session.send("look", { files: [file] });
  await session.until({
    outbox: [{ status: "failed", error: { message }, content: [{ text: "look" }, {}] }],
  });
  expect(tab.tap.sent.filter(({ method }) => /file|prompt/.test(method))).toEqual([]);
});

test("an upload that has expired in a draft is made again", async () => {
  const { acp, tab, session, turns } = await setUp();
  const { files } = tab.store;
  const link = files.attach(scan());
  await expect
    .poll(() => files.getState().uploads.get(link.uri))
    .toEqual({ status: "ready", progress: 1 });
  await acp.runtime.files.discardUpload(
    tab.tap.sent.findLast(({ method }) => method === UPLOAD).params.fileId,
  );
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  session.send("look", { files: [link] });
  now.mockRestore();
  await expect.poll(() => turns).toMatchObject([{ whole: [true] }]);
});

test("another tab downloads a file through a drop, once, and only when it asks", async () => {
  const { acp, session } = await setUp();
  session.send("", { files: [scan(), new File(["<svg/>"], "a.svg", { type: "image/svg+xml" })] });
  await session.untilSaid("Done.");
  const reader = openTappedTab(acp);
  const [png, svg] = (await reader.open(session.id)).now().entries[0].content;
  const downloads = () => reader.tap.count("_tantra_acp/file/download");
  expect(downloads()).toBe(0);

  await acp.loseResponse("_tantra_acp/file/download");
  const blob = await reader.store.files.read(session.id, png);
  expect([blob.type, same(new Uint8Array(await blob.arrayBuffer()))]).toEqual(["image/png", true]);
  const before = downloads();
  await reader.store.files.read(session.id, png);
  expect(downloads()).toBe(before);
  expect((await reader.store.files.read(session.id, svg)).type).toBe("application/octet-stream");
});

test("an app's own upload takes the server's place, and can be retried", async () => {
  const upload = vi
    .fn()
    .mockRejectedValueOnce(new Error("The bucket is full"))
    .mockResolvedValue({ type: "resource_link", uri: "https://app.test/1", name: "scan" });
  const { acp, tab, session } = await setUp({ upload, server: { files: { maxFileBytes: 1 } } });
  const commandId = session.send("look", { files: [scan()] });
  const message = "扫描.png could not be uploaded: The bucket is full";
  await session.until({ outbox: [{ error: { message } }] });
  session.retry(commandId);
  await session.untilSaid("Done.");
  const link = { uri: "https://app.test/1", name: "scan", mimeType: "image/png", size: 400_000 };
  expect(await acp.prompts()).toMatchObject([{ files: [link] }]);
  expect(tab.tap.count(UPLOAD)).toBe(0);
});

test("a new session takes metadata", async () => {
  const acp = await startServer();
  const id = await openTab(acp).store.list.create({ metadata: { ticket: "7" } });
  expect((await acp.runtime.header(id)).clientMetadata).toEqual({ ticket: "7" });
});
