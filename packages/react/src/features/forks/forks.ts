/** Edits and regenerations. Each makes one fork, through drops and reloads. */
import { TantraAcpError } from "tantra-acp/client";
import { idOf, userKey, type Conversation, type SessionPart, type UserCommand } from "#engine";
import { entryKeys, entryOf } from "#entries";
import { isTextBlock, newCommandId, textBlock } from "#protocol";
import type { ContentBlock, NewSessionResult, PromptContext } from "#protocol";
import type { Plugin } from "../../store/feature.js";
import { conversationOf, noteConversation } from "../../store/storage.js";
import type { ForksAction } from "./api.js";

interface ForkRequest {
  /** The entry of the prompt that is replaced. */
  key: string;
  cursorId: string;
  prompt: ContentBlock[] | "same";
  context?: PromptContext;
}

interface ForkCommand extends UserCommand {
  readonly action: ForksAction;
  readonly saved: { request: ForkRequest };
  /** The id of the fork. */
  readonly result: Promise<string>;
}

export default function forks(): Plugin {
  return {
    Part: ReleasedFork,
    actions: { edit, regenerate },
    revivers: {
      fork: (session, saved: { commandId: string; request: ForkRequest }) =>
        forkCommand(session, saved.request, saved.commandId),
    },
  };
}

function edit(
  session: Conversation,
  key: string,
  given: string | ContentBlock[],
  { context }: { context?: PromptContext } = {},
): Promise<string> {
  if (typeof given !== "string") return fork(session, key, given, context);
  const entry = session.feed.view && entryOf(session.feed.view, key);
  const files = entry?.kind === "user" ? entry.content.filter((block) => !isTextBlock(block)) : [];
  return fork(session, key, [textBlock(given), ...files], context);
}

function regenerate(session: Conversation, key?: string): Promise<string> {
  const keys = session.feed.view ? entryKeys(session.feed.view) : [];
  const upToKey = key === undefined ? keys : keys.slice(0, keys.indexOf(key) + 1);
  return fork(session, upToKey.findLast((each) => each === userKey(idOf(each))) ?? "", "same");
}

export function fork(
  session: Conversation,
  key: string,
  prompt: ForkRequest["prompt"],
  context?: PromptContext,
  commandId = newCommandId(),
): Promise<string> {
  const cursorId = cursorAt(session, key);
  if (cursorId === undefined)
    return refuse(session, "There is no prompt here that can be replaced");
  const json = JSON.stringify({ key, cursorId, prompt, context } satisfies ForkRequest);
  const earlier = session.outbox.items.find(({ command }) => command.kind === "fork");
  const last = earlier?.command as ForkCommand | undefined;
  const isRepeat = last && JSON.stringify(last.saved.request) === json;
  if (last && earlier?.stage !== "parked")
    return isRepeat ? last.result : refuse(session, "Another version is still being made");
  if (last && !isRepeat) session.outbox.move(last.id, "gone");
  // A copy, because every attempt must send the same, whatever the app does with its objects.
  const command = forkCommand(session, JSON.parse(json), isRepeat ? last.id : commandId);
  session.submit(command);
  return command.result;
}

/** The place that the server has announced for a fork before this prompt. */
function cursorAt({ feed }: Conversation, key: string): string | undefined {
  for (const { update } of feed.asides) {
    if (update.sessionUpdate !== "cursor_update" || !update.capabilities?.fork) continue;
    const { anchor, cursorId } = update;
    if (anchor?.type === "user_message" && userKey(anchor.messageId) === key) return cursorId;
  }
  return undefined;
}

function forkCommand(session: Conversation, request: ForkRequest, id: string): ForkCommand {
  const { engine, attachments, notes } = session.host;
  const { key, cursorId, prompt, context } = request;
  const blocks = prompt === "same" ? [] : prompt.map(attachments.attach);
  let resolve!: (sessionId: string) => void;
  let reject!: (error: TantraAcpError) => void;
  const result = safeToIgnore(new Promise<string>((...both) => ([resolve, reject] = both)));
  const command: ForkCommand = {
    id,
    kind: "fork",
    // A fork copies the options that were picked before it.
    waitsFor: ["option"],
    action: { kind: "fork", key },
    saved: { request },
    result,
    abandoned: reject,
    isReady: () => Array.isArray(attachments.resolve(blocks)),
    review(stage) {
      const resolved = stage === "waiting" && attachments.resolve(blocks);
      return resolved instanceof TantraAcpError ? command.refused(resolved, false) : undefined;
    },
    async send(peer) {
      const extras = { prompt: prompt === "same" ? prompt : attachments.resolve(blocks), context };
      const _meta = { tantra: { commandId: id }, "tantra-acp": extras };
      const params = { sessionId: session.id, cwd: engine.lifecycle.cwd, cursorId, _meta };
      const { sessionId } = await peer.call<NewSessionResult>("session/fork", params);
      noteConversation(notes, conversationOf(notes, session.id) || session.id, [sessionId]);
      resolve(sessionId);
      attachments.release(blocks, false);
      return "gone";
    },
    refused(error) {
      const { code, message, reason: description = message } = error;
      reject(error);
      session.notices.add({
        level: "error",
        code,
        message: "The new version was not made.",
        description,
      });
      session.host.report(error);
      // The outage may have come after the fork was made, so the same request must keep its id.
      return error.code === "unavailable" ? "parked" : "gone";
    },
  };
  return command;
}

/** Moves to the outbox a fork that version 1 of the storage kept in a note. */
class ReleasedFork implements SessionPart {
  readonly #session: Conversation;

  constructor(session: Conversation) {
    this.#session = session;
  }

  advance(): void {
    const session = this.#session;
    const name = `fork:${session.id}`;
    const note = session.isLive ? session.host.notes.get(name) : "";
    const [, commandId, json] = /^(\S+) (\{.*\})$/s.exec(note) ?? [];
    if (!commandId || !json) return;
    session.host.notes.set(name, "");
    session.submit(forkCommand(session, JSON.parse(json), commandId));
  }
}

function refuse(session: Conversation, message: string): Promise<never> {
  const error = new TantraAcpError("invalid_params", message, { sessionId: session.id });
  session.showFailure(error);
  return safeToIgnore(Promise.reject(error));
}

function safeToIgnore<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
