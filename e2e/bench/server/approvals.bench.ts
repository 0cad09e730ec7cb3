import { deepStrictEqual } from "node:assert";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ANSWER_ASK, UNWATCH_INBOX, WATCH_INBOX, type InboxChanged } from "#protocol";
import { hasPostgres, startPostgres } from "../../../dev-server/test/cluster/support/postgres.js";
import { compare, duration, figure, median, scratchFolder, worstOf } from "../harness/index.js";
import type { Case, Row, Side } from "../harness/index.js";
import type { ApprovalServer } from "./support/approval-server.js";
import { copySessions } from "./support/copies.js";
import { spawnRemote } from "./support/remote.js";
import { many, Wire } from "./support/wire.js";

const STORED = { few: 500, many: 50_000 };
const PENDING = { few: 30, many: 300 };
const PAGE = 20;
/** In each round. As many asks are added before it, half of them above the count that is named. */
const ANSWERS = 16;
const ALLOW = { outcome: { outcome: "selected", optionId: "allow" } };

type NewLocation = () => Promise<string>;
type SideWith = (newLocation: NewLocation, size: number) => Promise<[Shop, Side]>;
type Shop = Awaited<ReturnType<typeof openShop>>;

/** A server, and a manager's socket with what it knows of the inbox. */
async function openShop(location: string) {
  const server = await spawnRemote<ApprovalServer>("approval-server.ts");
  const wire = await Wire.connect(await server.call("start", location));
  const sessionIds = new Map<string, string>();
  const inbox = { askIds: [] as string[], count: 0 };
  let onChange: (() => void) | undefined;
  wire.onNotification = (params) => {
    const { askIds, entries, count } = params as InboxChanged;
    for (const { askId, message } of entries) sessionIds.set(askId, message.params.sessionId);
    Object.assign(inbox, { askIds, count });
    onChange?.();
  };
  async function untilCount(count: number): Promise<void> {
    while (inbox.count !== count) await new Promise<void>((resolve) => (onChange = resolve));
  }
  const close = () => wire.close().then(() => server.stop());
  return { server, wire, inbox, sessionIds, untilCount, close };
}

async function msOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function firstPage(newLocation: NewLocation, stored: number): Promise<[Shop, Side]> {
  const location = await newLocation();
  const first = await openShop(location);
  await first.server.call("addChat", 0);
  await first.close();
  await copySessions(location, stored - PENDING.few);
  const shop = await openShop(location);
  const { server, wire, inbox, sessionIds } = shop;
  await many(PENDING.few, () => server.call("addChat", 1));

  async function load(): Promise<number> {
    await wire.request(UNWATCH_INBOX, {});
    sessionIds.clear();
    return msOf(() => wire.request(WATCH_INBOX, { limit: PAGE }));
  }
  const run: Side = async () => ({
    cost: median(await many(15, load)),
    output: [sessionIds.size, inbox.count],
  });
  return [shop, run];
}

async function oneAnswer(
  newLocation: NewLocation,
  pending: number,
  shape: "apart" | "together" | "suspended",
): Promise<[Shop, Side]> {
  const shop = await openShop(await newLocation());
  const { server, wire, inbox, sessionIds, untilCount } = shop;
  await wire.request(WATCH_INBOX, { limit: PAGE });
  const answers = shape === "suspended" ? 1 : ANSWERS;
  const full = pending + Math.floor(answers / 2);
  let chatId: string | undefined;
  let answered = 0;

  async function answer(): Promise<number> {
    const [askId = "", left] = [inbox.askIds[0], inbox.count - 1];
    const sessionId = sessionIds.get(askId)!;
    const params = { sessionId, askId, commandId: randomUUID(), result: ALLOW };
    const ms = await msOf(async () => {
      deepStrictEqual(await wire.request(ANSWER_ASK, params), { counted: true });
      await Promise.all([untilCount(left), server.call("refunded", ++answered)]);
    });
    if (shape === "apart") await server.call("rest", sessionId);
    return ms;
  }

  const run: Side = async () => {
    if (chatId) await server.call("deleteChat", chatId);
    if (shape !== "apart") chatId = await server.call("addChat", full);
    else await many(full - inbox.count, () => server.call("addChat", 1));
    await untilCount(full);
    // In one turn, the first answer wakes that turn, and the others find it in memory.
    const [first = 0, ...later] = await many(answers, answer);
    return { cost: shape === "suspended" ? first : median(later), output: inbox.askIds.length };
  };
  return [shop, run];
}

async function measure(
  name: string,
  sizes: typeof STORED,
  sideWith: (size: number) => Promise<[Shop, Side]>,
): Promise<Case> {
  const [small, large] = [await sideWith(sizes.few), await sideWith(sizes.many)];
  const costs = await compare({ few: small[1], many: large[1] }, { rounds: 3 });
  await Promise.all([small[0].close(), large[0].close()]);
  const figures = `${duration(costs.many)} against ${duration(costs.few)}`;
  return { name, ratio: costs.many / costs.few, figures };
}

export default async function (): Promise<Row[]> {
  const postgres =
    hasPostgres("the approvals benchmark") && (await startPostgres({ durable: true }));
  const stores: [string, NewLocation][] = [
    ["SQLite", async () => join(scratchFolder(), "sessions.db")],
  ];
  if (postgres) stores.push(["PostgreSQL", () => postgres.createDatabase()]);
  async function row(work: string, sizes: typeof STORED, sideWith: SideWith): Promise<Row> {
    const cases: Case[] = [];
    for (const [name, newLocation] of stores)
      cases.push(await measure(name, sizes, (size) => sideWith(newLocation, size)));
    return worstOf(work, { atMost: 1.5 }, cases);
  }
  const stored = `${figure(STORED.many)} sessions stored against ${STORED.few}`;
  const pending = `${PENDING.many} asks pending in as many chats, against ${PENDING.few}`;
  const rows = [
    await row(`The inbox's first page, with ${stored}`, STORED, firstPage),
    await row(`One answer with ${pending}`, PENDING, (...at) => oneAnswer(...at, "apart")),
    await row("The same, all in one durable turn: the first answer", PENDING, (...at) =>
      oneAnswer(...at, "suspended"),
    ),
    await row("The same: each further answer within 30 s", PENDING, (...at) =>
      oneAnswer(...at, "together"),
    ),
  ];
  if (postgres) await postgres.close();
  return rows;
}
