import { newCommandId } from "#protocol";
import { rename, setOption, withdraw } from "../connection/methods.js";
import { errorAbout, type Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import type { Command, CommandKind, Stage } from "../session/outbox.js";
import { entryKey, entryOf } from "../transcript/entries.js";
import type { Conversation } from "./conversation.js";
import type { Action } from "./types.js";

/** A command of a conversation. */
export interface UserCommand extends Command {
  /** It needs the session open, and this client as its writer. The rest need only a connection. */
  readonly needsWriter: boolean;
  /** How it shows in `pending`. */
  readonly action?: Action;
  /** It fails when the connection does. The rest wait for as long as it takes. */
  readonly expires?: boolean;
  /** Hears that its user took it back. */
  takenBack?(): void;
  /** False while it cannot tell what to send. */
  isReady?(): boolean;
  /** Holds it against what the session shows now, and gives its next stage if that has changed. */
  review?(stage: Stage): Stage | undefined;
}

/** Hears how a command ended: with no error if the server took it. */
export type Outcome = (error?: TantraAcpError) => void;

/** A command that is one request, and is over with its answer. By default, a failure is a notice. */
export function simpleCommand(
  session: Conversation,
  kind: CommandKind,
  request: (peer: Peer) => Promise<unknown>,
  outcome?: Outcome,
): UserCommand {
  return {
    id: newCommandId(),
    kind,
    needsWriter: false,
    // A caller that awaits it must not hang through an outage.
    expires: outcome !== undefined,
    takenBack: () =>
      outcome?.(
        new TantraAcpError("closed", "Taken back before it was sent", { sessionId: session.id }),
      ),
    async send(peer) {
      await request(peer);
      outcome?.();
      return "gone";
    },
    refused(error) {
      if (outcome) outcome(errorAbout({ sessionId: session.id }, error));
      else session.showFailure(error);
      return "gone";
    },
  };
}

export function optionCommand(
  session: Conversation,
  configId: string,
  value: string | boolean,
): UserCommand {
  const choice = { sessionId: session.id, configId, value };
  const request = (peer: Peer): Promise<unknown> =>
    setOption(peer, choice, (result) => session.learnOptions(result));
  return {
    ...simpleCommand(session, "option", request),
    action: { kind: "option", configId, value },
  };
}

export function cancelToolCommand(session: Conversation, toolCallId: string): UserCommand {
  const params = { sessionId: session.id, toolCallId };
  const isCancellable = ({ view } = session.feed): boolean => {
    const call = view && entryOf(view, entryKey({ kind: "tool", id: toolCallId }));
    return call?.kind === "tool" && call.cancellable === true;
  };
  const command = simpleCommand(session, "stop_tool", (peer) =>
    peer.call("tool_call/cancel", params),
  );
  return {
    ...command,
    isReady: () => session.isLive,
    review: (stage) => (stage === "waiting" && !isCancellable() ? "gone" : undefined),
    // A call that has ended meanwhile is refused, and that is no failure.
    refused: (error, isRetry) => (isCancellable() ? command.refused(error, isRetry) : "gone"),
  };
}

export function renameCommand(
  session: Conversation,
  title: string,
  outcome?: Outcome,
): UserCommand {
  return {
    ...simpleCommand(session, "rename", (peer) => rename(peer, session.id, title), outcome),
    action: { kind: "rename", title },
  };
}

export function deleteCommand(session: Conversation, outcome: Outcome): UserCommand {
  const { lifecycle } = session.host.engine;
  const command = simpleCommand(
    session,
    "delete",
    (peer) => lifecycle.delete(peer, session.id),
    outcome,
  );
  return {
    ...command,
    action: { kind: "delete" },
    refused(error, isRetry) {
      if (!isRetry || error.code !== "not_found") return command.refused(error, isRetry);
      // The first attempt deleted it, and only its answer was lost.
      lifecycle.markMissing(session.id);
      outcome();
      return "gone";
    },
  };
}

export function withdrawCommand(root: Conversation, promptId: string): UserCommand {
  const hasLeftQueue = ({ everQueued, view } = root.feed): boolean =>
    everQueued.has(promptId) && !view?.queue.some(({ commandId }) => commandId === promptId);
  return {
    ...simpleCommand(root, "withdraw", (peer) => withdraw(peer, root.id, promptId)),
    action: { kind: "withdraw", promptId },
    needsWriter: true,
    isReady: () => root.isCaughtUp,
    review(stage) {
      const pointless = stage === "waiting" && root.isCaughtUp && hasLeftQueue();
      return pointless || root.phase === "missing" ? "gone" : undefined;
    },
  };
}
