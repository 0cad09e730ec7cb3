import { room, scenario } from "tantra-acp/server";
import { externalAgent } from "tantra-acp/server/node";
import { expect, test } from "vitest";
import { because, upload, WITH_FILES, withFiles } from "../acp/support/files.js";
import { serve } from "../acp/support/serve.js";
import { text } from "../acp/support/wire-client.js";
import { inMemory } from "./in-memory.js";

function advertising(promptCapabilities) {
  const hello = { agentCapabilities: { promptCapabilities } };
  const { transport, heard } = inMemory(() => undefined, { hello });
  return { agent: externalAgent({ transport, cwd: "/" }), heard };
}

test("an external agent gets each file as the block that it advertised", async () => {
  const { agent, heard } = advertising({ image: true, embeddedContext: true });
  const { client, id } = await (await serve({ agent })).open(WITH_FILES);
  const own = { type: "resource_link", uri: "https://app.test/1", name: "1" };
  const files = [
    await upload(client, "a.png", "image/png", "png"),
    await upload(client, "größe.ts", "video/mp2t", "let ä;\r\n"),
    await upload(client, "c.zip", "application/zip", [0, 255]),
  ];
  const _meta = { "tantra-acp": { context: { order: "A-17" } } };
  await client.turn(id, "", { ...withFiles("look", ...files, own), _meta });
  expect(heard.blocks).toEqual([
    [
      text(`[Context from the sender's app, as JSON]\n{"order":"A-17"}\n\nlook`),
      { type: "image", mimeType: "image/png", data: btoa("png") },
      {
        type: "resource",
        resource: {
          uri: "attachment:///gr%C3%B6%C3%9Fe.ts",
          mimeType: "video/mp2t",
          text: "let ä;\r\n",
        },
      },
      {
        type: "resource",
        resource: { uri: "attachment:///c.zip", mimeType: "application/zip", blob: "AP8=" },
      },
      own,
    ],
  ]);
});

test.each([
  [{ image: true }, "a.pdf is of type application/pdf, and this agent accepts only image/*."],
  [undefined, "a.pdf cannot be attached: this agent takes no files."],
])("a file that it does not advertise is refused at the upload: %o", async (offered, reason) => {
  const { agent, heard } = advertising(offered);
  const { client } = await (await serve({ agent })).open(WITH_FILES);
  expect(heard.opens).toBe(0);
  await expect(upload(client, "a.pdf", "application/pdf", "%")).rejects.toMatchObject(
    because(reason),
  );
});

test("a room's member gets the files that it takes, and hears of the others", async () => {
  const { agent: blind, heard } = advertising({});
  const seen = [];
  const painter = scenario((t) => void seen.push(t.content), { accepts: ["image/*"] });
  const { open, events } = await serve({ agent: room({ members: { painter, blind } }) });
  const { client, id } = await open(WITH_FILES);
  const link = await upload(client, "a.png", "image/png", "png");
  await client.turn(id, "", withFiles("@painter look", link));
  await client.turn(id, "", withFiles("@blind and you", link));

  expect(seen).toEqual([[text("look"), link]]);
  expect(heard.blocks).toEqual([[text(expect.stringContaining("look (attached: a.png)"))]]);
  expect(await events(id, "notice_raised")).toMatchObject([{ title: "@blind cannot read a.png." }]);
});
