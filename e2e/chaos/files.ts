import { fileOf, type ScriptTurn } from "tantra-acp/server";

/** Two pieces of an upload, or three after a drop. */
const SIZE = 36_000;

/** Each file's bytes follow from its name, and differ from piece to piece. */
function bytesOf(name: string): Buffer {
  const bytes = Buffer.alloc(SIZE, name);
  for (let at = 0; at < SIZE; at += 1000) bytes.writeUInt16LE(at, at);
  return bytes;
}

/** As much of a `File` as the store reads. A real one takes real time, which no seed could repeat. */
export function fileNamed(name: string): File {
  const slice = (start: number, end: number) => ({
    arrayBuffer: async () => new Uint8Array(bytesOf(name).subarray(start, end)).buffer,
  });
  return { name, type: "application/octet-stream", size: SIZE, slice } as unknown as File;
}

/** Fails the turn, and so the schedule, if a file of its prompt is not what was attached. */
export async function checkFiles(t: ScriptTurn): Promise<void> {
  for (const block of t.content) {
    const name = fileOf(block)?.name;
    if (name && !bytesOf(name).equals(await t.readFile(block)))
      throw new Error(`The file ${name} arrived damaged`);
  }
}
