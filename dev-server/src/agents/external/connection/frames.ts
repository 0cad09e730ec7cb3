import type { Readable } from "node:stream";
import { DEFAULT_MAX_MESSAGE_BYTES, type AnyMessage } from "@agentclientprotocol/sdk";

const NEWLINE = 0x0a;

/**
 * The JSON-RPC messages in an agent's output. The SDK's own reader answers any other line with
 * an error and tells nobody, but a login banner is something to log and skip.
 */
export async function* messagesIn(
  output: Readable,
  onNoise: (line: string) => void,
): AsyncGenerator<AnyMessage> {
  for await (const bytes of linesIn(output)) {
    const line = bytes.toString().trim();
    const message = parse(line);
    if (message) yield message;
    else if (line) onNoise(line);
  }
}

async function* linesIn(output: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let length = 0;
  const keep = (piece: Buffer): void => {
    pieces.push(piece);
    length += piece.length;
    if (length > DEFAULT_MAX_MESSAGE_BYTES) {
      throw new Error(`sent a line of more than ${DEFAULT_MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    }
  };
  for await (let chunk of output) {
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE)) {
      keep(chunk.subarray(0, end));
      yield Buffer.concat(pieces);
      [pieces, length, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    keep(chunk);
  }
  yield Buffer.concat(pieces);
}

function parse(line: string): AnyMessage | undefined {
  try {
    const value = JSON.parse(line);
    return value?.jsonrpc === "2.0" ? value : undefined;
  } catch {
    return undefined;
  }
}
