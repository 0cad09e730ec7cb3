import type { Store } from "../journal/store.js";
import type { AskRequest, SessionHeader, TurnEnding } from "../runtime/index.js";
import type { Gates } from "./gates.js";

const SESSIONS_SHOWN = 10;

export interface Situation {
  store: Store;
  storeDown: boolean;
  gates: Gates;
  sockets: { ever: number; working: number };
  /** How many prompts clients have sent. */
  prompts: number;
}

/** What the scenario is waiting on, as lines under an error's first. */
export async function diagnose(situation: Situation, rootId?: string): Promise<string> {
  const { store, storeDown, gates } = situation;
  const rootIds = rootId
    ? [rootId]
    : (await store.listRoots({ limit: Number.MAX_SAFE_INTEGER })).map(({ id }) => id);
  const trees = await Promise.all(rootIds.map((id) => store.readTree(id, 0)));
  const sessions = trees
    .flatMap((tree) => tree?.headers ?? [])
    .filter(({ turnCount, status }) => turnCount > 0 || status !== "idle")
    .toSorted((a, b) => Number(a.status === "idle") - Number(b.status === "idle"))
    .slice(0, SESSIONS_SHOWN);

  const findings = [
    storeDown && "The store is unavailable: call restoreStore().",
    !rootId && aboutClients(situation),
    ...(await Promise.all(
      sessions.map(async (one) => `${nameOf(one)} ${await stateOf(one, situation)}.`),
    )),
    gates.visited.size > 0 && `Gates reached so far: ${[...gates.visited].map(quote).join(", ")}.`,
  ];
  return findings.map((finding) => (finding ? `\n  - ${finding}` : "")).join("");
}

export function describeAsk(request: AskRequest): string {
  if (request.kind === "free_text") return `the question ${quote(request.prompt)}`;
  return `the ${request.kind} ${quote(request.title)}`;
}

export async function pendingAsk(
  store: Pick<Store, "readEvents">,
  { id, pendingAsks: [oldest] }: SessionHeader,
): Promise<{ askId: string; request: AskRequest } | undefined> {
  const [logged] = oldest ? await store.readEvents(id, oldest.seq - 1, 1) : [];
  return logged?.event.type === "ask_raised" ? logged.event : undefined;
}

function aboutClients({ sockets, prompts }: Situation): string | false {
  if (sockets.ever === 0) return "No client has connected.";
  if (sockets.working === 0) return "No client is connected now.";
  return prompts === 0 && "A client is connected, but no prompt has arrived.";
}

function nameOf({ id, parentId, name, agent }: SessionHeader): string {
  return parentId === null ? `Session ${id}` : `Subagent ${quote(name ?? agent)}`;
}

async function stateOf(session: SessionHeader, { store, gates }: Situation): Promise<string> {
  const gate = gates.holderOf(session.id);
  if (gate !== undefined) return `is held at gate ${quote(gate)}`;
  const ask = await pendingAsk(store, session);
  if (ask) return `is waiting for an answer to ${describeAsk(ask.request)}`;
  if (session.status === "idle" && session.lastTurn)
    return `is idle: its last turn ${endOf(session.lastTurn)}`;
  const [last] = await store.readEvents(session.id, session.lastSeq - 1, 1);
  return `is ${session.status}, in the scenario's own code (last event: ${last?.event.type})`;
}

function endOf(ending: TurnEnding): string {
  if (ending.type === "turn_failed") return `failed with ${quote(ending.error)}`;
  if (ending.type === "turn_cancelled") return "was cancelled";
  return ending.type === "turn_interrupted" ? "was interrupted by a restart" : "ran to its end";
}

export function quote(text: string): string {
  return JSON.stringify(text);
}
