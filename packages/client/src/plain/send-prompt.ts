import { joinText, type ContentBlock } from "#protocol";
import { RpcCode } from "#rpc";
import type { Params } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Apply, Shared } from "./shared.js";

/** Sends a prompt under its command id as `idempotencyKey`, and sees that it shows under that id. */
export async function sendPrompt(shared: Shared, params: Params, apply: Apply): Promise<object> {
  const { logs, files, signIn, delivery, engine } = shared;
  const sessionId = params.sessionId!;
  const commandId = params._meta!.tantra!.commandId!;
  const linked = params.prompt as ContentBlock[];
  const content = files.embedIn(linked);
  const { promptIds } = logs.about(sessionId);
  const log = logs.obtain(sessionId);
  const turnStart = log.nextTurnStart;
  const accepted = { messageId: commandId };

  function hearAnswer({ messageId: named }: { messageId?: unknown }): void {
    files.answered(linked);
    const guessed = promptIds.messageIdOf(commandId);
    const messageId = typeof named === "string" ? named : (guessed ?? commandId);
    if (promptIds.accepted(commandId, messageId)) engine.reopen(sessionId);
    delivery.later(() => showUnlessEchoed(messageId));
    apply(accepted);
  }

  /** The echo may come after the response, or never, and the reply must not show above its prompt. */
  function showUnlessEchoed(messageId: string): Promise<void> | void {
    if (promptIds.wasEchoed(messageId)) return;
    const due = log.addStandIn({ sessionUpdate: "user_message", messageId, content }, turnStart);
    return due ? delivery.now(due) : engine.reopen(sessionId);
  }

  /** A prompt that seemed to show has left the outbox, where its refusal would have shown. */
  function reportIfShown({ message, rpcCode }: TantraAcpError): void {
    if (promptIds.messageIdOf(commandId) === undefined || rpcCode === RpcCode.cancelled) return;
    const description = `That is the agent's answer to “${joinText(content, " ")}”.`;
    delivery.later(() => delivery.now(log.notify("error", message, description)));
  }

  function hearRefusal(error: TantraAcpError): void {
    files.answered(linked);
    promptIds.refused(commandId);
    if (error.code !== "not_found") return reportIfShown(error);
    // The agent has closed the session or lost it, and only a resume tells which.
    logs.drop(sessionId);
    engine.reopen(sessionId);
  }

  promptIds.sent(commandId, content);
  try {
    const request = { ...params, prompt: content, idempotencyKey: commandId };
    await signIn.request("session/prompt", request, hearAnswer);
    return accepted;
  } catch (error) {
    if ((error as TantraAcpError).code !== "closed") hearRefusal(error as TantraAcpError);
    throw error;
  }
}
