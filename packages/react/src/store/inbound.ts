import type { ClientOptions, ResumeResult, SessionUpdate } from "tantra-acp/client";
import type { Asks } from "./asks.js";
import { addNotice, rootIdOf, slotOf, type Core } from "./core.js";
import { fold } from "./feed.js";
import type { List } from "./list.js";
import { forgetContent, markMissing } from "./retention.js";
import type { Slot } from "./slot.js";
import { noteWriterUpdate } from "./writer.js";

export function foldConfig(core: Core, sessionId: string, result: ResumeResult): void {
  const slot = core.slots.get(sessionId);
  const configOptions = result?.configOptions;
  if (slot && configOptions) {
    fold(slot.feed, sessionId, { sessionUpdate: "config_option_update", configOptions });
  }
  core.changed();
}

/** The client's handlers. `onEntry` hears of each entry that an update is about. */
export function inboundHandlers(
  core: Core,
  asks: Asks,
  list: List,
  onEntry: (entryId: string) => void,
): Partial<ClientOptions> {
  /** The whole roster is kept with the root, since a grandchild's parent need not be open. */
  function onSubagent(parentId: string, update: SessionUpdate<"subagent_update">): void {
    const root = core.slots.get(rootIdOf(core, parentId));
    if (!root || root.id === update.sessionId) return;
    const child = core.slots.get(update.sessionId);
    // It was asked for before its root was open.
    if (child?.link === "missing" && !core.roots.has(child.id)) child.link = "closed";
    core.roots.set(update.sessionId, root.id);
    fold(root.feed, parentId, update);
    core.changed();
  }

  function onNews(slot: Slot, update: SessionUpdate): void {
    noteWriterUpdate(slot, update);
    asks.noteUpdate(slot.id, update);
    if (update.sessionUpdate === "_tantra_queue_update") {
      slot.snapshots = slot.resumes;
    } else if (update.sessionUpdate === "_tantra_notice") {
      const { level, code, message } = update;
      slot.doubtfulStop = undefined;
      addNotice(slot, { level, code, message });
    } else if (update.sessionUpdate === "notice") {
      const { severity, title, description } = update;
      addNotice(slot, { level: severity, message: title, ...(description && { description }) });
    } else if (update.sessionUpdate === "session_info_update" && update.title) {
      list.retitle(slot.id, update.title);
    }
    core.changed();
  }

  return {
    onUpdate(sessionId, update) {
      const slot = core.slots.get(sessionId);
      if (update.sessionUpdate === "subagent_update") return onSubagent(sessionId, update);
      if (!slot) return;
      if (!slot.synced && update.sessionUpdate === "user_message") {
        // Of a replay, only the last turn's notices are news. An agent's have no code.
        slot.notices = slot.notices.filter(({ code }) => code);
      }
      const entryId = fold(slot.feed, sessionId, update);
      if (entryId === undefined) return onNews(slot, update);
      // A chunk changes its entry and nothing else, which keeps streaming cheap.
      if (!update.sessionUpdate.endsWith("_chunk")) core.changed();
      onEntry(entryId);
    },
    onRequest: (request) => asks.receive(request),
    onResumed(sessionId, result) {
      const slot = slotOf(core, sessionId);
      slot.link = "open";
      slot.synced = true;
      slot.resumes++;
      slot.fenced = false;
      slot.vacancy = "unknown";
      foldConfig(core, sessionId, result);
    },
    onReset(sessionId) {
      forgetContent(slotOf(core, sessionId));
      core.changed();
    },
    onError(error) {
      if (error.code === "not_found" && error.sessionId) {
        markMissing(core, error.sessionId);
        list.remove(error.sessionId);
      }
      core.report(error);
    },
  };
}
