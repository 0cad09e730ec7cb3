import { aiSdkAgent } from "tantra-acp/ai";
import { fileOf, room } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { chatWith, eventually, modelOf, promptOf, text } from "./support.js";

const CSV = "item;price\r\ncafé;3,50 €\r\n";
const EXCEL = "application/vnd.ms-excel";
const UTF_16 = Buffer.from(`\uFEFF${CSV}`, "utf16le");
const WINDOWS_1252 = Buffer.from(CSV.replace("€", "\x80"), "latin1");
const BINARY = Buffer.of(0x50, 0x4b, 3, 4, 0, 0xff);

async function refusalOf({ store }, file) {
  const { uri } = store.files.attach(file);
  const upload = () => store.files.getState().uploads.get(uri);
  await eventually(() => upload().status).not.toBe("uploading");
  return upload().error?.message;
}

describe("a text file", () => {
  test.each([
    ["report.csv", EXCEL, CSV],
    ["REPORT.CSV", "application/csv", CSV],
    ["with a byte order mark.csv", "text/csv", `\uFEFF${CSV}`],
    ["notes.md", "", CSV],
    ["config.yaml", "application/x-yaml", CSV],
    ["main.ts", "video/mp2t", CSV],
    ["Makefile", "", CSV],
  ])("named %s, which the browser calls %j, is read as it was saved", async (name, type, saved) => {
    for (const settings of [{}, { accepts: ["*/*"] }]) {
      const model = modelOf(text("Read"));
      const chat = await chatWith(aiSdkAgent({ model }, settings));
      await chat.say("Look", { files: [new File([saved], name, { type })] });
      expect(promptOf(model)[0]).toBe(`user <file name="${name}">\n${CSV}\n</file>`);
    }
  });

  test.each([
    ["Windows-1252", WINDOWS_1252],
    [
      "Windows-1252 only in its last row",
      Buffer.concat([Buffer.alloc(600_000, "a"), WINDOWS_1252]),
    ],
    ["UTF-16", UTF_16],
    ["big-endian UTF-16", Buffer.from(UTF_16).swap16()],
    ["UTF-16 with no byte order mark", Buffer.from("item;price", "utf16le")],
  ])("in %s is refused when it is attached, with the cause", async (_encoding, bytes) => {
    const agent = aiSdkAgent({ model: modelOf(text("Read")) });
    for (const served of [agent, room({ members: { agent } })]) {
      const file = new File([bytes], "a.csv", { type: EXCEL });
      expect(await refusalOf(await chatWith(served), file)).toMatch(/^a\.csv is not UTF-8 text/);
    }
  });

  test("goes as it was attached, also if it has left the disk before its prompt is sent", async () => {
    const model = modelOf(text("Read"));
    const chat = await chatWith(aiSdkAgent({ model }));
    const file = new File([CSV], "a.csv", { type: EXCEL });
    const link = chat.store.files.attach(file);
    await eventually(() => chat.store.files.getState().uploads.get(link.uri).status).toBe("ready");
    file.slice = () => Object({ arrayBuffer: () => Promise.reject(new Error("It has moved")) });
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 120_000);
    chat.begin("Look", { files: [link] });
    now.mockRestore();
    await eventually(chat.said).toEqual(["Read"]);
    expect(promptOf(model)[0]).toContain(CSV);
  });

  test("in another encoding is refused also where a client embeds it", async () => {
    const model = modelOf(text("Read"));
    const chat = await chatWith(aiSdkAgent({ model }));
    const blob = WINDOWS_1252.toString("base64");
    const resource = { uri: "file:///a.csv", mimeType: "text/csv", blob };
    chat.begin("Look", { files: [{ type: "resource", resource }] });
    await eventually(() => chat.now().outbox[0]?.error?.reason).toMatch(/a\.csv is not UTF-8/);
    expect(model.doStreamCalls).toEqual([]);
  });

  test("in another encoding reaches an agent that reads bytes unchanged, under its right type", async () => {
    const given = [];
    async function run(turn) {
      const block = turn.input.content.find(fileOf);
      given.push(fileOf(block).mimeType, Buffer.from(await turn.readFile(block)));
    }
    const chat = await chatWith({ run, accepts: ["text/csv"] });
    await chat.say("Look", { files: [new File([WINDOWS_1252], "a.csv", { type: EXCEL })] });
    await eventually(() => given).toEqual(["text/csv", WINDOWS_1252]);
  });
});

test("a picture or a PDF with no type goes as what its name says", async () => {
  const model = modelOf(text("Seen"));
  const chat = await chatWith(aiSdkAgent({ model }));
  await chat.say("Look", { files: ["a.webp", "b.pdf"].map((name) => new File([BINARY], name)) });
  expect(promptOf(model).slice(0, 2)).toEqual([
    "file a.webp image/webp",
    "file b.pdf application/pdf",
  ]);
});

test("a real workbook is refused for its type", async () => {
  const chat = await chatWith(aiSdkAgent({ model: modelOf(text("Read")) }));
  expect(await refusalOf(chat, new File([BINARY], "a.xls", { type: EXCEL }))).toMatch(
    `a.xls is of type ${EXCEL}, and this agent accepts only`,
  );
});
