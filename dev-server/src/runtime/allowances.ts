/** "Always allow": finds a user's allowances, answers asks by them, and takes them back. */
import { v4 } from "uuid";
import type { AskRequest, AskResponse, EventOf } from "../journal/events.js";
import type { Allowance, SessionHeader } from "../journal/header.js";
import type { Logger } from "../support/logger.js";
import { answer } from "./commands/answers.js";
import type { Journal } from "./commits/journal.js";
import { unlessGone } from "./errors.js";
import { readVersions, tellVersions } from "./forks/versions.js";

/** An answer that an allowance would give, in its user's name. */
export interface RememberedAnswer {
  user: string | undefined;
  root: SessionHeader;
  actor: SessionHeader;
  ask: { sessionId: string; askId: string; request: AskRequest };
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
    // Its own version goes last, so that a retry still finds it and reaches the others.
    for (const version of versions.toSorted((a, b) => Number(!!holds(a)) - Number(!!holds(b)))) {
      if (!version.allowances?.some((one) => isSame(one, revoked))) continue;
      const change = this.#journal.commit(version.id, async (draft) => {
        const header = await draft.root();
        const { updatedAt, allowances = [] } = header;
        draft.update(header, { allowances: allowances.filter((one) => !isSame(one, revoked)) });
        // This is no activity of its own, and must not make it the latest version.
        header.updatedAt = updatedAt;
      });
      await unlessGone(change);
      await tellVersions(this.#journal, version);
    }
  }

  /** Tells whoever has another version open that a root has got an allowance. It never rejects. */
  async announce(rootId: string): Promise<void> {
    try {
      const root = await this.#journal.store.readHeader(rootId);
      if (root) await tellVersions(this.#journal, root);
    } catch (error) {
      this.#logger.warn(`The versions of ${rootId} were not told of an allowance:`, error);
    }
  }

  /** The answer that an allowance gives to an ask, if any. After any failure, a person is asked. */
  async responseTo(
    { id: sessionId, rootId }: SessionHeader,
    { askId, request, covers }: EventOf<"ask_raised">,
  ): Promise<AskResponse | undefined> {
    if (!covers || request.kind !== "approval") return undefined;
    const { store } = this.#journal;
    const find = async (): Promise<[SessionHeader, Allowance] | []> => {
      const root = await store.readHeader(rootId);
      const found = root && (await this.of(root, covers.user)).find((one) => isSame(one, covers));
      return found ? [root, found] : [];
    };
    try {
      const [root, allowance] = await find();
      const actor = root && (await store.readHeader(sessionId));
      if (!actor || !allowance) return undefined;
      const { optionId } = request.options?.find(({ kind }) => kind === "allow_once") ?? {};
      const response = {
        kind: "approval",
        allow: true,
        ...(optionId !== undefined && { optionId }),
        rememberedFrom: allowance.id,
      } as const;
      const asked = {
        user: covers.user,
        root,
        actor,
        ask: { sessionId, askId, request },
        response,
      };
      const servers = this.#servers.filter(({ agent }) => agent === root.agent);
      const verdicts = await Promise.all(servers.map(({ vouch }) => vouch(asked)));
      if (!verdicts.includes(true) || verdicts.includes(false)) return undefined;
      // A policy can be slow, and the user may have taken the allowance back meanwhile.
      return (await find()).length > 0 ? response : undefined;
    } catch (error) {
      this.#logger.warn(`An allowance of session ${rootId} could not be used:`, error);
      return undefined;
    }
  }

  /** For an ask that was put to people because nobody could vouch for its user, who is now here. */
  async apply(session: SessionHeader, seq: number, user: string | undefined): Promise<void> {
    const { id: sessionId, rootId } = session;
    const raised = (await this.#journal.store.readEvents(sessionId, seq - 1, 1))[0]?.event;
    if (raised?.type !== "ask_raised" || raised.covers?.user !== user) return;
    const response = await this.responseTo(session, raised);
    if (!response) return;
    const command = { commandId: v4(), sessionId, askId: raised.askId, response };
    await unlessGone(
      this.#journal.commit(rootId, (draft) => answer(draft, { ...command, submittedBy: user })),
    );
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
