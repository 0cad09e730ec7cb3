import { textBlock } from "#protocol";
import { optionCommand, renameCommand, withdrawCommand } from "./commands.js";
import type { Conversation } from "./conversation.js";
import { StopCommand } from "./stop.js";
import type { SessionActions } from "./types.js";

/**
 * What a user can do in a session. `find` is called at each act, so the actions outlive the
 * session's object. If it finds none, `send` throws, and the rest do nothing.
 */
export function sessionActions(find: () => Conversation | undefined): Required<SessionActions> {
  function onSession(act: (session: Conversation) => unknown): void {
    const session = find();
    if (!session) return;
    act(session);
    session.changed();
  }

  /** A subagent has no writer of its own, and is stopped with its tree. */
  function onRoot(act: (root: Conversation) => unknown): void {
    onSession(({ root }) => act(root));
  }

  function setConfigOption(configId: string, value: string | boolean): void {
    onSession((session) => session.submit(optionCommand(session, configId, value)));
  }

  return {
    send(prompt) {
      const session = find();
      if (!session)
        throw new Error("There is no session to send to: call create() from useSessions().");
      return session.prompts.send(typeof prompt === "string" ? [textBlock(prompt)] : prompt);
    },
    cancel: () =>
      onRoot((root) => {
        root.prompts.discardWaiting();
        root.submit(new StopCommand(root));
      }),
    withdraw: (commandId) =>
      onRoot(
        (root) => root.prompts.discard(commandId) || root.submit(withdrawCommand(root, commandId)),
      ),
    claimWriter: () => onRoot((root) => root.moveWriter("want")),
    retry: (commandId) => onSession(({ prompts }) => prompts.retry(commandId)),
    discard: (commandId) => onSession((session) => session.discard(commandId)),
    setModel: (model) => setConfigOption("model", model),
    setConfigOption,
    rename: (title) => onSession((session) => session.submit(renameCommand(session, title))),
    loadEarlier: async () => find()?.history.loadEarlier(),
    dismissNotice: (noticeId) => onSession(({ notices }) => notices.dismiss(noticeId)),
  };
}
