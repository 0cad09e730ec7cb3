import { v4 } from "uuid";
import type { NewSessionResult } from "#protocol";
import { promptIn, type ForkCommand, type SessionHeader } from "../../runtime/index.js";
import { Refusal, retryUnavailable } from "../errors.js";
import { commandIdOf, Params, parse } from "../params.js";
import type { Peer } from "../peer.js";
import { cursorIdOf } from "../projection/project.js";
import { promptInput } from "../prompt-content.js";
import type { Method } from "./method.js";

/** The new session is not opened: a client resumes it, which also replays what was copied. */
export const forkSession: Method = async (context, params): Promise<NewSessionResult> => {
  const { peer, sessions, exchange } = context;
  const { sessionId, cwd, cursorId, _meta: meta } = parse(Params.fork, params);
  const { prompt } = parse(Params.forkExtras, meta["tantra-acp"]);
  if (prompt && cursorId == null) throw Refusal.invalidParams;
  sessions.refuseChild(sessionId);
  // A fork lets its maker read all of the source, and adds a version to the source's conversation.
  await peer.authorize("resume", sessionId, meta);
  await peer.authorize("prompt", sessionId, meta);

  const command: ForkCommand = {
    commandId: commandIdOf(meta) ?? v4(),
    submittedBy: peer.auth.submittedBy,
    beforeSeq: cursorId == null ? undefined : await seqOf(peer, sessionId, cursorId),
    prompt: Array.isArray(prompt) ? await promptInput(peer, sessionId, prompt, meta) : prompt,
    metadata: { ...(await peer.scope(meta)), acp_cwd: cwd },
  };
  const make = (): Promise<SessionHeader> =>
    retryUnavailable(() =>
      peer.host.runtime.fork(sessionId, command, async (root) => {
        await peer.require({ operation: "new", root, actor: root, meta });
        exchange.commit();
      }),
    );
  const fork = await (prompt ? peer.startWork(make) : make());
  const configOptions = peer.configOptions(fork);
  return { sessionId: fork.id, ...(configOptions.length > 0 && { configOptions }) };
};

/** Takes only a cursor that this server sends out. A prompt that `view` hides has none. */
async function seqOf(peer: Peer, sessionId: string, cursorId: string): Promise<number> {
  const seq = Number(/^[1-9]\d{0,8}(?=:)/.exec(cursorId)?.[0]);
  const seen = seq ? await peer.host.redactor.seeAt(sessionId, seq) : undefined;
  const prompt = seen?.input?.from === "user" ? promptIn(seen.event) : undefined;
  if (!prompt || cursorIdOf(seq, prompt.id) !== cursorId) throw Refusal.invalidCursor;
  return seq;
}
