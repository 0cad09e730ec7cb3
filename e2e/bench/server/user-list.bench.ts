import { strictEqual } from "node:assert";
import { compare, figure, median, worstOf } from "../harness/index.js";
import type { Case, Row, Side } from "../harness/index.js";
import { copySessions } from "./support/copies.js";
import type { UsersServer } from "./support/users-server.js";
import { spawnRemote } from "./support/remote.js";
import { caseOf, onEachStore, type NewLocation } from "./support/stores.js";
import { many, Wire } from "./support/wire.js";

const [FEW, MANY] = [1000, 10_000];
const OTHER_USERS = 200;
/** Ada's own, and as many of her teams'. Together they fill no page, so no list can stop early. */
const CHATS = 20;
const TEAMS = ["red", "green", "blue", "gold"];

const LISTS = [
  { name: "own", method: "_tantra_acp/session/watch_list", teams: [] },
  { name: "with `shared`", method: "_tantra_acp/session/watch_list", teams: TEAMS },
  { name: "`session/list`", method: "session/list", teams: TEAMS },
];

async function openAmong(others: number, newLocation: NewLocation) {
  const location = await newLocation();
  const server = await spawnRemote<UsersServer>("users-server.ts");
  await server.call("start", location);
  await many(OTHER_USERS, (user) => server.call("addChat", `user ${user}`, `team ${user % 50}`));
  await server.call("stop");
  await copySessions(location, others);
  const wire = await Wire.connect(`${await server.call("start", location)}ada`);
  await many(CHATS, () => server.call("addChat", "ada", "white"));
  await many(CHATS, (index) => server.call("addChat", "max", TEAMS[index % TEAMS.length]!));

  const side =
    ({ method, teams }: (typeof LISTS)[number]): Side =>
    async () => {
      await server.call("share", teams);
      let rows = 0;
      const waits = await many(9, async () => {
        const start = performance.now();
        rows = (await wire.request(method, {})).sessions!.length;
        return performance.now() - start;
      });
      strictEqual(rows, teams.length > 0 ? 2 * CHATS : CHATS);
      return { cost: median(waits), output: rows };
    };
  return { side, close: () => wire.close().then(() => server.stop()) };
}

async function casesOf(newLocation: NewLocation): Promise<Case[]> {
  const [small, large] = await Promise.all([
    openAmong(FEW, newLocation),
    openAmong(MANY, newLocation),
  ]);
  const cases: Case[] = [];
  for (const list of LISTS) {
    const ms = await compare({ few: small.side(list), many: large.side(list) }, { rounds: 5 });
    cases.push(caseOf(list.name, ms));
  }
  await Promise.all([small.close(), large.close()]);
  return cases;
}

export default function (): Promise<Row[]> {
  const work = `A user's list among ${figure(MANY)} sessions of others, against ${figure(FEW)}`;
  return onEachStore(async (name, newLocation) =>
    worstOf(`${work}, on ${name}`, { atMost: 1.5 }, await casesOf(newLocation)),
  );
}
