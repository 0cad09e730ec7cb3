import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Conversation } from "./conversation.js";

/** Takes the writer of a live root if a user's act has bought a claim, or if it may be free. */
export function claimIfDue(root: Conversation, peer: Peer): void {
  const { name } = root.writer;
  if (name === "writing" || name === "claiming") return;
  // A prompt buys its claim when it is written. The rest must get through, so they claim each time.
  const insists = root.outbox.items.some(
    ({ command, stage }) =>
      stage === "waiting" &&
      command.needsWriter &&
      command.kind !== "prompt" &&
      (command.isReady?.() ?? true),
  );
  if (name === "wanted" || insists) void claim(root, peer, false);
  else if (name === "vacant" && root.dialect.tellsVacancy && isInUse(root))
    void claim(root, peer, true);
}

/** A reader in a background tab leaves a free writer to the tab that the user is looking at. */
function isInUse({ host, feed, unanswered }: Conversation): boolean {
  const reason = feed.view?.writerReason;
  const wroteLast = reason === "claimed" || reason === "lost";
  return !host.pageIsHidden() || wroteLast || unanswered.some(({ needsWriter }) => needsWriter);
}

async function claim(root: Conversation, peer: Peer, conditional: boolean): Promise<void> {
  const { engine, timing } = root.host;
  const wasWanted = root.writer.name === "wanted";
  root.moveWriter("claim");
  try {
    if (!(await engine.lifecycle.claim(peer, root, conditional))) root.moveWriter("declined");
  } catch (cause) {
    const error = cause as TantraAcpError;
    root.moveWriter("declined");
    if (error.code === "unavailable") setTimeout(() => root.moveWriter("free"), timing.settleMs);
    if (conditional) return;
    if (error.code === "closed") return wasWanted ? root.moveWriter("want") : undefined;
    root.giveUp(error, ({ needsWriter }) => needsWriter);
    root.showFailure(error);
  }
}
