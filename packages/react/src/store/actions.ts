import type { ResumeResult, TantraAcpError } from "tantra-acp/client";
import { newCommandId, textBlock } from "#protocol";
import type { Uplink } from "./connection.js";
import { rootIdOf, showFailure, slotOf, type Core } from "./core.js";
import { foldConfig } from "./inbound.js";
import type { Outbox } from "./outbox.js";
import type { Slot } from "./slot.js";
import { stop } from "./stop.js";
import type { SessionActions } from "./types.js";

/** An empty id stands for no session: `send` then throws, and the rest do nothing. */
export function sessionActions(
  core: Core,
  uplink: Uplink,
  outbox: Outbox,
  id: string,
): SessionActions {
  /** A subagent has no writer of its own, and is stopped with its tree. */
  function onRoot(act: (root: Slot) => unknown): void {
    if (!id) return;
    act(slotOf(core, rootIdOf(core, id)));
    core.changed();
  }

  function call(request: () => Promise<unknown>): void {
    if (!id) return;
    uplink
      .whenOpen(request)
      .catch((error: TantraAcpError) => showFailure(core, slotOf(core, id), error));
  }

  function configure(request: () => Promise<ResumeResult>): void {
    call(async () => foldConfig(core, id, await request()));
  }

  return {
    send(prompt) {
      if (!id) throw new Error("There is no session to send to: call create() from useSessions().");
      const commandId = outbox.add(id, typeof prompt === "string" ? [textBlock(prompt)] : prompt);
      if (core.state.connection === "failed") uplink.retry();
      core.changed();
      return commandId;
    },
    cancel: () =>
      onRoot((root) => {
        for (const { commandId, status } of outbox.itemsOf(root)) {
          if (status !== "failed") outbox.discard(commandId);
        }
        const commandId = newCommandId();
        root.tasks.push(() => stop(core, root, commandId));
      }),
    withdraw: (commandId) =>
      onRoot((root) => {
        if (outbox.discard(commandId)) return;
        root.tasks.push(() => core.client.withdrawPrompt(root.id, commandId));
      }),
    claimWriter: () => onRoot((root) => (root.wantsWriter = true)),
    retry: (commandId) => onRoot(() => outbox.retry(commandId)),
    discard: (commandId) => onRoot(() => outbox.discard(commandId)),
    setModel: (model) => configure(() => core.client.setModel(id, model)),
    setConfigOption: (configId, value) =>
      configure(() => core.client.setConfigOption(id, configId, value)),
    rename: (title) => call(() => core.client.rename(id, title)),
    dismissNotice(noticeId) {
      const slot = core.slots.get(id);
      if (slot) slot.notices = slot.notices.filter((notice) => notice.id !== noticeId);
      core.changed();
    },
  };
}
