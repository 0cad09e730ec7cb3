import { isTextBlock, toBase64, type SessionUpdate, type ToolContent } from "#protocol";
import { isRecord } from "#rpc";

type CallUpdate = SessionUpdate<"tool_call_update">;
type CallChunk = SessionUpdate<"tool_call_content_chunk">;

type TerminalUpdate = { terminalId: string } & (
  | { sessionUpdate: "terminal_output_chunk"; data: string }
  | {
      sessionUpdate: "terminal_update";
      command?: string;
      output?: { data: string };
      exitStatus?: { exitCode?: number };
    }
);

interface Terminal {
  /** Whether the call's latest content refers to it. Otherwise nobody would see its output. */
  shown: boolean;
  callEnded: boolean;
  exitCode?: number;
  /** Stands for all that it has printed, which can be too much to keep for each connection. */
  printed: Checksum;
}

/**
 * In the journal, a call whose content has a `terminal` prints through its progress, and repeats
 * all of that at its end. ACP v2 wants the output in the terminal's own updates, and only there.
 * A terminal takes the id of its call, because agents use their own ids again in later turns.
 */
export class Terminals {
  readonly #byCall = new Map<string, Terminal>();

  /** What to send in place of `update`. */
  push(update: SessionUpdate): (SessionUpdate | TerminalUpdate)[] {
    if (update.sessionUpdate === "tool_call_update") return this.#revise(update);
    return update.sessionUpdate === "tool_call_content_chunk" ? this.#print(update) : [update];
  }

  #print(chunk: CallChunk): (CallChunk | TerminalUpdate)[] {
    const terminalId = chunk.toolCallId;
    const terminal = this.#byCall.get(terminalId);
    const text = textIn(chunk.content);
    if (!terminal?.shown || text === undefined) return [chunk];
    // What follows the end of a call is its result.
    if (terminal.callEnded) return terminal.printed.matches(text) ? [] : [chunk];
    terminal.printed.add(text);
    return [{ sessionUpdate: "terminal_output_chunk", terminalId, data: encode(text) }];
  }

  #revise(call: CallUpdate): (CallUpdate | TerminalUpdate)[] {
    const { toolCallId: terminalId, content, status, rawInput, rawOutput } = call;
    const known = this.#byCall.get(terminalId);
    const shown = content ? content.some(isTerminal) : known?.shown === true;
    if (!known && !shown) return [call];
    const terminal = known ?? { shown, callEnded: false, printed: new Checksum() };
    this.#byCall.set(terminalId, terminal);
    terminal.shown = shown;
    if (status) terminal.callEnded = status !== "pending" && status !== "in_progress";
    const exitCode = field(rawOutput, "exit_code");
    if (Number.isSafeInteger(exitCode)) terminal.exitCode = exitCode as number;

    const whole = shown ? wholeOutput(call, terminal.printed) : undefined;
    // A client may still hold this terminal's output from before a resume.
    const output = whole ?? (known ? undefined : "");
    const command = field(rawInput, "command");
    const exited =
      status && terminal.callEnded && call._meta?.["tantra-acp"]?.outcome !== "unknown";
    const news = {
      ...(typeof command === "string" && { command }),
      ...(output !== undefined && { output: { data: encode(output) } }),
      ...(exited && { exitStatus: { exitCode: terminal.exitCode } }),
    };
    const revised = content ? { ...call, content: around(terminalId, content, whole) } : call;
    if (Object.keys(news).length === 0) return [revised];
    return [{ sessionUpdate: "terminal_update", terminalId, ...news }, revised];
  }
}

/** The text in a call's content that repeats what it printed, or the result of one that printed nothing. */
function wholeOutput({ content, rawOutput }: CallUpdate, printed: Checksum): string | undefined {
  if (!content) return undefined;
  const texts = content.flatMap((item) => textIn(item) ?? []);
  if (!printed.matches("")) return texts.find((text) => printed.matches(text));
  const result = field(rawOutput, "formatted_output") ?? rawOutput;
  return texts.length === 0 && typeof result === "string" ? result : undefined;
}

/** A call's content with one reference to its terminal, and without the output that is in there. */
function around(terminalId: string, content: ToolContent[], output?: string): ToolContent[] {
  const first = content.findIndex(isTerminal);
  return content.flatMap((item, index): ToolContent[] => {
    if (isTerminal(item)) return index === first ? [{ type: "terminal", terminalId }] : [];
    return output !== undefined && textIn(item) === output ? [] : [item];
  });
}

function isTerminal({ type }: ToolContent): boolean {
  return type === "terminal";
}

/** Agents make tool content, and only its `type` has been checked. */
function textIn(item: ToolContent): string | undefined {
  const block = item.type === "content" ? item.content : undefined;
  return block && isTextBlock(block) ? block.text : undefined;
}

function field(value: unknown, name: string): unknown {
  return isRecord(value) ? value[name] : undefined;
}

function encode(text: string): string {
  return toBase64(new TextEncoder().encode(text));
}

/** Recognises a text that came in pieces, wherever those were cut. */
class Checksum {
  #length = 0;
  #hash = 0;

  add(text: string): this {
    this.#length += text.length;
    for (let index = 0; index < text.length; index++)
      this.#hash = Math.imul(this.#hash ^ text.charCodeAt(index), 0x0100_0193);
    return this;
  }

  matches(text: string): boolean {
    return text.length === this.#length && new Checksum().add(text).#hash === this.#hash;
  }
}
