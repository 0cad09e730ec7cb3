import { isTextBlock, newCommandId, textBlock } from "#protocol";
import type { ContentBlock, NewSessionResult, PromptContext } from "#protocol";
import { TantraAcpError } from "../errors.js";
import { entryKeys, entryOf } from "../transcript/entries.js";
import type { UserEntry } from "../transcript/types.js";
import type { Conversation } from "./conversation.js";

interface ForkRequest {
  /** The prompt's entry. */
  key: string;
  cursorId: string;
  prompt: ContentBlock[] | "same";
  context?: PromptContext;
}

interface Attempt {
  commandId: string;
  /** The request as JSON, which tells a repeat from a new one. */
  json: string;
  /** Absent after an outage that may have come after the fork was made. */
  result?: Promise<string>;
}

/** A session's edits and regenerations. Each makes one fork, through drops and reloads. */
export class Forks {
  readonly #session: Conversation;
  #attempt: Attempt | undefined;

  constructor(session: Conversation) {
    this.#session = session;
  }

  edit(key: string, prompt: string | ContentBlock[], context?: PromptContext): Promise<string> {
    const { view } = this.#session.feed;
    const { content = [] } = (view && (entryOf(view, key) as UserEntry | undefined)) ?? {};
    const blocks =
      typeof prompt === "string"
        ? [textBlock(prompt), ...content.filter((block) => !isTextBlock(block))]
        : prompt;
    return this.#fork(key, { prompt: blocks, context });
  }

  regenerate(key: string | undefined): Promise<string> {
    const { view } = this.#session.feed;
    const keys = view ? entryKeys(view) : [];
    const upToKey = key === undefined ? keys : keys.slice(0, keys.indexOf(key) + 1);
    const promptKey = upToKey.findLast((each) => entryOf(view!, each)?.kind === "user");
    return this.#fork(promptKey ?? "", { prompt: "same" });
  }

  /** Sends again what the last page had no answer to. */
  restore(): void {
    const saved = this.#session.host.notes.get(this.#noteName);
    const [, commandId, json] = /^(\S+) (\{.*\})$/s.exec(saved) ?? [];
    if (commandId && json && !this.#attempt) void this.#submit(commandId, json);
  }

  get #noteName(): string {
    return `fork:${this.#session.id}`;
  }

  #fork(key: string, content: Pick<ForkRequest, "prompt" | "context">): Promise<string> {
    const cursorId = this.#session.feed.forkPoints.cursors.get(key);
    if (cursorId === undefined) return this.#refuse("There is no prompt here that can be replaced");
    const json = JSON.stringify({ key, cursorId, ...content } satisfies ForkRequest);
    const last = this.#attempt;
    if (last?.json === json) return last.result ?? this.#submit(last.commandId, json);
    if (last?.result) return this.#refuse("Another version is still being made");
    return this.#submit(newCommandId(), json);
  }

  #refuse(message: string): Promise<never> {
    const error = new TantraAcpError("invalid_params", message, { sessionId: this.#session.id });
    this.#session.showFailure(error);
    return safeToIgnore(Promise.reject(error));
  }

  #submit(commandId: string, json: string): Promise<string> {
    const session = this.#session;
    const { engine, notes } = session.host;
    const end = (attempt?: Attempt): "gone" => {
      this.#attempt = attempt;
      notes.set(this.#noteName, "");
      return "gone";
    };
    const result = new Promise<string>((resolve, reject) => {
      const { key, cursorId, ...extras } = JSON.parse(json) as ForkRequest;
      const _meta = { tantra: { commandId }, "tantra-acp": extras };
      const params = { sessionId: session.id, cwd: engine.lifecycle.cwd, cursorId, _meta };
      notes.set(this.#noteName, `${commandId} ${json}`);
      session.submit({
        id: commandId,
        kind: "fork",
        action: { kind: "fork", key },
        needsWriter: false,
        async send(peer) {
          resolve((await peer.call<NewSessionResult>("session/fork", params)).sessionId);
          return end();
        },
        refused: (error) => {
          reject(error);
          if (error.code === "closed") {
            // The page is going, and leaves its note for the next.
            this.#attempt = undefined;
            return "gone";
          }
          session.showFailure(error);
          return end(error.code === "unavailable" ? { commandId, json } : undefined);
        },
        takenBack() {
          reject(new TantraAcpError("closed", "Taken back", { sessionId: session.id }));
          end({ commandId, json });
        },
      });
    });
    this.#attempt = { commandId, json, result };
    return safeToIgnore(result);
  }
}

function safeToIgnore<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
