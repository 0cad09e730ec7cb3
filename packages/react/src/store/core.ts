import type { ClientState, SessionView, TantraAcpClient, TantraAcpError } from "tantra-acp/client";
import { viewOf } from "#entries";
import { newCommandId } from "#protocol";
import { newSlot, type Slot } from "./slot.js";
import type { Notice, StoreTiming } from "./types.js";

const MAX_NOTICES = 20;

/**
 * What the parts of a store share. A part never reacts to an event by calling another: it notes
 * the fact and calls `changed`, and then each part's `reconcile` does whatever is due.
 */
export interface Core {
  /** Made on first use, because that reads the storage. */
  readonly client: TantraAcpClient;
  /** The client's, as it last reported it. */
  state: ClientState;
  readonly timing: StoreTiming;
  /** The least recently needed come first. */
  readonly slots: Map<string, Slot>;
  /** The root of each subagent that a roster has named. */
  readonly roots: Map<string, string>;
  changed: () => void;
  report: (error: Error) => void;
}

export function slotOf({ slots }: Core, id: string): Slot {
  const slot = slots.get(id) ?? newSlot(id);
  slots.set(id, slot);
  return slot;
}

export function rootIdOf({ roots }: Core, id: string): string {
  return roots.get(id) ?? id;
}

export function viewIn(slot: Slot | undefined): SessionView | undefined {
  return slot && viewOf(slot.feed.transcript, slot.id);
}

export function isOpen({ state }: Core): boolean {
  return state.connection === "open";
}

export function isLive(core: Core, slot: Slot): boolean {
  return slot.link === "open" && isOpen(core);
}

export function isWriter(core: Core, slot: Slot): boolean {
  return isLive(core, slot) && !slot.fenced && core.state.sessions[slot.id]?.writer === true;
}

/** The call went down with the connection, and says nothing about the server's mind. */
export function wasCutOff({ code }: TantraAcpError): boolean {
  return code === "closed" || code === "uncertain";
}

/** Commands go one at a time, so that a Stop hits the prompts before it, and none after it. */
export function occupy(
  core: Core,
  slot: Slot,
  command: object,
  call: Promise<unknown>,
  onFailure: (error: TantraAcpError) => unknown,
): void {
  slot.inFlight = command;
  void call.catch(onFailure).finally(() => {
    slot.inFlight = undefined;
    core.changed();
  });
}

/** A notice that repeats takes the place of the earlier one. */
export function addNotice(slot: Slot, notice: Omit<Notice, "id">): void {
  const others = slot.notices.filter(
    ({ message, description }) => message !== notice.message || description !== notice.description,
  );
  slot.notices = [...others, { ...notice, id: newCommandId() }].slice(-MAX_NOTICES);
}

export function showFailure(core: Core, slot: Slot, error: TantraAcpError): void {
  addNotice(slot, { level: "error", code: error.code, message: error.message });
  core.changed();
  core.report(error);
}
