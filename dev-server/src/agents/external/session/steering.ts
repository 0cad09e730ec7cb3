/** Hands a running prompt the user's steering prompts, by a method that ACP itself does not have. */
import type * as acp from "@agentclientprotocol/sdk";
import { AgentRefusalError } from "../connection/failures.js";
import type { AgentConnection } from "../connection/agent-connection.js";
import { blocksOf, type Exchange, type Prompt, type Words } from "./exchange.js";

export function takesSteering(hello: acp.InitializeResponse | undefined): boolean {
  return Object(hello?._meta?.steering).supported === true;
}

/**
 * Steers until `answered` aborts. A prompt is taken from the queue before it is sent, so that no
 * crash can deliver it twice. One that the agent then does not take is returned, to be sent as a prompt.
 */
export async function steerWhileRunning(
  connection: AgentConnection,
  sessionId: string,
  { turn, composeSteer }: Prompt,
  { transcriber }: Exchange,
  answered: AbortSignal,
): Promise<Words | undefined> {
  if (!composeSteer || !takesSteering(connection.hello)) return undefined;
  const signal = AbortSignal.any([answered, turn.signal]);
  for (;;) {
    await turn.untilSteered({ signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (signal.aborted) return undefined;
    transcriber.output.endOfText();
    await transcriber.output.emitted();
    const input = await turn.takeSteer();
    if (!input) continue;
    const steer = await composeSteer(input);
    transcriber.expectEcho(steer.text);
    if (signal.aborted || !(await inject(connection, sessionId, steer))) return steer;
    steer.onReceived();
  }
}

async function inject(
  connection: AgentConnection,
  sessionId: string,
  steer: Words,
): Promise<boolean> {
  // Without this, an agent whose turn has just ended starts one that no request of ours waits for.
  const _meta = { steering: { idleBehavior: "promptRequired" } };
  try {
    const { outcome } = Object(
      await connection.steer({ sessionId, prompt: blocksOf(steer), _meta }),
    );
    return outcome === "injected" || outcome === "startedNewTurn";
  } catch (error) {
    if (error instanceof AgentRefusalError) return false;
    throw error;
  }
}
