/** The commands that are one request each, and are over with its answer. */
import { newCommandId } from "#protocol";
import { rename, setOption, withdraw } from "../connection/methods.js";
import { errorAbout, type Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import { entryKey, entryOf } from "../transcript/entries.js";
import type { Conversation, SavedCommand, UserCommand } from "./conversation.js";
import type { CoreAction } from "./types.js";

/** How a caller that awaits a command hears of its end. */
export interface Caller<Result = unknown> {
  resolve(this: void, result: Result): void;
  reject(this: void, error: TantraAcpError): void;
}

/** An action, with its id if an earlier page has saved it. */
type Given<Kind> = Extract<CoreAction, { kind: Kind }> & Partial<SavedCommand>;

/** With no `caller`, a refusal becomes a notice. */
export function requestCommand<Result>(
  session: Conversation,
  {
    commandId: id = newCommandId(),
    sessionId: _id,
    sent: _sent,
    ...action
  }: { kind: string } & Partial<SavedCommand>,
  request: (peer: Peer, commandId: string) => Promise<Result>,
  caller?: Caller<Result>,
): UserCommand {
  return {
    id,
    kind: action.kind,
    waitsFor: [action.kind],
    action,
    saved: action,
    abandoned: caller?.reject,
    async send(peer) {
      const result = await request(peer, id);
      caller?.resolve(result);
      return "gone";
    },
    refused(error) {
      if (caller) caller.reject(errorAbout({ sessionId: session.id }, error));
      else session.showFailure(error);
      return "gone";
    },
  };
}

export function optionCommand(session: Conversation, given: Given<"option">): UserCommand {
  return requestCommand(session, given, (peer, id) => {
    const commandId = session.dialect.extensions ? id : undefined;
    const choice = { ...given, sessionId: session.id, commandId };
    return setOption(peer, choice, (result) => session.learnOptions(result));
  });
}

export function renameCommand(
  session: Conversation,
  given: Given<"rename">,
  caller?: Caller,
): UserCommand {
  const request = (peer: Peer, commandId: string): Promise<unknown> =>
    rename(peer, session.id, given.title, commandId);
  return requestCommand(session, given, request, caller);
}

export function stopToolCommand(session: Conversation, given: Given<"stop_tool">): UserCommand {
  const { toolCallId } = given;
  const isCancellable = ({ view } = session.feed): boolean => {
    const call = view && entryOf(view, entryKey({ kind: "tool", id: toolCallId }));
    return call?.kind === "tool" && call.cancellable === true;
  };
  const command = requestCommand(session, given, (peer) =>
    peer.call("tool_call/cancel", { sessionId: session.id, toolCallId }),
  );
  return {
    ...command,
    waitsFor: [],
    needsSession: true,
    isReady: () => session.isLive,
    review(stage) {
      const known = session.wasWhole || session.phase === "missing";
      return stage === "waiting" && known && !isCancellable() ? "gone" : undefined;
    },
    // A call that has ended meanwhile is refused, and that is no failure.
    refused: (error, isRetry) => (isCancellable() ? command.refused(error, isRetry) : "gone"),
  };
}

/**
 * Takes a prompt out of the server's queue. Put in the outbox as `parked`, it is for a prompt that
 * was discarded here, and goes only if the server turns out to have that prompt after all.
 */
export function withdrawCommand(root: Conversation, given: Given<"withdraw">): UserCommand {
  const { promptId } = given;
  return {
    ...requestCommand(root, given, (peer) => withdraw(peer, root.id, promptId)),
    waitsFor: ["stop", "withdraw"],
    needsWriter: true,
    insists: true,
    isReady: () => root.isCaughtUp,
    review(stage) {
      const { everQueued, view } = root.feed;
      const isQueued = view?.queue.some(({ commandId }) => commandId === promptId);
      if (root.phase === "missing") return "gone";
      if (stage === "sending" || !root.isCaughtUp) return undefined;
      if (isQueued) return root.dialect.extensions ? "waiting" : undefined;
      return everQueued.has(promptId) || root.feed.hasPrompt(promptId) ? "gone" : undefined;
    },
  };
}
