import type { TantraAcpError } from "tantra-acp/client";
import { addNotice, viewIn, wasCutOff, type Core } from "./core.js";
import type { Slot } from "./slot.js";

/**
 * A cancel gets no response, so a request that changes nothing follows it. With the extensions its
 * reply comes after the cancel's outcome. Without, it only shows that the cancel has arrived.
 */
export async function stop(core: Core, root: Slot, commandId: string): Promise<void> {
  const inTurn = (viewIn(root)?.state?.state ?? "idle") !== "idle";
  if (inTurn && !core.state.extensions)
    root.doubtfulStop = { turn: root.feed.turn, resumes: root.resumes };
  try {
    await core.client.cancel(root.id, { commandId });
    await core.client.withdrawPrompt(root.id, commandId).catch((error: TantraAcpError) => {
      if (wasCutOff(error)) throw error;
    });
  } catch (error) {
    // It is sent again, or its failure is shown.
    root.doubtfulStop = undefined;
    throw error;
  }
}

/** A refusal can be lost with the socket. To stop again would drop the prompts sent since. */
export function reconcileStop(root: Slot): void {
  const { doubtfulStop, feed, snapshots } = root;
  if (!doubtfulStop) return;
  if (feed.turn === doubtfulStop.turn) {
    if (snapshots <= doubtfulStop.resumes) return;
    const message = "The server did not confirm the stop";
    addNotice(root, { level: "warning", code: "unconfirmed", message });
  }
  root.doubtfulStop = undefined;
}
