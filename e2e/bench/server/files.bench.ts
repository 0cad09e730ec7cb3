import { deepStrictEqual, ok } from "node:assert";
import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { WebSocket } from "ws";
import { createAcpStore, type AcpStore } from "tantra-acp/react";
import { duration, scratchFolder, size, type Row } from "../harness/index.js";
import type { FileServer } from "./support/file-server.js";
import { spawnRemote } from "./support/remote.js";

const UPLOADS = 10;
const FILE_BYTES = 20 * 1024 * 1024;

const digest = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

/** A tab, which counts the bytes that it is sent. */
function openTab(url: string): AcpStore & { received: () => number } {
  let received = 0;
  const store = createAcpStore({
    url,
    storage: false,
    scheduler: queueMicrotask,
    webSocketFactory: (address) =>
      new WebSocket(address).on("message", (data: Buffer) => (received += data.length)),
  });
  return { ...store, received: () => received };
}

/** Resolves to the blocks of the session's first prompt, once its transcript shows that. */
function firstPrompt(store: AcpStore, sessionId: string) {
  store.retain(sessionId);
  return new Promise<Parameters<AcpStore["files"]["remove"]>[0][]>((resolve) =>
    store.subscribe(({ sessions }) => {
      const { phase, entries: [entry] = [] } = sessions.get(sessionId) ?? {};
      if (phase === "live" && entry?.kind === "user") resolve(entry.content);
    }),
  );
}

async function sendFile(url: string, file: File): Promise<string> {
  const tab = openTab(url);
  const sessionId = await tab.list.create();
  tab.session(sessionId).send("", { files: [file] });
  await firstPrompt(tab, sessionId);
  tab.close();
  return sessionId;
}

export default async function (): Promise<Row[]> {
  const server = await spawnRemote<FileServer>("file-server.ts");
  const url = await server.call("start", join(scratchFolder(), "sessions.db"));
  const bytes = randomBytes(FILE_BYTES);
  const file = new File([bytes], "scan.bin");
  await sendFile(url, new File(["x"], "warm-up.txt"));

  await server.call("markRss");
  const start = performance.now();
  const [sessionId] = await Promise.all(Array.from({ length: UPLOADS }, () => sendFile(url, file)));
  const ms = performance.now() - start;
  const growth = await server.call("peakRssSinceMark");

  const reader = openTab(url);
  const [link] = await firstPrompt(reader, sessionId!);
  const opening = reader.received();
  const blob = await reader.files.read(sessionId, link!);
  deepStrictEqual(digest(new Uint8Array(await blob.arrayBuffer())), digest(bytes));
  ok(reader.received() > FILE_BYTES);
  reader.close();
  await server.stop();

  const total = UPLOADS * FILE_BYTES;
  return [
    {
      work: "The server's peak RSS growth in ten 20 MB uploads at once, against their size, on SQLite",
      figures: `${size(growth)} for ${size(total)}, in ${duration(ms)}`,
      result: growth / total,
      target: { atMost: 1 },
    },
    {
      work: "Bytes sent to open a session with a 20 MB file, against the file's size",
      figures: `${size(opening)} against ${size(FILE_BYTES)}`,
      result: opening / FILE_BYTES,
      target: { atMost: 0.001 },
    },
  ];
}
