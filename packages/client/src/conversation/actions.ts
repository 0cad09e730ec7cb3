/** How what a user does, or did on an earlier page, becomes a command in an outbox. */
import { textBlock, type ContentBlock } from "#protocol";
import { TantraAcpError } from "../errors.js";
import { clickCommand } from "./answer.js";
import { Asks } from "./asks.js";
import { optionCommand, renameCommand } from "./commands.js";
import { stopToolCommand, withdrawCommand } from "./commands.js";
import type { Conversation, SavedCommand, UserCommand } from "./conversation.js";
import { NewChat } from "./new-chat.js";
import { discardPrompt, PromptCommand, type Prompt } from "./prompts.js";
import { stop, StopCommand } from "./stop.js";
import type { CoreActions, SendOptions } from "./types.js";

/** Makes a command again from what an earlier page saved of it. Each kind knows its own fields. */
export type Reviver = (session: Conversation, saved: never) => UserCommand;

export const REVIVERS: Record<string, Reviver> = {
  prompt(session, saved: Prompt) {
    if (!saved.refusal) saved.content.forEach(session.host.attachments.attach);
    return new PromptCommand(session, saved);
  },
  create: (chat, saved) => (chat as NewChat).revive(saved),
  stop: (root, saved) => new StopCommand(root, saved),
  stop_tool: stopToolCommand,
  withdraw: withdrawCommand,
  option: optionCommand,
  rename: renameCommand,
  answer: (root, saved) =>
    "answer" in saved ? clickCommand(root, saved) : root.part(Asks).answerCommand(saved),
};

/** Takes over an earlier page's commands. They come before whatever has been done on this page. */
export function restore(session: Conversation, saved: [SavedCommand, Reviver][]): void {
  const { outbox } = session;
  const later = outbox.items;
  for (const [record, revive] of saved) {
    if (outbox.get(record.commandId)) continue;
    const stage = "refusal" in record ? "failed" : "waiting";
    outbox.add(revive(session, record as never), stage, record.sent);
  }
  for (const { command, stage } of later) outbox.add(command, stage);
  session.changed();
}

/** Takes back a prompt that has not been accepted, or an action that has not been sent. */
export function discard(session: Conversation, commandId: string): boolean {
  const item = session.outbox.get(commandId);
  if (discardPrompt(session, commandId)) return true;
  if (!item?.command.action || item.sent) return false;
  session.outbox.move(commandId, "gone");
  const details = { sessionId: session.id };
  item.command.abandoned?.(new TantraAcpError("closed", "Taken back before it was sent", details));
  session.changed();
  return true;
}

/** `find` is called at each act, so that the actions outlive the session's object. */
export function sessionActions(find: () => Conversation): CoreActions {
  /** A chat with no session has nothing to stop, rename or claim. */
  function onSession(act: (session: Conversation) => unknown): void {
    const session = find();
    if (session instanceof NewChat) return;
    act(session);
    session.changed();
  }

  function setConfigOption(configId: string, value: string | boolean): void {
    const session = find();
    if (session instanceof NewChat) session.pick(configId, value);
    else session.submit(optionCommand(session, { kind: "option", configId, value }));
  }

  return {
    send(
      prompt: string | ContentBlock[],
      { files = [], context, metadata, steer }: SendOptions = {},
    ) {
      const found = find();
      const { attachments, newPromptId } = found.host;
      const blocks = typeof prompt === "string" ? [textBlock(prompt)] : prompt;
      const attached = [...files];
      const given = prompt === "" && attached.length > 0 ? attached : [...blocks, ...attached];
      const written = {
        // A copy, because every attempt must send the same, whatever the app does with its object.
        context: context && JSON.parse(JSON.stringify(context)),
        steer,
        commandId: newPromptId(),
        content: given.map(attachments.attach),
        ...(found instanceof NewChat && { metadata }),
      };
      const session = found instanceof NewChat ? found.targetOf(metadata) : found;
      new PromptCommand(session, written).submit();
      return written.commandId;
    },
    start(options) {
      const session = find();
      if (!(session instanceof NewChat)) return Promise.resolve(session.id);
      const made = session.create(options?.metadata, true);
      made.catch(() => {});
      return made;
    },
    retry(commandId) {
      const found = find();
      const { command, stage } = found.outbox.get(commandId) ?? {};
      if (stage !== "failed" || !(command instanceof PromptCommand)) return;
      found.host.attachments.retry(command.written.content);
      if (found instanceof NewChat) found.targetOf(command.written.metadata);
      command.submit();
    },
    discard: (commandId) => discard(find(), commandId),
    // A subagent has no writer of its own, and is stopped with its tree.
    cancel() {
      const { root } = find();
      if (!(root instanceof NewChat)) return stop(root);
      for (const { id } of root.unanswered) discardPrompt(root, id);
    },
    withdraw(promptId) {
      const { root } = find();
      if (!discardPrompt(root, promptId) && !(root instanceof NewChat))
        root.submit(withdrawCommand(root, { kind: "withdraw", promptId }));
    },
    claimWriter: () => onSession(({ root }) => root.moveWriter("want")),
    cancelTool: (toolCallId) =>
      onSession((session) =>
        session.submit(stopToolCommand(session, { kind: "stop_tool", toolCallId })),
      ),
    setModel: (model) => setConfigOption("model", model),
    setConfigOption,
    rename: (title) =>
      onSession((session) => session.submit(renameCommand(session, { kind: "rename", title }))),
    dismissNotice(noticeId) {
      const session = find();
      session.notices.dismiss(noticeId);
      session.changed();
    },
  };
}
