import { randomBytes, randomUUID } from "node:crypto";
import { fileOf, Runtime, scenario } from "tantra-acp/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { because, download, fileCall, PIECE, upload } from "./support/files.js";
import { WITH_FILES, withFiles } from "./support/files.js";
import { family, invalid, NOT_FOUND, serve } from "./support/serve.js";
import { CAPABILITIES, START, tantra, text } from "./support/wire-client.js";

const PHOTO = randomBytes(40_000);
const INLINE = { type: "image", mimeType: "image/png", data: "AAEC" };
const GONE = because("The file is no longer on the server.");
/** Its sender can upload it anew, which a reader cannot. */
const UPLOAD_GONE = because("The file is no longer on the server.", true);

/** A server whose agent notes what each turn was given. */
async function serveFiles({ accepts = ["image/*", "text/plain"], script, ...options } = {}) {
  const given = [];
  const note = async (t) => {
    const files = t.content.filter(fileOf);
    const bytes = await Promise.all(files.map(async (file) => Buffer.from(await t.readFile(file))));
    given.push({ text: t.text, content: t.content, context: t.context, bytes });
  };
  const server = await serve({ agent: family(script ?? note, { accepts }), ...options });
  return { ...server, given, ...(await server.open(WITH_FILES)) };
}

const updates = (client, kind) =>
  client.frames.flatMap(({ params }) =>
    params?.update?.sessionUpdate === kind ? params.update : [],
  );

test("a file reaches the agent whole, and a replay carries only its link", async () => {
  const { client, id, given, join } = await serveFiles();
  const link = await upload(client, "写真 \u202e/..\0.png", "image/png", PHOTO);
  await client.turn(id, "", withFiles("look", { ...link, name: "a lie", size: 1 }, INLINE));
  const content = [text("look"), link, INLINE];
  expect(given).toEqual([
    { text: "look", content, context: {}, bytes: [PHOTO, Buffer.of(0, 1, 2)] },
  ]);

  const reader = await join(id, { replayFrom: START }, WITH_FILES);
  expect(updates(reader, "user_message")).toMatchObject([{ content }]);
  expect(JSON.stringify(reader.frames).length).toBeLessThan(5000);
  expect(await download(reader, id, link)).toEqual(PHOTO);
});

test("an upload goes on from another connection, whatever is repeated or skipped", async () => {
  const { client, id, connect, given } = await serveFiles();
  const { fileId } = await fileCall(client, "begin", {
    name: "a",
    mimeType: "image/png",
    size: 40_000,
  });
  const send = async (sender, offset, end = offset + PIECE) => {
    const data = PHOTO.subarray(offset, end).toString("base64");
    return (await fileCall(sender, "upload", { fileId, offset, data })).received;
  };
  const prompt = withFiles("", { type: "resource_link", uri: `tantra-file:${fileId}`, name: "a" });
  await send(client, 0);
  await expect(client.prompt(id, "", prompt)).rejects.toMatchObject(
    because("a has not been uploaded in full."),
  );
  const other = await connect(WITH_FILES);
  expect([await send(other, 0), await send(other, 2 * PIECE)]).toEqual([PIECE, PIECE]);
  await expect(send(other, PIECE, PIECE + 1)).rejects.toMatchObject(invalid());
  expect(await send(other, PIECE, 40_000)).toBe(40_000);

  const retried = { ...prompt, ...tantra({ commandId: randomUUID() }) };
  await client.turn(id, "", retried);
  await client.prompt(id, "", retried);
  expect(given).toMatchObject([{ content: [{ name: "a" }], bytes: [PHOTO] }]);
});

describe("a bad file", () => {
  test.each([
    [{ size: 0 }, "a.png is empty."],
    [{ size: 20 * 1024 * 1024 + 1 }, "a.png is too large: the limit is 20 MB."],
    [
      { mimeType: "text/html" },
      "a.png is of type text/html, and this agent accepts only image/*, text/plain.",
    ],
  ])("is refused before a byte is sent: %o", async (fault, reason) => {
    const { client } = await serveFiles();
    const file = { name: "a.png", mimeType: "image/png", size: 1, ...fault };
    await expect(fileCall(client, "begin", file)).rejects.toMatchObject(because(reason));
  });

  test("is refused in a prompt, which then does not run", async () => {
    const { client, id, events } = await serveFiles();
    const pdf = { type: "resource_link", uri: "https://app.test/b", name: "b", mimeType: "x/pdf" };
    for (const [files, reason, retry] of [
      [Array(11).fill(INLINE), "image is one too many: the limit is 10 files."],
      [[pdf], "b is of type x/pdf, and this agent accepts only image/*, text/plain."],
      [[{ ...pdf, uri: "tantra-file:unknown" }], "b is no longer on the server.", true],
    ]) {
      const prompt = client.prompt(id, "", { prompt: files });
      await expect(prompt).rejects.toMatchObject(because(reason, retry));
    }
    expect(await events(id, "input_queued")).toEqual([]);
  });

  test("cannot outgrow its announced size, or be anything but base64", async () => {
    const { client } = await serveFiles();
    const { fileId } = await fileCall(client, "begin", {
      name: "a",
      mimeType: "image/png",
      size: 2,
    });
    const send = (data) => fileCall(client, "upload", { fileId, offset: 0, data });
    await expect(send("AAEC")).rejects.toMatchObject(
      because("a has more than the 2 bytes announced."),
    );
    await expect(send("é!")).rejects.toMatchObject(because("A piece's data must be base64."));
  });
});

test("a file is read only through a session that holds it, by those who may open that", async () => {
  const { client, id, open, runtime } = await serveFiles({
    scope: ({ principal }) => ({ user: principal }),
    policy: ({ root, auth }) => root.metadata.user === auth.principal,
  });
  const link = await upload(client, "a.png", "image/png", PHOTO);
  await expect(download(client, id, link)).rejects.toMatchObject(GONE);
  await client.turn(id, "", withFiles("mine", link));

  const eve = await open(WITH_FILES, { principal: "eve" });
  await expect(download(eve.client, id, link)).rejects.toMatchObject(NOT_FOUND);
  await expect(download(eve.client, eve.id, link)).rejects.toMatchObject(GONE);
  await expect(eve.client.prompt(eve.id, "", withFiles("", link))).rejects.toMatchObject(invalid());
  const fileId = link.uri.split(":")[1];
  await fileCall(eve.client, "discard", { fileId });
  expect(await download(client, id, link)).toEqual(PHOTO);

  await runtime.delete(id);
  await expect(fileCall(client, "upload", { fileId, offset: 0, data: "" })).rejects.toMatchObject(
    UPLOAD_GONE,
  );
});

test("a connection has at most 30 unused uploads", async () => {
  const { client, id } = await serveFiles();
  const one = () => upload(client, "a.txt", "text/plain", "a");
  const [used, discarded] = await Promise.all(Array.from({ length: 30 }, one));
  await expect(one()).rejects.toMatchObject(because("30 uploads are already waiting to be sent."));
  await client.turn(id, "", withFiles("", used));
  await fileCall(client, "discard", { fileId: discarded.uri.split(":")[1] });
  const outcomes = await Promise.allSettled([one(), one(), one()]);
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected"]);
});

test("an abandoned upload expires", async () => {
  let time = 0;
  const runtime = new Runtime({ agents: {}, leaseMs: 30, now: () => new Date(time) });
  await runtime.start();
  onTestFinished(() => runtime.close());
  const { files } = runtime;
  const fileId = await files.beginUpload({ name: "a", mimeType: "a/b", size: 9 }, ["*/*"]);
  expect(await files.isPendingUpload(fileId)).toBe(true);
  time = 3_600_000;
  await expect.poll(() => files.isPendingUpload(fileId)).toBe(false);
});

test("agents, their tools and their children send files back", async () => {
  const { client, id, rested, events } = await serveFiles({
    async script(t) {
      await t.say("Here.");
      await t.attach({ name: "chart.png", mimeType: "image/png", data: PHOTO });
      await t.tool({ name: "export", files: [{ name: "größe.csv", data: "ä,b" }], result: "ok" });
      if (t.text === "go") await t.spawn("helper", "draw");
    },
  });
  await client.turn(id, "go");
  const [child] = await rested(id);
  const [said, { content: shown }] = updates(client, "agent_message");
  expect(said.content).toEqual([text("Here.")]);
  expect(shown).toMatchObject([{ name: "chart.png", size: 40_000 }]);
  expect(await download(client, id, shown[0])).toEqual(PHOTO);
  const [{ content: csv }] = updates(client, "tool_call_update").findLast(
    ({ content }) => content,
  ).content;
  expect([csv.mimeType, String(await download(client, id, csv))]).toEqual(["text/plain", "ä,b"]);

  const [drawn] = (await events(child, "text_part")).at(-1).attachments;
  expect(await download(client, child, drawn)).toEqual(PHOTO);
  await expect(download(client, id, drawn)).rejects.toMatchObject(GONE);
});

test("`view` can redact a prompt's text, or take its files out", async () => {
  const view = (logged) => {
    const { input } = logged.event;
    if (input?.text === "secret") input.text = "***";
    if (input?.text === "no files") delete input.content;
    return logged;
  };
  const { client, id } = await serveFiles({ view });
  await client.turn(id, "", withFiles("secret", INLINE));
  await client.turn(id, "", withFiles("no files", INLINE));
  expect(updates(client, "user_message").map(({ content }) => content)).toEqual([
    [text("***"), INLINE],
    [text("no files")],
  ]);
});

test("`encodePrompt` sees every block, and accepted files go along", async () => {
  const encodePrompt = (_auth, blocks) => blocks.map(({ type }) => type).join();
  const { client, id, given } = await serveFiles({ encodePrompt });
  await client.turn(
    id,
    "",
    withFiles("hi", INLINE, { ...INLINE, type: "audio", mimeType: "audio/wav" }),
  );
  expect(given[0].content).toEqual([text("text,image,audio"), INLINE]);
});

describe("what an agent accepts", () => {
  const hello = async ({ attach }, capabilities) =>
    (await attach().initialize(capabilities)).capabilities;

  test("is advertised, to a plain client too", async () => {
    const server = await serveFiles();
    const { session, _meta } = await hello(server, WITH_FILES);
    expect(session.prompt).toEqual({ image: {}, embeddedContext: {} });
    expect(_meta["tantra-acp"].files).toEqual({
      accepts: ["image/*", "text/plain"],
      maxFileBytes: 20 * 1024 * 1024,
      maxFiles: 10,
    });
    const plain = await server.open("plain");
    await plain.client.turn(plain.id, "", withFiles("hi", INLINE));
    expect(server.given[0].content).toEqual([text("hi"), INLINE]);
    await expect(upload(plain.client, "a", "image/png", "a")).rejects.toMatchObject({
      code: -32601,
    });
  });

  test.each([[{ accepts: [] }], [{ extensions: false }]])("is nothing with %o", async (options) => {
    const server = await serveFiles(options);
    const { session, _meta } = await hello(server, WITH_FILES);
    expect([session.prompt, _meta["tantra-acp"]?.files]).toEqual([{}, undefined]);
    const prompt = server.client.prompt(server.id, "", withFiles("hi", INLINE));
    await expect(prompt).rejects.toMatchObject(invalid());
  });
});

describe("context", () => {
  const extension = (fields) => ({ _meta: { "tantra-acp": fields } });

  test("reaches the agent, and no client", async () => {
    const { client, id, given, join } = await serveFiles();
    await client.turn(id, "why?", extension({ context: { order: "A-17" } }));
    expect(given).toMatchObject([{ text: "why?", context: { order: "A-17" } }]);
    const reader = await join(id, { replayFrom: START }, WITH_FILES);
    expect(JSON.stringify([client.frames, reader.frames])).not.toContain("A-17");
  });

  test.each([["text"], [{ page: "x".repeat(300_000) }]])(
    "is an object, and small",
    async (context) => {
      const { client, id } = await serveFiles();
      await expect(client.prompt(id, "hi", extension({ context }))).rejects.toMatchObject(
        invalid(),
      );
    },
  );

  test("a new session takes metadata, which `scope` overrides", async () => {
    const { connect, runtime } = await serve({
      agent: scenario(() => {}),
      scope: () => ({ user: "ada" }),
    });
    const metadataOf = async (client, metadata) =>
      (await runtime.header(await client.newSession(extension({ metadata })))).metadata;
    const client = await connect(WITH_FILES);
    const own = { user: "ada", acp_cwd: "/" };
    expect(await metadataOf(client, { ticket: "7", user: "eve" })).toEqual({ ticket: "7", ...own });
    expect(await metadataOf(await connect(CAPABILITIES.profile), { ticket: "7" })).toEqual(own);
    for (const bad of [{ acp_conversation: "x" }, { n: 1 }, { long: "x".repeat(20_000) }])
      await expect(metadataOf(client, bad)).rejects.toMatchObject(invalid());
  });
});

test("a fork shares its source's files, and gains none that an agent only links to", async () => {
  const links = [];
  const run = async (turn) => {
    for (const content of links) await turn.emit({ type: "content_added", content });
  };
  const { open, runtime } = await serve({ agent: { run, accepts: ["*/*"] } });
  const [{ client, id }, other] = [await open(WITH_FILES), await open(WITH_FILES)];
  const foreign = await upload(other.client, "theirs.png", "image/png", PHOTO);
  await other.client.turn(other.id, "", withFiles("", foreign));
  links.push(foreign, { ...foreign, uri: "tantra-file:unknown" });
  const own = await upload(client, "ours.png", "image/png", PHOTO);
  await client.turn(id, "", withFiles("", own));

  const fork = await runtime.fork(id, { commandId: randomUUID() });
  await runtime.delete(id);
  expect(await download(client, fork.id, own)).toEqual(PHOTO);
  await expect(download(client, fork.id, foreign)).rejects.toMatchObject(GONE);
  await runtime.delete(fork.id);
  const probe = { fileId: own.uri.split(":")[1], offset: 0, data: "" };
  await expect(fileCall(client, "upload", probe)).rejects.toMatchObject(UPLOAD_GONE);
});
