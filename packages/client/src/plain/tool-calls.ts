import { fromBase64, listOf, textOf } from "#protocol";
import type { SessionUpdate, TerminalInfo, ToolContent } from "#protocol";
import { patched } from "../transcript/values.js";
import { offersCancel, withExtras } from "./wire.js";
import type {
  BackgroundWork,
  Controls,
  PlainState,
  TerminalChunk,
  TerminalUpdate,
} from "./wire.js";

type CallUpdate = SessionUpdate<"tool_call_update">;

interface Call {
  id: string;
  content: ToolContent[];
  terminals: Terminal[];
  cancellable: boolean;
}

interface Terminal {
  id: string;
  /** A character can be split between two chunks. */
  decoder: TextDecoder;
  text: string;
  command: string | null;
  exit: TerminalUpdate["exitStatus"];
  cancellable: boolean;
  shownIn: Set<Call>;
}

const ENDED = new Set<unknown>(["completed", "failed", "cancelled"]);

/** One session's tool calls. A terminal's output becomes the progress of the calls that show it. */
export class ToolCalls {
  readonly #calls = new Map<string, Call>();
  readonly #terminals = new Map<string, Terminal>();
  readonly #unshown = new Set<Terminal>();
  readonly #unfinished = new Set<Call>();
  #inBackground = new Set<Call>();
  /** The agent has said that it cannot tell whether its work goes on. */
  #unconfirmed = false;

  /** `idle` says that no turn runs, so a call that moves now is background work. */
  revise(update: CallUpdate & Controls, idle: boolean): SessionUpdate[] {
    const call = this.#call(update.toolCallId);
    call.cancellable = offersCancel(update) ?? call.cancellable;
    if (ENDED.has(update.status)) this.#unfinished.delete(call);
    if (idle && update.status === "in_progress") this.#inBackground.add(call);
    if (update.content === undefined) return [this.#describe(call, update)];
    this.#setContent(call, listOf(update.content));
    return [this.#describe(call, update, true)];
  }

  append({ toolCallId, content }: SessionUpdate<"tool_call_content_chunk">): SessionUpdate[] {
    const call = this.#call(toolCallId);
    const text = content.type === "content" && textOf(content.content);
    if (text && call.terminals.length === 0) return [progressUpdate(call, text)];
    const reprint = content.type === "terminal";
    call.content = [...call.content, content];
    if (reprint) this.#setContent(call, call.content);
    return [this.#describe(call, { ...updateOf(call), content: call.content }, reprint)];
  }

  reviseTerminal(update: TerminalUpdate): SessionUpdate[] {
    const terminal = this.#terminal(update.terminalId);
    terminal.command = patched(update.command, terminal.command);
    terminal.exit = patched(update.exitStatus, terminal.exit);
    terminal.cancellable = offersCancel(update) ?? terminal.cancellable;
    const replaced = update.output !== undefined;
    if (replaced) {
      terminal.decoder = new TextDecoder();
      terminal.text = decode(terminal, update.output?.data ?? "");
    }
    return [...terminal.shownIn].map((call) => this.#describe(call, updateOf(call), replaced));
  }

  print({ terminalId, data }: TerminalChunk): SessionUpdate[] {
    const terminal = this.#terminal(terminalId);
    const text = decode(terminal, data);
    terminal.text += text;
    return text ? [...terminal.shownIn].map((call) => progressUpdate(call, text)) : [];
  }

  hearState({ state, background }: PlainState): SessionUpdate[] {
    const cards = this.#showOrphans(state === "idle", listOf(background));
    const concerned = new Set([
      ...(background ? this.#setBackground(background) : []),
      ...this.#setUnconfirmed(state === "unknown"),
    ]);
    return [...cards, ...[...concerned].map((call) => this.#describe(call, updateOf(call)))];
  }

  /** The terminal to cancel, for a call that offers no cancel of its own. */
  cancellableTerminal(toolCallId: string): string | undefined {
    const call = this.#calls.get(toolCallId);
    return call?.cancellable ? undefined : call?.terminals.find(isCancellable)?.id;
  }

  /** A terminal gets a call of its own if none shows it by the turn's end, or in the background. */
  #showOrphans(idle: boolean, background: BackgroundWork[]): SessionUpdate[] {
    const listed = new Set(background.map(({ terminalId }) => terminalId));
    const orphans = [...this.#unshown].filter(({ id }) => idle || listed.has(id));
    return orphans.flatMap(({ id }) => {
      const content: ToolContent[] = [{ type: "terminal", terminalId: id }];
      return this.revise({ ...updateOf({ id: ownCallId(id) }), kind: "execute", content }, false);
    });
  }

  /** Returns the calls that this may have changed, as does the next. */
  #setBackground(listed: BackgroundWork[]): Call[] {
    const before = this.#inBackground;
    this.#inBackground = new Set(
      listed.flatMap(({ toolCallId = "", terminalId = "" }) => [
        ...(this.#terminals.get(terminalId)?.shownIn ?? []),
        ...listOf([this.#calls.get(toolCallId)!]),
      ]),
    );
    return [...before, ...this.#inBackground];
  }

  #setUnconfirmed(unconfirmed: boolean): Call[] {
    if (unconfirmed === this.#unconfirmed) return [];
    this.#unconfirmed = unconfirmed;
    return [...this.#unfinished];
  }

  /** With `reprint`, the call's progress is replaced by all that its terminals have printed. */
  #describe(call: Call, update: CallUpdate, reprint = false): CallUpdate {
    const last = call.terminals.at(-1);
    const standsAlone = last && call.id === ownCallId(last.id);
    return withExtras(standsAlone ? { ...update, status: statusOf(last) } : update, {
      progress: reprint ? call.terminals.flatMap(({ text }) => text || []) : [],
      plain: {
        replacesProgress: reprint,
        cancellable: call.cancellable || call.terminals.some(isCancellable),
        background: this.#inBackground.has(call),
        unconfirmed: this.#unconfirmed && this.#unfinished.has(call),
        terminal: last ? infoOf(last) : null,
      },
    });
  }

  #setContent(call: Call, content: ToolContent[]): void {
    for (const terminal of call.terminals) terminal.shownIn.delete(call);
    call.content = content;
    call.terminals = content.flatMap((item) =>
      item.type === "terminal" ? this.#terminal(item.terminalId) : [],
    );
    for (const terminal of call.terminals) {
      terminal.shownIn.add(call);
      this.#unshown.delete(terminal);
    }
  }

  #call(id: string): Call {
    const known = this.#calls.get(id);
    if (known) return known;
    const call: Call = { id, content: [], terminals: [], cancellable: false };
    this.#calls.set(id, call);
    this.#unfinished.add(call);
    return call;
  }

  #terminal(id: string): Terminal {
    const known = this.#terminals.get(id);
    if (known) return known;
    const terminal: Terminal = {
      id,
      decoder: new TextDecoder(),
      text: "",
      command: null,
      exit: null,
      cancellable: false,
      shownIn: new Set(),
    };
    this.#terminals.set(id, terminal);
    this.#unshown.add(terminal);
    return terminal;
  }
}

function ownCallId(terminalId: string): string {
  return `terminal:${terminalId}`;
}

function updateOf({ id }: Pick<Call, "id">): CallUpdate {
  return { sessionUpdate: "tool_call_update", toolCallId: id };
}

/** A terminal can print after its call has ended, when the reducer would ignore a content chunk. */
function progressUpdate(call: Call, text: string): CallUpdate {
  return withExtras(updateOf(call), { progress: [text] });
}

function isCancellable({ cancellable, exit }: Terminal): boolean {
  return cancellable && !exit;
}

function statusOf({ exit }: Terminal): CallUpdate["status"] {
  if (!exit) return "in_progress";
  return exit.exitCode || exit.signal ? "failed" : "completed";
}

function infoOf({ command, exit }: Terminal): TerminalInfo {
  return { command, exitCode: exit?.exitCode ?? null, signal: exit?.signal ?? null };
}

function decode({ decoder }: Terminal, base64: string): string {
  try {
    return decoder.decode(fromBase64(base64), { stream: true });
  } catch {
    // A throw would fail the connection, over one chunk.
    return "\uFFFD";
  }
}
