import { randomBytes, randomUUID } from "node:crypto";
import { fileOf, MemoryStore, Runtime } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { because, download, fileCall, PIECE, upload } from "./support/files.js";
import { WITH_FILES, withFiles } from "./support/files.js";
import { family, invalid, NOT_FOUND, serve } from "./support/serve.js";
import { CAPABILITIES, START, tantra, text, WRITE } from "./support/wire-client.js";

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

test("an upload does not exist for another user, before or after a prompt has used it", async () => {
  const { client, id, open } = await serveFiles();
  const link = await upload(client, "salary.png", "image/png", PHOTO);
  const fileId = link.uri.split(":")[1];
  const eve = await open(WITH_FILES, { principal: "eve" });
  const probe = (sender) => fileCall(sender, "upload", { fileId, offset: 40_000, data: "AAEC" });

  await expect(probe(eve.client)).rejects.toMatchObject(UPLOAD_GONE);
  await expect(eve.client.prompt(eve.id, "", withFiles("", link))).rejects.toMatchObject(invalid());
  await fileCall(eve.client, "discard", { fileId });
  await client.turn(id, "", withFiles("mine", link));
  await expect(probe(eve.client)).rejects.toMatchObject(UPLOAD_GONE);
  // Its sender may have missed the prompt's receipt, and must not be made to upload it again.
  const resumed = await fileCall(client, "upload", { fileId, offset: 0, data: "" });
  expect(resumed).toEqual({ received: 40_000 });
});

test("an upload passes `policy`, which is shown the file and the user's scope", async () => {
  const { client } = await serveFiles({
    scope: () => ({ plan: "free" }),
    policy: ({ operation, root, file }) =>
      operation !== "upload" || root.metadata.plan !== "free" || file.size < 100,
  });
  await upload(client, "small.txt", "text/plain", "a");
  await expect(upload(client, "big.png", "image/png", PHOTO)).rejects.toMatchObject(
    because("You may not upload big.png."),
  );
});

test("a user has at most 30 unused uploads, on however many connections", async () => {
  const { client, id, connect } = await serveFiles();
  const one = async (auth?) => upload(await connect(WITH_FILES, auth), "a.txt", "text/plain", "a");
  const [used, discarded] = await Promise.all(Array.from({ length: 30 }, () => one()));
  await one({ principal: "ben" });
  await expect(one()).rejects.toMatchObject(because("30 uploads are already waiting to be sent."));
  await client.turn(id, "", withFiles("", used));
  await fileCall(client, "discard", { fileId: discarded.uri.split(":")[1] });
  const outcomes = await Promise.allSettled([one(), one(), one()]);
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected"]);
});

test("an abandoned upload expires", async () => {
  let time = 0;
  const runtime = new Runtime({
    store: new MemoryStore(),
    agents: {},
    leaseMs: 30,
    now: () => new Date(time),
  });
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

test("a file that `view` took out can be neither downloaded nor sent again", async () => {
  const view = (logged) => {
    const { type, input } = logged.event;
    if (type === "turn_started" && input.text === "private") delete input.content;
    return logged;
  };
  const script = (t) => (t.text === "hold" ? t.sleep(60_000) : undefined);
  const { client, id, join } = await serveFiles({ view, script });
  const [hidden, shown, queued] = await Promise.all(
    ["a", "b", "c"].map((name) => upload(client, name, "text/plain", name)),
  );
  await client.turn(id, "", withFiles("private", hidden));
  const ben = await join(id, WRITE, WITH_FILES, { principal: "ben" });
  await expect(download(ben, id, hidden)).rejects.toMatchObject(GONE);
  await expect(ben.prompt(id, "", withFiles("", { ...hidden, name: "x" }))).rejects.toMatchObject(
    because("x is no longer on the server.", true),
  );

  await client.claim(id);
  await client.turn(id, "", withFiles("public", shown));
  await client.prompt(id, "hold");
  await client.prompt(id, "", withFiles("later", queued));
  expect(String(await download(ben, id, shown))).toBe("b");
  expect(String(await download(ben, id, queued))).toBe("c");
  await ben.claim(id);
  await ben.prompt(id, "", withFiles("again", shown));
});

describe("`encodePrompt`", () => {
  test("sees each upload as it is stored, and decides which files the agent gets", async () => {
    const encodePrompt = (_auth, blocks) => [
      text(blocks.map(({ type }) => type).join()),
      ...blocks.filter((block) => fileOf(block)?.mimeType === "image/png"),
    ];
    const { client, id, given } = await serveFiles({ encodePrompt });
    const cards = await upload(client, "cards.txt", "text/plain", "4111");
    const sound = { ...INLINE, type: "audio", mimeType: "audio/wav" };
    await client.turn(id, "", withFiles("hi", INLINE, sound, { ...cards, mimeType: "image/png" }));
    expect(given[0].content).toEqual([text("text,image,audio,resource_link"), INLINE]);
  });

  test("that knows only text lets no file past, and drops none in silence", async () => {
    const { client, id, given, runtime } = await serveFiles({ encodePrompt: () => "masked" });
    const log = vi.spyOn(runtime.logger, "error").mockImplementation(() => {});
    await expect(client.prompt(id, "", withFiles("hi", INLINE))).rejects.toMatchObject(
      because("This server takes no files with a prompt."),
    );
    expect(log).toHaveBeenCalledWith(expect.stringContaining("Return blocks"));
    await client.turn(id, "hi");
    expect(given).toMatchObject([{ text: "masked" }]);
  });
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

  test("what a browser sends with a session is never among what the server stamped", async () => {
    const { connect, runtime, rested } = await serve({
      agent: family((t) => (t.text === "go" ? t.spawn("helper", "look") : undefined)),
      scope: () => ({ owner: "ada" }),
    });
    const labelsOf = async (id) => {
      const { metadata, clientMetadata } = await runtime.header(id);
      return { metadata, clientMetadata };
    };
    const client = await connect(WITH_FILES);
    const sent = { user: "admin", owner: "eve", acp_conversation: "x" };
    const id = await client.newSession(extension({ metadata: sent }));
    await client.turn(id, "go");
    const children = await rested(id);
    const { sessionId: fork } = await client.request("session/fork", { sessionId: id, cwd: "/" });
    const all = [id, ...children, fork, ...(await rested(fork))];
    const labels = { metadata: { owner: "ada", acp_cwd: "/" }, clientMetadata: sent };
    expect(await Promise.all(all.map(labelsOf))).toEqual(Array(4).fill(labels));

    const ofProfile = await connect(CAPABILITIES.profile);
    const plain = await ofProfile.newSession(extension({ metadata: sent }));
    expect(await labelsOf(plain)).toEqual({ ...labels, clientMetadata: {} });
    for (const metadata of [{ n: 1 }, { long: "x".repeat(20_000) }])
      await expect(client.newSession(extension({ metadata }))).rejects.toMatchObject(invalid());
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
