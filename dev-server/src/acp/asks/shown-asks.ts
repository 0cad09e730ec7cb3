/** What `view` lets a client see of an ask, and whether `policy` lets it answer. */
import type { AskExtras, AskMessage } from "#protocol";
import type { AskResponse, EventOf, FoundAsk, SessionHeader } from "../../runtime/index.js";
import { EntryPages } from "../history/entry-pages.js";
import type { RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { askMessage } from "../projection/ask-messages.js";
import { isUser } from "../users.js";

export interface ShownAsk {
  raised: EventOf<"ask_raised">;
  message: AskMessage;
}

/** Nothing, if `view` hides the ask or its session. `withCall` is for a client that may lack the call. */
export async function showAsk(
  peer: Peer,
  session: SessionHeader,
  { askId, seq }: { askId: string; seq: number },
  withCall = false,
): Promise<ShownAsk | undefined> {
  const { redactor, runtime } = peer.host;
  if ((await redactor.childTitle(session)) === undefined) return undefined;
  const seen = (await redactor.seeAt(session.id, seq))?.event;
  if (seen?.type !== "ask_raised") return undefined;
  const { request, covers, expiresAt } = seen;
  const needsCall = withCall || (covers && redactor.redacts);
  const call =
    seen.call && needsCall
      ? await new EntryPages(peer, session.id).call(seen.call, session.lastSeq)
      : undefined;
  // An allowance shows its tool's name, so there is none for a tool that `view` hides or renames.
  const isNamed = call?.some((update) => "name" in update && update.name === covers?.tool) ?? true;
  const mayRemember =
    covers && isNamed && isUser(peer.auth, covers.user) && (await mayAlwaysAllow(peer, askId));
  const withheld = request.kind === "approval" && request.remember && !mayRemember;
  const raised = { ...seen, askId, request: withheld ? { ...request, remember: false } : request };
  const message = askMessage(session.id, raised, peer);
  if (!peer.extended) return { raised, message };
  const expiresInMs =
    expiresAt === undefined ? undefined : Date.parse(expiresAt) - runtime.now().getTime();
  return { raised, message: withExtras(message, { expiresInMs, ...(withCall && { call }) }) };
}

async function mayAlwaysAllow(peer: Peer, askId: string): Promise<boolean> {
  const found = await peer.host.runtime.storedAsks.findById(askId);
  const response = { kind: "approval", allow: true, remember: true } as const;
  return found !== undefined && mayAnswer(peer, { ...found, preview: true }, {}, response);
}

export function withExtras({ method, params }: AskMessage, extras: AskExtras): AskMessage {
  const _meta = { ...params._meta, "tantra-acp": { ...params._meta?.["tantra-acp"], ...extras } };
  return { method, params: { ...params, _meta } } as AskMessage;
}

/** A policy that throws denies. */
export async function mayAnswer(
  peer: Peer,
  { ask, root, actor, preview }: Omit<FoundAsk, "place"> & { preview?: true },
  meta: RequestMeta = {},
  response?: AskResponse,
): Promise<boolean> {
  // A limit on what a user may approve must hold for an edit too, so policy is shown what would run.
  const input = response?.kind === "approval" ? response.input : undefined;
  const call = ask.call && input !== undefined ? { ...ask.call, input } : ask.call;
  try {
    const access = {
      root,
      actor,
      meta,
      ask: { ...ask, call },
      response,
      ...(preview && { preview }),
    };
    return peer.owns(root) && (await peer.allows({ operation: "answer", ...access }));
  } catch (error) {
    peer.host.runtime.logger.error("policy failed:", error);
    return false;
  }
}
