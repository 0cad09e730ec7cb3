import { z } from "zod";
import { fillForm, MAX_INBOX_ASKS, type AnswerReceipt } from "#protocol";
import { isRecord } from "#rpc";
import type { AskRequest } from "../../runtime/index.js";
import { fingerprint, isCanonicalUuid } from "../../support/ids.js";
import { mayAnswer, showAsk } from "../asks/shown-asks.js";
import { InvalidParamsError, retryUnavailable } from "../errors.js";
import { Params, parse } from "../params.js";
import { responseOf } from "../projection/ask-messages.js";
import { isUser, userKeyOf } from "../users.js";
import type { Method } from "./method.js";

const uuid = z.string().refine(isCanonicalUuid, "must be a lowercase UUID");

const AnswerParams = Params.request.extend({
  sessionId: uuid,
  askId: z.string().max(256),
  commandId: uuid,
  result: Params.request.loose(),
  raisedAt: z.string().optional(),
});

const RevokeParams = Params.session.extend({ allowanceId: z.string().max(256) });

const WatchParams = Params.request.extend({ limit: z.int().min(0).max(MAX_INBOX_ASKS) });

/** An ask that is over, one that never was, and one that this user may not answer get the same receipt. */
export const answerAsk: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, askId, commandId, result, raisedAt, _meta } = parse(AnswerParams, params);
  const { storedAsks } = peer.host.runtime;
  const meta = { ..._meta, ...result._meta };
  const command = {
    sessionId,
    askId,
    // Another user cannot repeat the command, and so cannot learn from its receipt.
    commandId: fingerprint([commandId, askId, userKeyOf(peer.auth)]),
    submittedBy: peer.auth.submittedBy,
  };
  // A click counts even if the tab closes right after.
  exchange.commit();

  return retryUnavailable(async (): Promise<AnswerReceipt> => {
    const found = await storedAsks.findById(askId);
    const isMeant =
      found?.ask.sessionId === sessionId && found.ask.raisedAt === (raisedAt ?? found.ask.raisedAt);
    const allowed = isMeant && (await mayAnswer(peer, found, meta));
    const shown = allowed && (await showAsk(peer, found.actor, found.place));
    if (!shown) {
      if (isMeant) sessions.find(found.root.id)?.recheck();
      return { counted: await storedAsks.wasAnsweredBy(command) };
    }
    const response = responseOf(shown.raised.request, result, peer);
    if (!response) throw new InvalidParamsError(objectionTo(result, shown.raised.request));
    if (!(await mayAnswer(peer, found, meta, response)))
      throw new InvalidParamsError("You may not give that answer.");
    return { counted: await storedAsks.commit(found.root.id, { ...command, response }) };
  });
};

/** A page leaves the checks of a form to us, so its user has to hear which field is wrong. */
function objectionTo({ content }: Record<string, unknown>, request: AskRequest): string {
  const filled = request.kind === "form" && isRecord(content) && fillForm(request.schema, content);
  return typeof filled === "string" ? filled : "That is no answer to this question.";
}

/** Whoever can still see an allowance of theirs can take it back. */
export const revokeAllowance: Method = async ({ peer, exchange }, params) => {
  const { sessionId, allowanceId, _meta: meta } = parse(RevokeParams, params);
  const root = await peer.authorize("resume", sessionId, meta);
  const { auth, host } = peer;
  exchange.commit();
  if (isUser(auth, auth.submittedBy))
    await host.runtime.allowances.revoke(root, auth.submittedBy, allowanceId);
  return {};
};

export const watchInbox: Method = async ({ inbox, exchange }, params) => {
  const { limit, _meta: meta } = parse(WatchParams, params);
  exchange.commit();
  await inbox.watch(limit, meta);
  return {};
};

export const unwatchInbox: Method = async ({ inbox }) => {
  inbox.close();
  return {};
};
