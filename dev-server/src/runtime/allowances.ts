/** "Always allow": finds a user's allowances, answers asks by them, and takes them back. */
import { v4 } from "uuid";
import { EVENT_VERSION } from "../journal/events.js";
import type { AskResponse, EventOf, LoggedEvent } from "../journal/events.js";
import type { Allowance, SessionHeader } from "../journal/header.js";
import type { Logger } from "../support/logger.js";
import { answer } from "./commands/answers.js";
import { PAGE_SIZE } from "./commits/draft.js";
import type { Journal } from "./commits/journal.js";
import { unlessGone } from "./errors.js";
import { readVersions, tellVersions } from "./forks/versions.js";
import { readCall, type PendingAsk } from "./pending-asks.js";

/** An answer that an allowance would give, in its user's name. */
export interface RememberedAnswer {
  user: string | undefined;
  root: SessionHeader;
  actor: SessionHeader;
  ask: PendingAsk;
  /** For `view`. It may not be stored yet, so its `seq` is 0. */
  raised: LoggedEvent;
  response: AskResponse;
}

/** Whether the user may give this answer now. Nothing, from a server that cannot tell who they are. */
export type Vouch = (answer: RememberedAnswer) => Promise<boolean | undefined>;

/**
 * An allowance is stored with the version of the conversation in which it was given, and counts for
 * all of them. It only saves its user a click: each use needs a server's word that they may answer.
 */
export class Allowances {
  readonly #journal: Journal;
  readonly #logger: Logger;
  readonly #servers: { agent: string; vouch: Vouch }[] = [];

  constructor(journal: Journal, logger: Logger) {
    this.#journal = journal;
    this.#logger = logger;
  }

  register(agent: string, vouch: Vouch): void {
    this.#servers.push({ agent, vouch });
  }

  /** One for each tool, oldest first. */
  async of(root: SessionHeader, user: string | undefined): Promise<Allowance[]> {
    const all = (await this.#versions(root)).flatMap(({ allowances = [] }) => allowances);
    const own = all.filter((allowance) => allowance.user === user);
    return own.filter((one, index) => own.findIndex((other) => isSame(one, other)) === index);
  }

  /** Does nothing if the user has no such allowance, so a repeat cannot take back a newer one. */
  async revoke(root: SessionHeader, user: string | undefined, id: string): Promise<void> {
    const versions = await this.#versions(root);
    const holds = (version: SessionHeader): Allowance | undefined =>
      version.allowances?.find((one) => one.id === id && one.user === user);
    const revoked = versions.map(holds).find(Boolean);
    if (!revoked) return;
    // The version that holds the allowance goes last, so that a retry still finds it and reaches
    // the others.
    for (const version of versions.toSorted((a, b) => Number(!!holds(a)) - Number(!!holds(b)))) {
      if (!version.allowances?.some((one) => isSame(one, revoked))) continue;
      const change = this.#journal.commit(version.id, async (draft) => {
        const header = await draft.root();
        const { updatedAt, allowances = [] } = header;
        draft.update(header, { allowances: allowances.filter((one) => !isSame(one, revoked)) });
        // The time stays, or this commit would make the session count as the version that was used
        // last.
        header.updatedAt = updatedAt;
      });
      await unlessGone(change);
      await tellVersions(this.#journal, version);
    }
  }

  /**
   * A root has got an allowance. It answers the asks that wait and that it covers, and whoever has
   * another version open is told. It never rejects.
   */
  async announce(rootId: string): Promise<void> {
    const { store } = this.#journal;
    try {
      const root = await store.readHeader(rootId);
      if (root) await tellVersions(this.#journal, root);
      for (const { sessionId, askId } of await store.asks.query({ rootId, limit: PAGE_SIZE }))
        await this.apply(sessionId, askId);
    } catch (error) {
      this.#logger.warn(`An allowance of session ${rootId} could not be announced:`, error);
    }
  }

  /** The answer that an allowance gives to an ask, if any. After any failure, a person is asked. */
  async responseTo(
    { id: sessionId, rootId }: SessionHeader,
    event: EventOf<"ask_raised">,
  ): Promise<AskResponse | undefined> {
    const { askId, request, call: ref, covers, expiresAt } = event;
    if (!covers || !ref || request.kind !== "approval") return undefined;
    const { store, now } = this.#journal;
    const { user } = covers;
    const find = async (): Promise<[SessionHeader, Allowance] | []> => {
      const root = await store.readHeader(rootId);
      const found = root && (await this.of(root, user)).find((one) => isSame(one, covers));
      return found ? [root, found] : [];
    };
    try {
      const [root, allowance] = await find();
      const actor = root && (await store.readHeader(sessionId));
      const call = actor && (await readCall(store, actor, ref));
      if (!actor || !allowance || !call) return undefined;
      const { optionId } = request.options?.find(({ kind }) => kind === "allow_once") ?? {};
      const response = {
        kind: "approval",
        allow: true,
        ...(optionId !== undefined && { optionId }),
        rememberedFrom: allowance.id,
      } as const;
      const times = { raisedAt: now().toISOString(), expiresAt };
      const ask = { askId, sessionId, rootId, request, call, requestedBy: user, ...times };
      const servers = this.#servers.filter(({ agent }) => agent === root.agent);
      const raised = { sessionId, seq: 0, version: EVENT_VERSION, event };
      const asked = { user, root, actor, ask, raised, response };
      const verdicts = await Promise.all(servers.map(({ vouch }) => vouch(asked)));
      if (!verdicts.includes(true) || verdicts.includes(false)) return undefined;
      // A policy can be slow, and the user may have taken the allowance back meanwhile.
      return (await find()).length > 0 ? response : undefined;
    } catch (error) {
      this.#logger.warn(`An allowance of session ${rootId} could not be used:`, error);
      return undefined;
    }
  }

  /** Answers a pending ask, if an allowance covers it and a server can now vouch for its user. False if it still waits. */
  async apply(sessionId: string, askId: string): Promise<boolean> {
    const { store } = this.#journal;
    const session = await store.readHeader(sessionId);
    const pending = session?.pendingAsks.find((ask) => ask.askId === askId);
    const [{ event } = {}] = pending ? await store.readEvents(sessionId, pending.seq - 1, 1) : [];
    if (!session || event?.type !== "ask_raised") return false;
    const response = await this.responseTo(session, event);
    if (!response) return false;
    const command = {
      commandId: v4(),
      sessionId,
      askId,
      response,
      submittedBy: event.covers?.user,
    };
    await unlessGone(this.#journal.commit(session.rootId, (draft) => answer(draft, command)));
    return true;
  }

  /** A conversation that was never forked costs no read. */
  async #versions(root: SessionHeader): Promise<SessionHeader[]> {
    const isAlone = root.conversationId === undefined && !root.versionChanges;
    return isAlone ? [root] : readVersions(this.#journal.store, root);
  }
}

function isSame(a: Omit<Allowance, "id">, b: Omit<Allowance, "id">): boolean {
  return a.tool === b.tool && a.agent === b.agent && a.user === b.user;
}
