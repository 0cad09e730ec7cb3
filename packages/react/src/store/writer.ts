/**
 * Who takes the writer, and when. Each act of a user buys one claim, which always wins. All other
 * claims are conditional, and displace nobody. So two tabs cannot take it back and forth.
 */
import type { SessionUpdate, TantraAcpError } from "tantra-acp/client";
import { isLive, isWriter, occupy, showFailure, viewIn, wasCutOff, type Core } from "./core.js";
import { pageIsHidden } from "./page.js";
import type { Slot } from "./slot.js";

export function noteWriterUpdate(slot: Slot, update: SessionUpdate): void {
  if (update.sessionUpdate === "_tantra_acp_writer") {
    // The holder in a snapshot may be this tab's own dead socket, which only the server can tell.
    if (!update.held || slot.vacancy === "unknown") slot.vacancy = "maybe";
  } else if (update.sessionUpdate === "_tantra_writer") {
    slot.fenced = false;
    slot.vacancy = update.reason === "lost" ? "maybe" : "taken";
  }
}

/** Whether this tab only reads, and will go on so until its user acts. */
export function isReader(core: Core, root: Slot): boolean {
  const undecided = core.state.extensions && root.vacancy === "unknown";
  return (
    isLive(core, root) && !isWriter(core, root) && !root.claiming && !root.wantsWriter && !undecided
  );
}

export function reconcileWriter(core: Core, root: Slot, hasPrompts: boolean): void {
  const { connection, error, extensions } = core.state;
  if (connection === "failed" && error && root.tasks.length) giveUp(core, root, error);
  if (root.link === "missing") root.tasks = [];
  if (!isLive(core, root) || root.claiming) return;

  if (isWriter(core, root)) {
    root.wantsWriter = false;
    const task = !root.inFlight && root.tasks.shift();
    if (!task) return;
    occupy(core, root, task, task(), (failure) => {
      if (wasCutOff(failure)) root.tasks.unshift(task);
      else showFailure(core, root, failure);
    });
  } else if (root.wantsWriter || root.tasks.length) {
    root.wantsWriter = false;
    track(core, root, core.client.claimWriter(root.id), (failure) => {
      if (wasCutOff(failure)) root.wantsWriter = true;
      else giveUp(core, root, failure);
    });
  } else if (extensions && root.vacancy === "maybe" && (hasPrompts || isInUse(root))) {
    root.vacancy = "taken";
    track(core, root, core.client.tryClaimWriter(root.id));
  }
}

/** A reader in a background tab leaves a free writer to the tab that the user is looking at. */
function isInUse(root: Slot): boolean {
  const reason = viewIn(root)?.writerReason;
  return !pageIsHidden() || reason === "claimed" || reason === "lost";
}

function giveUp(core: Core, root: Slot, error: TantraAcpError): void {
  root.tasks = [];
  showFailure(core, root, error);
}

function track(
  core: Core,
  root: Slot,
  claim: Promise<unknown>,
  onFailure?: (error: TantraAcpError) => void,
): void {
  root.claiming = true;
  void claim
    .then((won) => {
      if (won !== false) root.fenced = false;
    })
    .catch((error: TantraAcpError) => {
      if (error.code === "unavailable") setTimeout(lookAgain, core.timing.settleMs, core, root);
      onFailure?.(error);
    })
    .finally(() => {
      root.claiming = false;
      core.changed();
    });
}

function lookAgain(core: Core, root: Slot): void {
  root.vacancy = "maybe";
  core.changed();
}
