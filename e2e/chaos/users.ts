import { sleep } from "../../dev-server/src/support/timing.js";
import { eventsOf } from "./checks.js";
import { authorOf, SharedTab, wordsIn, type Browser } from "./shared-tab.js";
import { tabName } from "./steps.js";
import type { Setting } from "./tab.js";
import { readJournal, withClient } from "./truth.js";
import { RESTORE } from "./world.js";

const USERS = ["ada", "bob", "cy"];

interface Written {
  word: string;
  tab: SharedTab;
  /** Set for a draft: the id that it is kept under. */
  draftId?: string;
  /** It was written where nothing tells whose it is. */
  mayBeLost: () => boolean;
}

interface Stage extends Setting {
  browser: Browser;
  tabs: SharedTab[];
  written: Written[];
}

type Step = (stage: Stage, tab: SharedTab) => void;

/** Nobody writes on a page that is plainly another's, but a user who has signed out may go on. */
function write({ browser, written, ledger }: Stage, tab: SharedTab, what: string) {
  const { user, mount } = tab;
  if (!user || (browser.cookie && browser.cookie !== user)) return undefined;
  const word = `${user}#${written.length + 1}`;
  const early = mount.named.length === 0;
  let named = false;
  if (early) mount.early.add(word);
  // Unmounting forgets who was named, so this looks while the provider is there.
  const unsubscribe = tab.store.subscribe(() => {
    if ((named ||= mount.named.length > 0)) unsubscribe();
  });
  const entry: Written = { word, tab, mayBeLost: () => early && !named && !browser.givesUser };
  written.push(entry);
  ledger.note(`${tab.name} ${what} ${word}`);
  return { entry, word, sessionId: browser.sessionIds.get(user)! };
}

function signOut({ browser, world, ledger, random }: Stage): void {
  const user = browser.cookie;
  if (!user) return;
  ledger.note(`${user} signs out`);
  browser.cookie = undefined;
  // Some apps only clear the cookie.
  if (random.chance(0.8)) world.disconnect?.(user);
}

/** A tab may `stay` as it is, like one in the background. */
function signIn(stage: Stage, user: string, mayStay = true): void {
  const { browser, tabs, ledger, random } = stage;
  signOut(stage);
  ledger.note(`${user} signs in`);
  browser.cookie = user;
  for (const tab of tabs) {
    // What is written before any handshake goes to that provider's first user, so it cannot stay.
    const stays = mayStay && tab.mount.named.length > 0;
    const how = random.pick(["reload", "remount", stays ? "stay" : "remount"]);
    ledger.note(`${tab.name} will ${how}`);
    if (how === "reload") tab.reload();
    if (how === "remount") tab.remount();
  }
}

const send: Step = (stage, tab) => {
  const writing = write(stage, tab, "sends");
  if (writing) tab.store.session(writing.sessionId).send(`stream ${writing.word}`);
};

const startChat: Step = (stage, tab) => {
  const writing = write(stage, tab, "starts a chat with");
  if (writing) tab.store.session(null).send(`stream ${writing.word}`);
};

const type: Step = (stage, tab) => {
  const writing = write(stage, tab, "types");
  if (!writing) return;
  writing.entry.draftId = stage.random.pick(["", writing.sessionId]);
  tab.type(writing.word, writing.entry.draftId);
};

const goOffline: Step = ({ ledger, random, world }, tab) => {
  const ms = random.pick(world.pace.outages!);
  ledger.note(`${tab.name} is offline for ${ms} ms`);
  tab.network.goDown(ms);
};

/** With any fault but a restore. */
export function strikeServer({ world, random, ledger }: Setting): void {
  const [name, strike] = random.pick(Object.entries(world.faults).filter(([n]) => n !== RESTORE));
  ledger.note(name);
  strike();
}

/** Each with its weight. */
const STEPS: [number, Step][] = [
  [5, send],
  [2, startChat],
  [3, type],
  [2, signOut],
  [4, (stage) => signIn(stage, stage.random.pick(USERS))],
  [3, goOffline],
  [1, strikeServer],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.name} reloads`), tab.reload())],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.name} remounts`), tab.remount())],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.name} is cut off`), tab.network.cable?.cut())],
  [1, ({ ledger }, tab) => (ledger.note(`${tab.name} is half-open`), tab.network.cable?.silence())],
  [2, ({ ledger }, tab) => (ledger.note(`${tab.name} gets focus`), tab.store.retry())],
];

/**
 * Plays random steps of users who take turns at one browser. Then each comes back, and must find
 * all that they wrote. Throws if a tab showed or sent a word to another user, or lost one.
 */
export async function playUsers(setting: Setting, steps: number): Promise<void> {
  const { world, ledger, random } = setting;
  const browser: Browser = {
    cookie: USERS[0],
    givesUser: random.chance(0.5),
    sessionIds: new Map(),
  };
  for (const user of USERS) {
    const asUser = { ...world, dial: () => world.dial(user) };
    const { sessionId } = await withClient(asUser, (client) => client.newSession());
    browser.sessionIds.set(user, sessionId);
  }
  const tabs = Array.from(
    { length: random.pick([1, 1, 2]) },
    (_, index) => new SharedTab(tabName(index), setting, browser),
  );
  const stage: Stage = { ...setting, browser, tabs, written: [] };
  const bag = STEPS.flatMap(([weight, step]) => Array.from({ length: weight }, () => step));
  try {
    for (let taken = 0; taken < steps; taken++) {
      await sleep(random.pick(world.pace.pauses));
      random.pick(bag)(stage, random.pick(tabs));
    }
    ledger.note("the faults end");
    await world.heal();
    await sleep(Math.max(0, ...tabs.map(({ network }) => network.downUntil - Date.now())));
    for (const user of USERS) await comeBack(stage, user);
    await checkJournal(stage);
    if (ledger.faults.length > 0) throw new Error(ledger.faults[0]);
  } finally {
    for (const tab of tabs) tab.close();
  }
}

async function comeBack(stage: Stage, user: string): Promise<void> {
  const { world, ledger, browser, tabs, written } = stage;
  // What was written early under an app's `user` waits for a page that is given that user.
  signIn(stage, user, !browser.givesUser);
  for (const other of USERS) world.disconnect?.(other);
  await sleep(world.pace.reapMs + world.pace.quietMs);
  for (const tab of tabs) {
    const { sessions, list } = tab.store.getState();
    // A prompt that failed shows only in its chat, so the user opens each one.
    const listed = list.sessions.map(({ sessionId }) => sessionId);
    for (const id of new Set([null, ...sessions.keys(), ...listed])) await retryIn(stage, tab, id);
    const phase = tab.store.getState().sessions.get(browser.sessionIds.get(user)!)?.phase;
    if (phase !== "live") ledger.fault(`${tab.name} is stuck in phase ${phase} for ${user}`);
  }
  for (const { word, tab, draftId, mayBeLost } of written) {
    if (draftId === undefined || authorOf(word) !== user) continue;
    const times = wordsIn(tab.draft(draftId)).filter((each) => each === word).length;
    if (times > 1 || (times === 0 && !mayBeLost()))
      ledger.fault(`${tab.name} has the draft ${word} ${times} times`);
  }
}

async function retryIn({ world }: Stage, tab: SharedTab, id: string | null): Promise<void> {
  const release = tab.store.retain(id ?? undefined);
  await sleep(world.pace.pollMs);
  const { sessions, newSession } = tab.store.getState();
  const { outbox = [] } = (id ? sessions.get(id) : newSession) ?? {};
  const session = tab.store.session(id);
  if (id && outbox.length > 0) session.claimWriter();
  for (const { commandId } of outbox) session.retry(commandId);
  await sleep(world.pace.pollMs);
  release();
}

async function checkJournal({ world, ledger, written }: Stage): Promise<void> {
  const roots = await world.journal.listRoots({ limit: Number.MAX_SAFE_INTEGER });
  const stored: string[] = [];
  for (const { id, metadata } of roots) {
    for (const { input } of eventsOf(await readJournal(world, [id]), "input_queued")) {
      const [word = ""] = wordsIn(input.text);
      stored.push(word);
      if (authorOf(word) !== metadata.owner) ledger.fault(`${word} ran as ${metadata.owner}`);
    }
  }
  for (const { word, draftId, mayBeLost } of written) {
    const times = stored.filter((each) => each === word).length;
    if (draftId === undefined && (times > 1 || (times === 0 && !mayBeLost())))
      ledger.fault(`The prompt ${word} was stored ${times} times`);
  }
}
