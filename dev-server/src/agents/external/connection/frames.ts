import { Duplex, type Readable } from "node:stream";
import { DEFAULT_MAX_MESSAGE_BYTES } from "@agentclientprotocol/sdk";
import type { AnyMessage, SessionNotification, Stream } from "@agentclientprotocol/sdk";
import { keepNumbers } from "#protocol";
import { linesOf } from "../../../support/lines.js";
import type { Logger } from "../../../support/logger.js";
import type { Secrets } from "./secrets.js";

const TOO_LONG = `sent a line of more than ${DEFAULT_MAX_MESSAGE_BYTES / 2 ** 20} MiB`;
const NOISE_LENGTH = 500;
const MAX_NOISE_LINES = 100;
/** Stands for an integer that a transport's own parser has rounded. */
const LOST_DIGITS = "[a number too long to be read exactly]";

/**
 * The JSON-RPC messages in an agent's output. The SDK's own reader answers any other line with
 * an error and tells nobody, but a login banner is something to log and skip.
 */
export async function* messagesIn(
  output: Readable,
  onNoise: (line: string) => void,
): AsyncGenerator<AnyMessage> {
  for await (const text of linesOf(output, DEFAULT_MAX_MESSAGE_BYTES, TOO_LONG)) {
    const line = text.trim();
    const message = parse(line);
    if (message) yield message;
    else if (line) onNoise(line);
  }
}

/** Logs the first lines that are not ACP. */
export function noiseLog(logger: Logger, { suspects }: Secrets): (line: string) => void {
  let skipped = 0;
  return (line) => {
    if (++skipped > MAX_NOISE_LINES) return;
    const shown = suspects.over(line).slice(0, NOISE_LENGTH);
    const last = skipped === MAX_NOISE_LINES ? " (no more of these are logged)" : "";
    logger.warn(`Skipped an agent's line that is not ACP: ${shown}${last}`);
  };
}

function parse(line: string): AnyMessage | undefined {
  try {
    const value = JSON.parse(line);
    if (value?.jsonrpc !== "2.0") return undefined;
    const exact = isAboutCall(value) ? keepNumbers(line) : line;
    return exact === line ? value : { ...JSON.parse(exact), id: value.id };
  } catch {
    return undefined;
  }
}

/** Only a call's input and output are free-form. Elsewhere ACP wants a number, and takes no text for it. */
function isAboutCall(message: AnyMessage): boolean {
  const { method, params } = message as { method?: string; params?: SessionNotification };
  if (method === "session/update")
    return String(params?.update?.sessionUpdate).startsWith("tool_call");
  return method === "session/request_permission";
}

/** The messages of a transport, which hands over either bytes or messages that it has parsed. */
export function streamOf(pipe: Stream | Duplex, onNoise: (line: string) => void): Stream {
  if (!(pipe instanceof Duplex)) {
    const marked = new TransformStream<AnyMessage, AnyMessage>({
      transform: (message, controller) => controller.enqueue(withLostDigitsMarked(message)),
    });
    return { writable: pipe.writable, readable: pipe.readable.pipeThrough(marked) };
  }
  const messages = messagesIn(pipe, onNoise);
  return {
    writable: new WritableStream({
      write: (message) => void pipe.write(`${JSON.stringify(message)}\n`),
    }),
    readable: new ReadableStream({
      async pull(controller) {
        const next = await messages.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    }),
  };
}

/** The digits of such an integer are gone by now, and what is left must not pass for the number. */
function withLostDigitsMarked(message: AnyMessage): AnyMessage {
  if (!isAboutCall(message)) return message;
  const { params } = message as { params: unknown };
  const mark = (_key: string, value: unknown): unknown =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? LOST_DIGITS : value;
  return { ...message, params: JSON.parse(JSON.stringify(params, mark)) };
}

export function hasLostDigits(input: unknown): boolean {
  return JSON.stringify(input ?? null).includes(LOST_DIGITS);
}
