import type { WebSocketLike } from "#protocol";
import { TantraAcpError, type AskAnswer } from "tantra-acp/client";
import {
  createAcpStore,
  type AcpStore,
  type PendingAsk,
  type SessionState,
} from "tantra-acp/react";
import { fileNamed } from "./files.js";
import { sleep } from "../../dev-server/src/support/timing.js";
import { clientTools } from "../../packages/react/src/features/client-tools/client-tools.js";
import { commandsIn } from "../../packages/react/src/store/storage.js";
import { internalsOf } from "../../packages/react/src/store/store.js";
import type { Ledger } from "./ledger.js";
import { Network } from "./network.js";
import type { Random } from "./random.js";
import type { World } from "./world.js";

/** What the faults of a schedule can rightly cause. */
const EXPECTED_ERRORS = ["unavailable", "dial_failed", "writer_required", "closed"];

/** Node has no IndexedDB, so here a reload or a duplicated tab loses the bytes of an unfinished upload. */
const BYTES_LOST = /was not uploaded before the page closed/;
/** A duplicated tab that gives up on an upload discards it for the original too. */
const UPLOAD_GONE = /is no longer on the server/;

export interface Setting {
  world: World;
  ledger: Ledger;
  random: Random;
  /** Comes between a store and its network. */
  wrapSocket?: (socket: WebSocketLike) => WebSocketLike;
}

/** `n` makes it differ from every other answer. */
function randomAnswer(ask: PendingAsk, n: number, random: Random): AskAnswer | null {
  if (ask.kind === "approval") {
    const allow = random.chance(0.5);
    if (!ask.editable || random.chance(0.5)) return allow;
    return allow ? { allow, input: { build: n } } : { allow, reason: `reason ${n}` };
  }
  if (ask.declinable && random.chance(0.15)) return null;
  if (ask.kind === "form") return { count: n };
  return ask.kind === "choice" ? random.pick(ask.options) : `${n}`;
}

/** A browser tab: a store for each page load, and what a user can do and see there. */
export class Tab {
  readonly name: string;
  readonly network: Network;
  /** The sessions on the page, and how to let go of each. */
  readonly shown = new Map<string, () => void>();
  /** Its `sessionStorage`. */
  items = new Map<string, string>();
  store!: AcpStore;
  readonly #setting: Setting;
  /** How readily this page's user scrolls up. One who never does keeps pages unloaded to the end. */
  #scrollChance = 0;
  /** The command ids that each session last showed in its outbox. */
  readonly #outboxes = new Map<string, string[]>();
  /** By session, how often it has shown a new notice, or may have lost one with its page. */
  readonly #warnings = new Map<string, number>();

  constructor(name: string, setting: Setting, sessionIds: string[], items = new Map()) {
    this.name = name;
    this.#setting = setting;
    this.network = new Network(name, setting.world, setting.ledger, setting.random.fork());
    this.#load(sessionIds, items);
  }

  session(id: string): SessionState | undefined {
    return this.store.getState().sessions.get(id);
  }

  show(id: string): void {
    if (!this.shown.has(id)) this.shown.set(id, this.store.retain(id));
  }

  hide(id: string): void {
    this.shown.get(id)?.();
    this.shown.delete(id);
  }

  /** A page that crashes has no chance to write, or to close its socket. */
  reload(crashed: boolean): void {
    const items = crashed ? new Map(this.items) : this.items;
    if (crashed) this.network.cable?.silence();
    this.store.close();
    // An act that is no longer stored may have ended in a notice that this page never drew.
    for (const id of this.#warnings.keys())
      if (this.#saved("stop|answer", id) !== 1) this.#warn(id);
    if (this.#saved("stop|answer") > 0)
      this.#setting.ledger.races.add("a Stop or an answer carried through a reload");
    if (this.holdsPrompts) this.#setting.ledger.races.add("a prompt carried through a reload");
    this.#load([...this.shown.keys()], items);
  }

  get holdsPrompts(): boolean {
    return this.#saved("prompt") > 0;
  }

  /** The sessions whose deletion waits in its storage. */
  get deleting(): string[] {
    return this.#stored.match(/(?<="kind":"delete","sessionId":")[^"]+/g) ?? [];
  }

  get holdsCommands(): boolean {
    return this.#stored.includes("commandId");
  }

  /** How many commands of these kinds its storage has. */
  #saved(kinds: string, sessionId = ""): number {
    return (
      this.#stored.split(new RegExp(`"kind":"(?:${kinds})",[^{}]*?"sessionId":"${sessionId}`))
        .length - 1
    );
  }

  #warn(id: string): void {
    this.#warnings.set(id, (this.#warnings.get(id) ?? 0) + 1);
  }

  /** Returns what says whether an act of now must still take effect: its user has had no warning. */
  #untold(rootId: string): () => boolean {
    const before = this.#warnings.get(rootId) ?? 0;
    this.#warnings.set(rootId, before);
    return () => this.#warnings.get(rootId) === before;
  }

  /** Its session is left to itself: no tab shows it. */
  startChat(): void {
    const { ledger } = this.#setting;
    const text = `stream first ${ledger.firstPrompts.length + 1}`;
    // Until a server has named its user, a page keeps nothing through a reload.
    if (!this.store.getState().connection.extensions) return;
    ledger.note(`${this.name} starts a chat with "${text}"`);
    this.network.claimsAllowed += 2;
    const commandId = this.store.session(null).send(text, { metadata: { text } });
    ledger.firstPrompts.push({ text, commandId });
  }

  /** Retries the prompts that have failed outside the sessions that the tabs share. */
  retryFirstPrompts(): boolean {
    const { sessions, newSession } = this.store.getState();
    const own = this.#setting.ledger.firstPrompts.map(({ commandId }) => commandId);
    const waiting = [["", newSession] as const, ...sessions].flatMap(([id, { outbox }]) =>
      outbox.flatMap((item) => (own.includes(item.commandId) ? { id, ...item } : [])),
    );
    for (const { id, commandId, status } of waiting) {
      if (status === "failed") this.retry(id, commandId);
      else if (id && status === "held") this.takeControl(id);
    }
    // A prompt that failed shows only in its chat, so the user goes back to one that they have left.
    const left = [...this.items]
      .flatMap(([key, text]) => (key.endsWith(":outbox") ? commandsIn(JSON.parse(text)) : []))
      .filter(({ commandId, sessionId: id }) => own.includes(commandId) && id && !sessions.has(id));
    for (const { sessionId } of left) setTimeout(this.store.retain(sessionId));
    return waiting.length + left.length > 0;
  }

  get #stored(): string {
    return [...this.items.values()].join();
  }

  send(rootId: string, script: string, withFile = false, steer = false): string {
    const { prompts } = this.#setting.ledger;
    const text = `${script} ${prompts.size + 1}`;
    const file = withFile ? `${text}.bin` : undefined;
    const extras = file ? { files: [fileNamed(file)], context: { file } } : {};
    const act = `${steer ? "steers with" : "sends"} "${file ?? text}"`;
    const commandId = this.#act(act, rootId).send(text, { ...extras, steer });
    // It may claim once more if the writer moves while it is on its way.
    this.network.claimsAllowed++;
    if (this.session(rootId)?.phase === "live") this.network.promptsSinceResume.add(commandId);
    prompts.set(commandId, { tab: this.name, rootId, commandId, text, file });
    return commandId;
  }

  sendNow(rootId: string, commandId: string): void {
    void this.#act(`sends ${commandId} now`, rootId).steer(commandId);
  }

  answer(id: string): void {
    const { ledger, random } = this.#setting;
    const ask = this.session(id)?.ask;
    if (!ask || ask.status === "answering") return;
    const value = randomAnswer(ask, ledger.clicks.length + 1, random);
    this.#act(`answers ${ask.askId} with ${JSON.stringify(value)}`, id);
    // A subagent's notices show on its root.
    const untold = [...this.store.getState().sessions.keys()].map((each) => this.#untold(each));
    const binding = () => untold.every((each) => each());
    ledger.clicks.push({ tab: this.name, askId: ask.askId, value, binding });
    if (value === null) ask.decline();
    else ask.respond(value as never);
  }

  /** The fork is left to itself: no tab shows it. */
  edit(rootId: string): void {
    const { ledger, random, world } = this.#setting;
    const { entries = [], pending = [] } = this.session(rootId) ?? {};
    // A user's prompt is announced as a place to fork at just after it shows.
    const prompt = random.pick(entries.slice(0, -1).filter(({ kind }) => kind === "user"));
    const busy = pending.some(({ kind }) => kind === "fork") || this.#holdsEdit;
    if (!prompt || busy || !world.extensions) return;
    const text = `stream again ${ledger.edits.length + 1}`;
    ledger.edits.push({ rootId, turnId: prompt.id, text });
    void this.#act(`edits ${prompt.id} to "${text}"`, rootId).edit(`user:${prompt.id}`, text);
  }

  get #holdsEdit(): boolean {
    return this.#stored.includes("cursorId");
  }

  stop(rootId: string): void {
    const { ledger } = this.#setting;
    for (const prompt of ledger.prompts.values()) {
      // What waits in this tab's storage is dropped there. The journal accounts for the rest.
      if (prompt.rootId === rootId && this.#stored.includes(prompt.commandId))
        prompt.takenBack = true;
    }
    const { entries = [], phase } = this.session(rootId) ?? {};
    const covers = entries.map(({ id }) => id);
    const promptCount = phase === "live" || phase === "stale" ? ledger.prompts.size : undefined;
    ledger.stops.push({
      tab: this.name,
      rootId,
      covers,
      promptCount,
      binding: this.#untold(rootId),
    });
    this.#act("stops", rootId).cancel();
  }

  takeBack(rootId: string, commandId: string, how: "withdraw" | "discard"): void {
    this.#setting.ledger.prompts.get(commandId)!.takenBack = true;
    this.#act(`${how}s ${commandId}`, rootId)[how](commandId);
  }

  retry(rootId: string, commandId: string): void {
    const failed = this.session(rootId)?.outbox.find((item) => item.commandId === commandId);
    if (BYTES_LOST.test(failed?.error?.message ?? ""))
      return this.takeBack(rootId, commandId, "discard");
    this.network.claimsAllowed++;
    this.#act(`retries ${commandId}`, rootId).retry(commandId);
  }

  loadEarlier(id: string): void {
    const { ledger } = this.#setting;
    ledger.note(`${this.name} loads earlier entries of ${id}`);
    if (this.session(id)?.running) ledger.races.add("a page asked for while the session runs");
    void this.store.session(id).loadEarlier();
  }

  /** The sessions on the page that it has not loaded from their start. */
  get partlyLoaded(): string[] {
    return [...this.shown.keys()].filter((id) => this.session(id)?.hasEarlier);
  }

  takeControl(id: string): void {
    this.#act("takes control", id).claimWriter();
  }

  #act(what: string, id: string) {
    this.#setting.ledger.note(`${this.name} ${what} in ${id}`);
    this.network.claimsAllowed++;
    return this.store.session(id);
  }

  #load(sessionIds: string[], left: Map<string, string>): void {
    const { world, ledger, random, wrapSocket = (socket) => socket } = this.#setting;
    // A copy, because a page that has gone can write no more.
    const items = (this.items = new Map(left));
    // A copy of a tab has its acts too.
    this.network.claimsAllowed += this.#saved("stop|withdraw|steer") + 2 * this.#saved("create");
    this.#scrollChance = random.pick([0, 0.2]);
    const frameMs = random.pick([0, 16, 16]);
    const store = (this.store = createAcpStore({
      url: "ws://chaos/acp",
      webSocketFactory: () => {
        const socket = this.network.dial();
        // An answer that waits takes the writer once on each socket.
        this.network.claimsAllowed += this.#saved("answer");
        return wrapSocket(socket);
      },
      history: random.pick(["all", "recent", "recent"] as const),
      timing: world.pace.timing,
      scheduler: (publish) => (frameMs ? setTimeout(publish, frameMs) : queueMicrotask(publish)),
      storage: {
        getItem: (key) => items.get(key) ?? null,
        setItem: (key, value) => void items.set(key, value),
        removeItem: (key) => void items.delete(key),
      },
      onError: (error) => {
        for (const edit of error instanceof TantraAcpError && error.code === "unavailable"
          ? ledger.edits
          : [])
          edit.mayHaveFailed = true;
        if (error instanceof TantraAcpError && EXPECTED_ERRORS.includes(error.code)) return;
        // What an act refers to, such as a child, a turn or an upload, may be gone.
        if (ledger.restored && ["not_found", "invalid_params"].includes(Object(error).code)) return;
        if (Object(error).code === "not_found" && ledger.deletedTwice.has(Object(error).sessionId))
          return;
        if (BYTES_LOST.test(error.message)) return;
        if (
          UPLOAD_GONE.test(Object(error).reason ?? error.message) &&
          ledger.races.has("a prompt copied into a duplicated tab")
        )
          return;
        ledger.fault(`${this.name} reported ${String(error)}`);
      },
    }));
    internalsOf(store)
      .install(clientTools)
      .handle("navigate", (_input, { toolCallId }) => {
        this.#setting.ledger.pageCalls.push(toolCallId);
        return sleep(200);
      });
    store.subscribe(({ sessions, connection }, before) => {
      if (store !== this.store) return;
      if (connection.error?.message === "The server stopped answering")
        ledger.races.add("a half-open socket found by the heartbeat");
      if (connection.status === "failed" && this.holdsPrompts)
        ledger.races.add("a prompt held through ten failed dials");
      for (const [id, session] of sessions) {
        const old = before.sessions.get(id);
        if (session.notices.some((notice) => !old?.notices.includes(notice))) this.#warn(id);
        if (session !== old) this.#look(id, session);
      }
    });
    this.shown.clear();
    this.#outboxes.clear();
    for (const id of sessionIds) this.show(id);
  }

  #look(id: string, session: SessionState): void {
    const { ledger, world, random } = this.#setting;
    const first = session.entries[0]?.id;
    if (!ledger.firstPrompts.some(({ commandId }) => commandId === first)) ledger.saw(id, session);
    // As a transcript does when its top comes into view.
    if (session.hasEarlier && !session.loadingEarlier && random.chance(this.#scrollChance))
      this.loadEarlier(id);
    const places = [
      ...session.entries.flatMap((entry) => (entry.kind === "user" ? entry.id : [])),
      ...[...session.queue, ...session.outbox].map(({ commandId }) => commandId),
    ];
    if (new Set(places).size < places.length) ledger.fault(`${this.name} shows a prompt twice`);
    for (const commandId of this.#outboxes.get(id) ?? []) {
      // Without the extensions, a prompt that has been through a resume is given up on by a timer.
      const mustStay = world.extensions || this.network.promptsSinceResume.has(commandId);
      // One that ran before a reload can be on a page that is not loaded.
      if (mustStay && !session.hasEarlier && !places.includes(commandId))
        ledger.vanished.add(commandId);
    }
    this.#outboxes.set(
      id,
      session.outbox.map(({ commandId }) => commandId),
    );
    for (const { commandId, status } of session.outbox) {
      const prompt = ledger.prompts.get(commandId);
      if (prompt && status === "failed") prompt.outOfLine = true;
    }
  }
}
