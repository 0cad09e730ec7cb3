import { newCommandId } from "#protocol";
import { rename, setOption, withdraw } from "../connection/methods.js";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Command, CommandKind, Stage } from "../session/outbox.js";
import type { Conversation } from "./conversation.js";

/** A command of a conversation. */
export interface UserCommand extends Command {
  /** It needs the session open, and this client as its writer. The rest need only a connection. */
  readonly needsWriter: boolean;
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
  outcome: Outcome = (error) => error && session.showFailure(error),
): UserCommand {
  return {
    id: newCommandId(),
    kind,
    needsWriter: false,
    async send(peer) {
      await request(peer);
      outcome();
      return "gone";
    },
    refused(error) {
      outcome(error);
      return "gone";
    },
  };
}

export function optionCommand(
  session: Conversation,
  configId: string,
  value: string | boolean,
): UserCommand {
  return simpleCommand(session, "option", (peer) =>
    setOption(peer, { sessionId: session.id, configId, value }, (result) =>
      session.learnOptions(result),
    ),
  );
}

export function renameCommand(
  session: Conversation,
  title: string,
  outcome?: Outcome,
): UserCommand {
  return simpleCommand(session, "rename", (peer) => rename(peer, session.id, title), outcome);
}

export function deleteCommand(session: Conversation, outcome: Outcome): UserCommand {
  const { lifecycle } = session.host.engine;
  return simpleCommand(session, "delete", (peer) => lifecycle.delete(peer, session.id), outcome);
}

export function withdrawCommand(root: Conversation, promptId: string): UserCommand {
  return {
    ...simpleCommand(root, "withdraw", (peer) => withdraw(peer, root.id, promptId)),
    needsWriter: true,
    review: () => (root.phase === "missing" ? "gone" : undefined),
  };
}
