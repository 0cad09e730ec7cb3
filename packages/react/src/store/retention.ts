import type { TantraAcpError } from "tantra-acp/client";
import { MAX_OPEN_SESSIONS } from "#protocol";
import { isLive, isOpen, rootIdOf, showFailure, slotOf, wasCutOff, type Core } from "./core.js";
import { emptyFeed } from "./feed.js";
import type { Slot } from "./slot.js";

/** Decides which sessions are open. */
export interface Retention {
  /** `busy` names the sessions that hold a prompt or an ask. */
  reconcile(busy: string[]): void;
  /** Whether one more session can open now. If not, starts to make room, or says that it cannot. */
  makeRoom(): "free" | "soon" | "full";
  /** Runs a call that opens a session, and counts that session meanwhile. */
  reserve<Result>(call: Promise<Result>): Promise<Result>;
  /** Closes a session. If it is still needed, it opens again and replays from its start. */
  close(slot: Slot): void;
  dropAll(): void;
}

export function forgetContent(slot: Slot): void {
  slot.feed = emptyFeed();
  slot.synced = false;
}

export function markMissing(core: Core, id: string): void {
  for (const slot of core.slots.values()) {
    if (slot.id !== id && rootIdOf(core, slot.id) !== id) continue;
    forgetContent(slot);
    slot.link = "missing";
    slot.tasks = [];
  }
  core.changed();
}

export function createRetention(core: Core): Retention {
  const { slots, roots, timing } = core;
  let closing = 0;
  let reserved = 0;

  const clientHas = (slot: Slot): boolean => Object.hasOwn(core.client.state.sessions, slot.id);

  function reconcile(busy: string[]): void {
    const wanted = [...slots.values()].filter((slot) => slot.retainers || slot.tasks.length);
    const ids = [...wanted.map(({ id }) => id), ...busy];
    const needed = new Set(ids.flatMap((id) => [rootIdOf(core, id), id]));
    for (const slot of Array.from(slots.values())) {
      // The client lets go of children when their root resumes anew, and of a failed resume.
      if (slot.link === "open" && !clientHas(slot)) slot.link = "closed";
      if (needed.has(slot.id)) stopGrace(slot);
      else if (!slot.grace && slot.link !== "opening") startGrace(slot);
    }
    for (const id of needed) {
      const slot = slotOf(core, id);
      const root = slotOf(core, rootIdOf(core, id));
      if (slot.link !== "closed") continue;
      if (root.link === "missing") slot.link = "missing";
      else if ((root === slot ? isOpen(core) : isLive(core, root)) && makeRoom() === "free") {
        open(slot);
      }
    }
  }

  function startGrace(slot: Slot): void {
    slots.delete(slot.id);
    slots.set(slot.id, slot);
    slot.grace = setTimeout(drop, timing.sessionGraceMs, slot);
  }

  function stopGrace(slot: Slot): void {
    clearTimeout(slot.grace);
    slot.grace = undefined;
  }

  function makeRoom(): "free" | "soon" | "full" {
    // The server handles requests concurrently, so a resume must not overtake a close.
    if (closing) return "soon";
    const taken = [...slots.values()].filter(({ link }) => link === "open" || link === "opening");
    if (taken.length + reserved < MAX_OPEN_SESSIONS) return "free";
    const spare = taken.find((slot) => slot.grace);
    if (spare) drop(spare);
    return spare || reserved || taken.some(({ link }) => link === "opening") ? "soon" : "full";
  }

  function open(slot: Slot): void {
    if (!clientHas(slot)) forgetContent(slot);
    slot.link = "opening";
    core.client.resume(slot.id).catch((error: TantraAcpError) => {
      slot.link = "closed";
      if (error.code === "not_found") markMissing(core, slot.id);
      else if (!wasCutOff(error)) retryLater(slot, error);
      core.changed();
    });
  }

  function retryLater(slot: Slot, error: TantraAcpError): void {
    slot.link = "refused";
    showFailure(core, slot, error);
    setTimeout(() => {
      if (slot.link === "refused") slot.link = "closed";
      core.changed();
    }, timing.settleMs);
  }

  function close(slot: Slot): void {
    if (!clientHas(slot)) return;
    const done = (): void => {
      closing--;
      core.changed();
    };
    closing++;
    // It can only fail with the connection, or because the server has closed it already.
    core.client.close(slot.id).then(done, done);
  }

  function drop(slot: Slot): void {
    stopGrace(slot);
    slots.delete(slot.id);
    close(slot);
    for (const [childId, rootId] of roots) {
      if (rootId !== slot.id) continue;
      roots.delete(childId);
      const child = slots.get(childId);
      if (child) drop(child);
    }
    core.changed();
  }

  return {
    reconcile,
    makeRoom,
    close,
    reserve(call) {
      reserved++;
      return call.finally(() => {
        reserved--;
        core.changed();
      });
    },
    dropAll: () => slots.forEach(drop),
  };
}
