import { v4 } from "uuid";
import { type NoticeCode, parseCursor } from "#protocol";
import type { RpcError } from "#rpc";
import { z } from "zod";
import { WriterRequiredError, type CancelScope, type SteerCommand } from "../../runtime/index.js";
import { deriveId, isCanonicalUuid } from "../../support/ids.js";
import { mayAnswer, showAsk } from "../asks/shown-asks.js";
import { Refusal, refusalFor, retryUnavailable } from "../errors.js";
import type { RequestMeta } from "../hooks.js";
import { commandIdOf, Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import { promptInput } from "../prompt-content.js";
import type { OpenRoot } from "../stream/open-root.js";
import type { Method } from "./method.js";
import { asWriter, writerFor } from "./writer.js";

/** A notification has no response, so these reach a profile client as notices. */
const NOTICES = new Map<RpcError | undefined, NoticeCode>([
  [Refusal.writerRequired, "writer_required"],
  [Refusal.commandConflict, "command_conflict"],
  [Refusal.unavailable, "unavailable"],
]);

export const prompt: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, prompt: blocks, idempotencyKey, _meta: meta } = parse(Params.prompt, params);
  const { runtime } = peer.host;

  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const open = sessions.require(sessionId);
    const commandId =
      (peer.profile ? commandIdOf(meta) : undefined) ??
      (idempotencyKey ? deriveId(sessionId, "idempotency", JSON.stringify(idempotencyKey)) : v4());
    await retryUnavailable(() => peer.authorize("prompt", sessionId, meta));
    const input = await promptInput(peer, sessionId, blocks, meta);
    exchange.commit();
    const writer = await writerFor(peer, open, meta);
    const steer = peer.extended && parse(Steers, meta["tantra-acp"]).steer;
    const command = { ...sentBy(peer, commandId, meta), ...input, steer };
    await peer.startWork(async () => {
      const receipt = await asWriter(open, writer, () => runtime.prompt(writer, command));
      if (receipt.duplicate) open.tellOfDuplicate(commandId, receipt.lastSeq);
      return open;
    }, sessionId);
    return { messageId: commandId };
  });
};

const Steers = z.object({ steer: z.boolean().optional() });

export const steerPrompt: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, commandId, _meta: meta } = parse(Params.queued, params);
  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const open = sessions.require(sessionId);
    if (!isCanonicalUuid(commandId)) throw Refusal.invalidCommandId;
    await retryUnavailable(() => peer.authorize("prompt", sessionId, meta));
    exchange.commit();
    const writer = await writerFor(peer, open, meta);
    const command = sentBy(peer, commandId, meta);
    await asWriter(open, writer, () => peer.host.runtime.steer(writer, command));
    return {};
  });
};

/** A prompt that steers ends only the asks which its sender is shown, and may answer. */
function sentBy(peer: Peer, commandId: string, meta: RequestMeta): SteerCommand {
  return {
    commandId,
    submittedBy: peer.auth.submittedBy,
    mayAnswer: async (found, response) =>
      (await mayAnswer(peer, found, meta)) &&
      (await showAsk(peer, found.actor, found.place)) !== undefined &&
      mayAnswer(peer, found, meta, response),
  };
}

export const withdrawPrompt: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, commandId, _meta: meta } = parse(Params.queued, params);
  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const open = sessions.require(sessionId);
    if (!isCanonicalUuid(commandId)) throw Refusal.invalidCommandId;
    await peer.authorize("cancel", sessionId, meta);
    exchange.commit();
    const writer = await writerFor(peer, open, meta);
    return {
      withdrawn: await asWriter(open, writer, () => peer.host.runtime.withdraw(writer, commandId)),
    };
  });
};

export const cancel: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, _meta: meta } = parse(Params.session, params);
  exchange.commit();
  await sessions.inOrder(sessionId, undefined, async () => {
    const open = sessions.require(sessionId);
    try {
      await cancelTree(peer, open, meta);
    } catch (error) {
      const refusal = refusalFor(error);
      const code = NOTICES.get(refusal);
      if (refusal && code) open.notice(code, refusal.message);
      else if (refusal !== Refusal.invalidCommandId) throw error;
      else peer.host.runtime.logger.warn(`A cancel of ${sessionId} had an invalid commandId.`);
    }
  });
  return {};
};

async function cancelTree(peer: Peer, open: OpenRoot, meta: RequestMeta): Promise<void> {
  const commandId = (peer.profile ? commandIdOf(meta) : undefined) ?? v4();
  const scope = peer.extended ? stopScopeOf(meta) : undefined;
  const command = { commandId, submittedBy: peer.auth.submittedBy, scope };
  await retryUnavailable(() => peer.authorize("cancel", open.id, meta));
  const attempt = async (): Promise<void> => {
    // A plain client's cancel always takes the writer, since it could not be told to try again.
    open.role.takeFencedMark();
    const writer = await writerFor(peer, open, meta);
    await asWriter(open, writer, () => peer.host.runtime.cancel(writer, command));
  };
  await attempt().catch((error: unknown) => {
    if (peer.profile || !(error instanceof WriterRequiredError)) throw error;
    return attempt();
  });
}

const Extension = z.object({
  scope: z
    .object({
      cursor: z.string().refine(parseCursor).optional(),
      prompts: z.array(z.string()),
      children: z.array(z.string()),
      related: z.boolean(),
    })
    .optional(),
});

/** A scope that is malformed refuses the cancel, which would otherwise hit everything. */
function stopScopeOf(meta: RequestMeta): CancelScope | undefined {
  const { scope } = parse(Extension, meta["tantra-acp"]);
  return scope && { ...scope, seq: parseCursor(scope.cursor ?? "")?.seq ?? 0 };
}
