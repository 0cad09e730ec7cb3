import { UNWATCH_INBOX } from "#protocol";
import { median, worstOf, type Row } from "../harness/index.js";
import { openShop, type Shop } from "./support/shop.js";
import { caseOf, onEachStore } from "./support/stores.js";
import { many } from "./support/wire.js";

const [FEW, MANY] = [30, 300];
const ROUNDS = 2;
/** After the first. Half of them are given above the count that is named. */
const LATER_ANSWERS = 10;

/** The first answer wakes the turn, and the others find it in memory. */
async function answerInOneTurn(shop: Shop, pending: number): Promise<number[]> {
  const asks = pending + LATER_ANSWERS / 2;
  const chatId = await shop.server.call("addChat", asks);
  await shop.watch();
  await shop.untilCount(asks);
  const answers = await many(1 + LATER_ANSWERS, shop.answer);
  await shop.wire.request(UNWATCH_INBOX, {});
  await shop.server.call("deleteChat", chatId);
  return answers.map(({ ms }) => ms);
}

export default async function (): Promise<Row[]> {
  const stores = await onEachStore(async (name, newLocation) => {
    const shop = await openShop(await newLocation());
    await answerInOneTurn(shop, 3 * FEW);
    const rounds = await many(ROUNDS, async () => ({
      few: await answerInOneTurn(shop, FEW),
      many: await answerInOneTurn(shop, MANY),
    }));
    await shop.close();
    const caseFor = (from: number, to?: number) =>
      caseOf(name, {
        few: median(rounds.flatMap((round) => round.few.slice(from, to))),
        many: median(rounds.flatMap((round) => round.many.slice(from, to))),
      });
    return { first: caseFor(0, 1), later: caseFor(1) };
  });
  const row = (work: string, which: "first" | "later"): Row =>
    worstOf(
      work,
      { atMost: 1.5 },
      stores.map((cases) => cases[which]),
    );
  return [
    row(`The first answer with ${MANY} asks pending in one durable turn, against ${FEW}`, "first"),
    row("The same: each further answer within 30 s", "later"),
  ];
}
