import { UNWATCH_INBOX } from "#protocol";
import { compare, figure, worstOf, type Row, type Side } from "../harness/index.js";
import { copySessions } from "./support/copies.js";
import { openShop, type Shop } from "./support/shop.js";
import { caseOf, onEachStore, type NewLocation } from "./support/stores.js";

const [FEW, MANY] = [500, 50_000];
const PENDING = 30;

async function shopWith(stored: number, newLocation: NewLocation): Promise<Shop> {
  const location = await newLocation();
  const shop = await openShop(location, async (server) => {
    await server.call("start", location);
    await server.call("addChat", 0);
    await server.call("stop");
    await copySessions(location, stored - PENDING);
  });
  await shop.server.call("addAskingChats", PENDING);
  return shop;
}

function firstPage({ wire, inbox, sessionIds, watch }: Shop): Side {
  return async () => {
    await wire.request(UNWATCH_INBOX, {});
    sessionIds.clear();
    const start = performance.now();
    await watch();
    return { cost: performance.now() - start, output: [sessionIds.size, inbox.count] };
  };
}

export default async function (): Promise<Row[]> {
  const cases = await onEachStore(async (name, newLocation) => {
    const [small, large] = await Promise.all([
      shopWith(FEW, newLocation),
      shopWith(MANY, newLocation),
    ]);
    const ms = await compare(
      { few: firstPage(small), many: firstPage(large) },
      { rounds: 9, warmUps: 2 },
    );
    await Promise.all([small.close(), large.close()]);
    return caseOf(name, ms);
  });
  const work = `The inbox's first page, with ${figure(MANY)} sessions stored against ${FEW}`;
  return [worstOf(work, { atMost: 1.5 }, cases)];
}
