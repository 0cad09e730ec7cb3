import { TantraAcpError } from "tantra-acp/client";
import { MAX_OPEN_SESSIONS } from "#protocol";
import { isLive, isOpen, rootIdOf, showFailure, slotOf, wasCutOff, type Core } from "./core.js";
import { emptyFeed } from "./feed.js";
import type { Slot } from "./slot.js";

/** Decides which sessions are open. */
export interface Retention {
  /** `busy` names the sessions that hold a prompt or an ask. */
  reconcile(busy: string[]): void;
  /** Creates a session, in place of one that nothing needs if the connection is full. */
  create(): Promise<string>;
  dropAll(): void;
}

/** If the session is still needed, it opens again and replays from its start. */
export function closeSession(core: Core, slot: Slot): void {
  if (clientHas(core, slot)) core.client.close(slot.id).catch(core.report);
}

function clientHas({ state }: Core, { id }: Slot): boolean {
  return Object.hasOwn(state.sessions, id);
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
  }
  core.changed();
}

export function createRetention(core: Core): Retention {
  const { slots, roots, timing } = core;
  let creating = 0;

  function reconcile(busy: string[]): void {
    const wanted = [...slots.values()].filter((slot) => slot.retainers || slot.tasks.length);
    const ids = [...wanted.map(({ id }) => id), ...busy];
    const needed = new Set(ids.flatMap((id) => [rootIdOf(core, id), id]));
    for (const slot of Array.from(slots.values())) {
      // The client lets go of a session whose resume the server refuses.
      if (slot.link === "open" && !clientHas(core, slot)) slot.link = "closed";
      if (needed.has(slot.id)) stopGrace(slot);
      else if (!slot.grace) startGrace(slot);
    }
    for (const id of needed) {
      const slot = slotOf(core, id);
      const root = slotOf(core, rootIdOf(core, id));
      if (slot.link !== "closed") continue;
      if (root.link === "missing") slot.link = "missing";
      else if ((root === slot ? isOpen(core) : isLive(core, root)) && makeRoom()) open(slot);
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

  function makeRoom(): boolean {
    if (Object.keys(core.state.sessions).length + creating < MAX_OPEN_SESSIONS) return true;
    const spare = [...slots.values()].find((slot) => slot.grace && clientHas(core, slot));
    if (spare) drop(spare);
    return spare !== undefined;
  }

  async function create(): Promise<string> {
    if (!makeRoom()) {
      const message = `All ${MAX_OPEN_SESSIONS} sessions that a connection can hold are in use`;
      throw new TantraAcpError("invalid_params", message);
    }
    creating++;
    try {
      return (await core.client.newSession()).sessionId;
    } finally {
      creating--;
      core.changed();
    }
  }

  function open(slot: Slot): void {
    if (!clientHas(core, slot)) forgetContent(slot);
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

  function drop(slot: Slot): void {
    stopGrace(slot);
    slots.delete(slot.id);
    closeSession(core, slot);
    for (const [childId, rootId] of roots) {
      if (rootId !== slot.id) continue;
      roots.delete(childId);
      const child = slots.get(childId);
      if (child) drop(child);
    }
    core.changed();
  }

  return { reconcile, create, dropAll: () => slots.forEach(drop) };
}
