/** The tools that this user always allows in each conversation, and taking one back. */
import { createStore, type StoreApi } from "zustand/vanilla";
import { keep, keepEach, type Conversation, type SessionPart, type UserCommand } from "#engine";
import { listOf, REVOKE_ALLOWANCE, type Allowance, type SessionUpdate } from "#protocol";
import type { Core, Plugin } from "../../store/feature.js";

export interface ShownAllowance extends Allowance {
  /** It is being taken back. Until the server has heard that, it still counts. */
  revoking: boolean;
}

export interface Allowances extends Plugin {
  /** The allowances of each session that has any. */
  shown: StoreApi<Record<string, readonly ShownAllowance[]>>;
  revoke(sessionId: string, allowanceId: string): void;
}

class Told implements SessionPart {
  allowances: Allowance[] = [];

  /** The first component that shows them may be mounted after the session has opened. */
  constructor(session: Conversation) {
    for (const { update } of session.feed.asides) this.hear(update);
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "_tantra_acp_allowances")
      this.allowances = listOf(update.allowances);
  }

  reset(): void {
    this.allowances = [];
  }
}

export default function allowances(core: Core): Allowances {
  const shown = createStore<Record<string, readonly ShownAllowance[]>>(() => ({}));
  return {
    Part: Told,
    shown,
    revivers: {
      revoke: (session, saved: { allowanceId: string }) =>
        revokeCommand(session, saved.allowanceId),
    },
    revoke(sessionId, allowanceId) {
      const session = core.conversation(sessionId);
      const command = revokeCommand(session, allowanceId);
      if (!session.outbox.get(command.id)) session.submit(command);
    },
    update() {
      const old = shown.getState();
      const next = core.engine.sessions.all().flatMap((session) => {
        const own = session.part(Told).allowances.map((allowance) => ({
          ...allowance,
          revoking: session.outbox.get(commandIdOf(allowance.id)) !== undefined,
        }));
        return own.length > 0 ? [[session.id, keepEach(old[session.id] ?? [], own)] as const] : [];
      });
      shown.setState(keep(old, Object.fromEntries(next)), true);
    },
  };
}

function commandIdOf(allowanceId: string): string {
  return `revoke ${allowanceId}`;
}

/** An allowance's id is never used again, so a repeat does no harm. */
function revokeCommand(session: Conversation, allowanceId: string): UserCommand {
  return {
    id: commandIdOf(allowanceId),
    kind: "revoke",
    waitsFor: [],
    // Like an option, it must hold for each prompt and each edit that follows.
    countsAs: "option",
    saved: { allowanceId },
    async send(peer) {
      await peer.call(REVOKE_ALLOWANCE, { sessionId: session.id, allowanceId });
      return "gone";
    },
    refused(error) {
      session.showFailure(error);
      return "gone";
    },
  };
}
