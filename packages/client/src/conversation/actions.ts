import { textBlock, type ContentBlock } from "#protocol";
import type { SendOptions } from "../files/types.js";
import { cancelToolCommand, optionCommand, renameCommand, withdrawCommand } from "./commands.js";
import type { Conversation } from "./conversation.js";
import type { InitialOffers } from "./offers.js";
import { StopCommand } from "./stop.js";
import type { SessionActions } from "./types.js";

/**
 * What a user can do in a session. `find` is called at each act, so the actions outlive the
 * session's object. If it finds none, an option is picked for the next session, those that prompt
 * throw, and the rest do nothing.
 */
export function sessionActions(
  find: () => Conversation | undefined,
  offers: InitialOffers,
): SessionActions {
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

  function required(): Conversation {
    const session = find();
    if (!session)
      throw new Error("There is no session to send to: call create() from useSessions().");
    return session;
  }

  function setConfigOption(configId: string, value: string | boolean): void {
    const session = find();
    if (session) session.submit(optionCommand(session, configId, value));
    else offers.pick(configId, value);
  }

  return {
    send(prompt: string | ContentBlock[], { files = [], context }: SendOptions = {}) {
      const session = required();
      // A copy, because every attempt must send the same, whatever the app does with its object.
      const copy = context && JSON.parse(JSON.stringify(context));
      const blocks = typeof prompt === "string" ? [textBlock(prompt)] : prompt;
      const attached = [...files];
      const given = prompt === "" && attached.length > 0 ? attached : [...blocks, ...attached];
      return session.prompts.send(given.map(session.host.files.attach), copy);
    },
    cancel: () =>
      onRoot((root) => {
        root.prompts.discardWaiting();
        root.submit(new StopCommand(root));
      }),
    cancelTool: (id) => onSession((session) => session.submit(cancelToolCommand(session, id))),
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
    edit: (key, prompt, options) => required().forks.edit(key, prompt, options?.context),
    regenerate: (key) => required().forks.regenerate(key),
    dismissNotice: (noticeId) => onSession(({ notices }) => notices.dismiss(noticeId)),
  };
}
