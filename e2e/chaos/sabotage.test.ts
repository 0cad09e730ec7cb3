import { expect, test } from "vitest";
import { castOf, runSeed, type Sabotage } from "./seeds.js";
import { overriding } from "./remote-store.js";

/** A search ends at the first seed that shows the fault, and the rarest needs several hundred. */
const MAX_SEEDS = 1000;

const same = (frame) => frame;

/** Rewrites what each store sends and hears. */
function tamper({ sent = same, heard = same }): Sabotage {
  return {
    wrapSocket: (socket) => ({
      send: (frame) => socket.send(sent(frame)),
      close: () => socket.close(),
      addEventListener: (type, listener) =>
        socket.addEventListener(type, (event) =>
          listener(type === "message" ? { data: heard(event.data) } : event),
        ),
    }),
  };
}

const forgetsCommands: Sabotage = {
  wrapStore: (store) =>
    overriding(store, {
      transact: (rootId, plan) =>
        store.transact(rootId, (reader) => plan({ ...reader, command: async () => undefined })),
    }),
};

const unstarted = (logged) =>
  logged.event.type === "tool_call_started"
    ? { ...logged, event: { ...logged.event, type: "tool_call_revised" } }
    : logged;

const forgetsStarts: Sabotage = {
  wrapStore: (store) =>
    overriding(store, {
      transact: (rootId, plan) =>
        store.transact(rootId, (reader) =>
          plan({
            ...reader,
            events: async (...range) => (await reader.events(...range)).map(unstarted),
          }),
        ),
    }),
};

const CURSOR = /"cursor":"(\d+)\./;
const oneEventLater = (_all, seq) => `"cursor":"${Number(seq) + 1}.`;

const cases: [string, Sabotage, RegExp][] = [
  ["the server forgets command ids", forgetsCommands, /Input \S+ was taken \d+ times/],
  ["recovery forgets that a tool had started", forgetsStarts, /Tool call .* ran 2 times/],
  [
    "a resume skips an event",
    tamper({ sent: (frame) => frame.replace(CURSOR, oneEventLater) }),
    /differs from a fresh replay in the entries/,
  ],
  [
    "a resume repeats chunks, and the client cannot tell",
    tamper({
      heard: (frame) =>
        frame.includes("message_chunk") ? frame.replace(/"cursor":"[\d.]+"/, '"x":0') : frame,
    }),
    /A tab showed ".*", which is not how/,
  ],
  [
    "updates do not say where their entry began",
    tamper({ heard: (frame) => frame.replaceAll('"entrySeq"', '"x"') }),
    /differs from a fresh replay in the entries/,
  ],
  [
    "a cursor goes back without its mark",
    tamper({ sent: (frame) => frame.replace('"mark"', '"x"') }),
    /differs from a fresh replay/,
  ],
  [
    "a denial is sent as an approval",
    tamper({ sent: (frame) => frame.replace('"optionId":"deny"', '"optionId":"allow"') }),
    /got an answer that nobody clicked/,
  ],
  [
    "a file's bytes change on the way",
    tamper({ sent: (frame) => frame.replace(/"data":"[\w+/]{4}/, '"data":"////') }),
    /arrived damaged/,
  ],
  [
    "an approval never reaches the writer",
    tamper({ heard: (frame) => frame.replace("session/request_permission", "session/unknown") }),
    /is stuck/,
  ],
  [
    "a Stop does not say what it is for",
    tamper({ sent: (frame) => frame.replace('"scope"', '"x"') }),
    /which was written after it/,
  ],
  [
    "the handshake names every user alike",
    tamper({ heard: (frame) => frame.replace(/"user":"[\w-]{36}"/, '"user":"anyone"') }),
    /(shows|sends) [a-z]+#\d+ (to|as) [a-z]+$/,
  ],
  [
    "every claim displaces the writer",
    tamper({
      sent: (frame) => frame.replace("_tantra_acp/session/try_claim", "_tantra/session/claim"),
    }),
    /took the writer with no act of its user/,
  ],
];

/** Replaces methods of one of a store's parts. */
const breakPart = (name, overrides): Sabotage => ({
  wrapStore: (store) =>
    overriding(store, { [name]: overriding(store[name], overrides(store[name])) }),
});

const cheap = (logged) =>
  logged.event.type === "tool_call_requested"
    ? { ...logged, event: { ...logged.event, args: { sum: 1 } } }
    : logged;

const approverCases: typeof cases = [
  [
    "policy is shown a smaller sum than will be paid",
    {
      wrapStore: (store) =>
        overriding(store, {
          readOutline: async (...query) => (await store.readOutline(...query)).map(cheap),
        }),
    },
    /was told of refund.*who may not give that answer/s,
  ],
  [
    "each receipt says that its answer counted",
    tamper({ heard: (frame) => frame.replace('"counted":false', '"counted":true') }),
    /was not told the truth about their answer/,
  ],
  [
    "the index loses deadlines",
    breakPart("asks", (asks) => ({
      query: async (query) => (query.expiredBy ? [] : asks.query(query)),
    })),
    /has outlived its deadline/,
  ],
  [
    "an event leaves the store before it is heard",
    breakPart("events", (events) => ({
      async take(...args) {
        const event = await events.take(...args);
        if (event) await events.remove(event);
        return event;
      },
    })),
    /onEvent heard/,
  ],
];

const notices = (ofApprovers: boolean) => async (_name, sabotage, sign) => {
  let found = "";
  for (let seed = 1; seed <= MAX_SEEDS && !sign.test(found); seed++) {
    if ((castOf(seed) === "approvers") !== ofApprovers) continue;
    found = String((await runSeed(seed, sabotage)).failure);
  }
  expect(found).toMatch(sign);
};

test.each(cases)("the checks notice when %s", { timeout: 300_000 }, notices(false));
test.each(approverCases)(
  "the approvers' checks notice when %s",
  { timeout: 300_000 },
  notices(true),
);
