import { MAX_FRAME_BYTES } from "#protocol";
import type { AcpAuth, AcpServer } from "../acp/index.js";
import { linesOf } from "../support/lines.js";
import { InFlight } from "./in-flight.js";

const TOO_LONG = "The client sent a frame over 1 MiB";

type Write = typeof process.stdout.write;

/**
 * Serves one client on stdin and stdout, a message to a line, until stdin ends. Meanwhile
 * `console.log` and `process.stdout.write` go to stderr, so nothing else can corrupt the stream.
 * It rejects if the server has to give the connection up.
 *
 * @example
 * await serveStdio(server, { principal: "local" });
 */
export function serveStdio<Principal>(
  server: AcpServer<Principal>,
  auth: AcpAuth<Principal>,
): Promise<void> {
  return withStdoutReserved((write) => serveLines(server, auth, write));
}

export async function serveLines<Principal>(
  server: AcpServer<Principal>,
  auth: AcpAuth<Principal>,
  write: Write,
): Promise<void> {
  const { stdin, stdout } = process;
  const hangUp = (): void => void stdin.destroy(new Error("The client stopped reading stdout"));
  let written = Promise.resolve();
  const connection = server.connect(
    {
      send: (frames) =>
        (written = new Promise((resolve) => write(`${frames.join("\n")}\n`, () => resolve()))),
      abort: () => stdin.destroy(new Error("The server closed the connection")),
    },
    auth,
  );
  const inFlight = new InFlight();
  stdout.on("error", hangUp);
  try {
    for await (const line of linesOf(stdin, MAX_FRAME_BYTES, TOO_LONG)) {
      if (line.trim() === "") continue;
      void inFlight.add(line, connection.receive(line));
      await inFlight.room();
      // A client that does not read its responses cannot make us produce more of them.
      if (stdout.writableNeedDrain) await written;
    }
    await inFlight.empty();
  } finally {
    connection.close();
    await written;
    stdout.off("error", hangUp);
  }
}

/** Runs `task` with stdout pointed at stderr, and hands it the only way to the real one. */
export async function withStdoutReserved<T>(task: (write: Write) => Promise<T>): Promise<T> {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  try {
    return await task(write);
  } finally {
    stdout.write = write;
  }
}
