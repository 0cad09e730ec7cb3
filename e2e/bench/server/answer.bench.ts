import { compare, median, worstOf, type Row, type Side } from "../harness/index.js";
import { openShop, type Shop } from "./support/shop.js";
import { caseOf, onEachStore } from "./support/stores.js";
import { many } from "./support/wire.js";

const [FEW, MANY] = [30, 300];
/** In each round. As many asks are added before it, half of them above the count that is named. */
const ANSWERS = 6;

function answers(shop: Shop, pending: number): Side {
  const full = pending + ANSWERS / 2;
  return async () => {
    await shop.server.call("addAskingChats", full - shop.inbox.count);
    if (shop.inbox.count === 0) await shop.watch();
    await shop.untilCount(full);
    const waits = await many(ANSWERS, async () => {
      const { ms, sessionId } = await shop.answer();
      await shop.server.call("rest", sessionId);
      return ms;
    });
    return { cost: median(waits), output: shop.inbox.askIds.length };
  };
}

export default async function (): Promise<Row[]> {
  const cases = await onEachStore(async (name, newLocation) => {
    const open = async () => openShop(await newLocation());
    const [small, large] = await Promise.all([open(), open()]);
    const ms = await compare(
      { few: answers(small, FEW), many: answers(large, MANY) },
      { rounds: 3 },
    );
    await Promise.all([small.close(), large.close()]);
    return caseOf(name, ms);
  });
  const work = `One answer with ${MANY} asks pending in as many chats, against ${FEW}`;
  return [worstOf(work, { atMost: 1.5 }, cases)];
}
