/** "Send now": has a prompt that is already queued steer the running turn. */
import { NewChat, requestCommand, type Conversation, type UserCommand } from "#engine";
import type { Plugin } from "../../store/feature.js";
import type { SteeringAction } from "./api.js";

export default function steering(): Plugin {
  return {
    actions: {
      async steer({ root }, promptId) {
        if (!(root instanceof NewChat)) root.submit(steerCommand(root, { promptId }));
      },
    },
    revivers: { steer: steerCommand },
  };
}

function steerCommand(root: Conversation, saved: { promptId: string }): UserCommand {
  const { promptId } = saved;
  const action: SteeringAction = { ...saved, kind: "steer" };
  const params = { sessionId: root.id, commandId: promptId };
  return {
    ...requestCommand(root, action, (peer) =>
      peer.call("_tantra_acp/session/steer_prompt", params),
    ),
    waitsFor: ["prompt", "stop", "withdraw", "steer"],
    needsWriter: true,
    insists: true,
    isReady: () => root.isCaughtUp,
    review(stage) {
      if (root.phase === "missing") return "gone";
      if (stage !== "waiting" || !root.isCaughtUp) return undefined;
      // Not `feed.steerable`, which is told after the queue. The server ignores a needless steer.
      if (!root.dialect.extensions) return "gone";
      const queued = root.feed.view?.queue.find(({ commandId }) => commandId === promptId);
      // Once it has lost its point, it must not take the writer from another tab.
      return (queued ? !queued.steers : root.outbox.get(promptId)) ? undefined : "gone";
    },
  };
}
