import { z } from "zod";
import { retryUnavailable } from "../errors.js";
import { Params, parse } from "../params.js";
import type { Method } from "./method.js";
import { asWriter, writerFor } from "./writer.js";

const Run = Params.session.extend({ toolCallId: z.string(), runId: z.string().min(1).max(128) });
const Result = Run.extend({ result: z.unknown().optional(), error: z.string().optional() });

/** The writer takes a call. After a reconnect, the same run says so again, and needs no writer. */
export const startClientTool: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, toolCallId, runId, _meta: meta } = parse(Run, params);
  const { runtime } = peer.host;
  return sessions.inOrder(sessionId, exchange.signal, async () => {
    const open = sessions.require(sessionId);
    const run = open.clientCalls.runOf(toolCallId, runId);
    if (!run) return { started: false };
    await retryUnavailable(() => peer.authorize("prompt", sessionId, meta));
    exchange.commit();
    let started = await retryUnavailable(() => runtime.renewClientRun(sessionId, run));
    if (!started) {
      const writer = await writerFor(peer, open, meta);
      started = await asWriter(open, writer, () => runtime.startClientRun(writer, run));
    }
    if (started) open.clientCalls.keepRenewing(toolCallId, run);
    return { started };
  });
};

/** Only the run that took the call knows its id, so this needs no writer. */
export const finishClientTool: Method = async ({ peer, sessions, exchange }, params) => {
  const { sessionId, toolCallId, runId, result, error, _meta: meta } = parse(Result, params);
  const run = sessions.require(sessionId).clientCalls.runOf(toolCallId, runId);
  if (!run) return { stored: false };
  await retryUnavailable(() => peer.authorize("prompt", sessionId, meta));
  exchange.commit();
  const ending = error === undefined ? { result } : { error };
  const finish = (): Promise<boolean> => peer.host.runtime.finishClientRun(sessionId, run, ending);
  return { stored: await retryUnavailable(finish) };
};
