import type { SessionUpdate } from "#protocol";
import { notificationFrame } from "#rpc";
import { Coalescer } from "../projection/coalescer.js";
import { Framer } from "../projection/framer.js";
import type { Page, PageItem, PageUpdate } from "../projection/pages.js";
import { Terminals } from "../projection/terminals.js";

/** The part of a plain client's stream that depends on what it was sent before, and so is not shared. */
export class PlainStream {
  readonly #sessionId: string;
  readonly #framer: Framer;
  readonly #terminals = new Terminals();
  #replay: Coalescer | undefined;

  constructor(sessionId: string) {
    this.#sessionId = sessionId;
    this.#framer = new Framer(sessionId, { dialect: "plain" });
  }

  beginReplay(): void {
    this.#replay = new Coalescer();
  }

  /** The frames that were still held back. */
  endReplay(): string[] {
    const held = this.#replay?.end() ?? [];
    this.#replay = undefined;
    return held.map((update) => this.#frame(update));
  }

  mayChange({ items }: Page): boolean {
    return this.#replay !== undefined || items.some(isAboutCall);
  }

  framesOf({ update, frame }: PageUpdate): string[] {
    const sessionId = this.#sessionId;
    return (this.#replay?.push(update) ?? [update])
      .flatMap((each) => this.#terminals.push(each))
      .map((each) => {
        if ("terminalId" in each)
          return notificationFrame("session/update", { sessionId, update: each });
        return each === update ? frame : this.#frame(each);
      });
  }

  /** A plain client is shown no cursor, so any will do. */
  #frame(update: SessionUpdate): string {
    return this.#framer.frame({ seq: 0, index: 0, update });
  }
}

function isAboutCall(item: PageItem): boolean {
  return "update" in item && "toolCallId" in item.update;
}
