import fc from "fast-check";
import { METHODS } from "../../src/acp/methods/index.js";

/** Every method that the server has, with the names of the params that it reads. */
export async function discoverMethods(): Promise<Map<string, string[]>> {
  const anything = new Proxy(() => true, { get: () => anything });
  const found = new Map<string, string[]>();
  for (const [name, method] of METHODS.extended) {
    const fields = new Set<string>();
    const note = (_target, key) => {
      if (typeof key === "string" && !(key in {})) fields.add(key);
    };
    const spy = new Proxy({}, { get: note, has: (target, key) => (note(target, key), false) });
    // It only has to get as far as reading its params.
    await (async () => method(anything, spy))().catch(() => {});
    found.set(name, [...fields]);
  }
  return found;
}

const ODD_TEXT = ["", "__proto__", "constructor", "\0", "\ud800", "%", "'; --", "x".repeat(70_000)];
const ODD_NUMBERS = [0, -1, 1, 0.5, 2 ** 31, 2 ** 32, 2 ** 53, 1e308];

/** Stands for arrays inside one another, deeper than `JSON.stringify` can write. */
const ABYSS = "<abyss>";

export const anyValue = fc.oneof(
  fc.constantFrom<unknown>(...ODD_TEXT, ...ODD_NUMBERS, null, true, [], {}, ABYSS),
  fc.jsonValue({ maxDepth: 3 }),
);

export function frameOf(message: unknown): string {
  return JSON.stringify(message).replace(`"${ABYSS}"`, "[".repeat(20_000) + "]".repeat(20_000));
}

/** Mostly `sound`, so that a request gets past its first check. */
const mostly = (sound: fc.Arbitrary<unknown>) =>
  fc.oneof({ arbitrary: sound, weight: 9 }, { arbitrary: anyValue, weight: 1 });

const cursor = fc.tuple(fc.nat(30), fc.nat(2)).map((parts) => parts.join("."));
const WORDS = ["hello", "deploy", "survey", "team", "fail", "stream 50", "@coder hi", "plan"];

/** A method with a field that is not named here gets a value of some plausible type for it. */
function soundValues(sessionIds: string[]): Record<string, fc.Arbitrary<unknown>> {
  const text = fc.constantFrom(...WORDS);
  const block = fc.oneof(
    { arbitrary: fc.record({ type: fc.constant("text"), text: mostly(text) }), weight: 4 },
    {
      arbitrary: fc.record({
        type: fc.constantFrom("image", "audio", "resource", "resource_link"),
        ...Object.fromEntries(["data", "uri", "resource", "name"].map((key) => [key, anyValue])),
      }),
      weight: 1,
    },
  );
  return {
    sessionId: fc.constantFrom(...sessionIds),
    cwd: fc.constant("/"),
    mcpServers: fc.constant([]),
    protocolVersion: fc.constant(2),
    info: fc.constant({}),
    prompt: fc.array(block, { minLength: 1, maxLength: 2 }),
    commandId: fc.uuid(),
    configId: fc.constant("model"),
    type: fc.constant("id"),
    value: fc.constantFrom("demo-fast", "demo-smart"),
    title: text,
    cursor: fc.option(fc.oneof(cursor, fc.constantFrom(...sessionIds))),
    replayFrom: fc.record({
      type: fc.constantFrom("start", "_tantra_after"),
      cursor: mostly(cursor),
      mark: fc.option(anyValue, { nil: undefined }),
    }),
    _meta: fc.record(
      {
        tantra: fc.record({ mode: mostly(fc.constant("write")), commandId: mostly(fc.uuid()) }),
        "tantra-acp": fc.dictionary(
          fc.constantFrom("history", "context", "author"),
          mostly(fc.constantFrom("recent", "all")),
        ),
      },
      { requiredKeys: [] },
    ),
  };
}

/** A JSON-RPC message, a batch of them, or something else. */
export function anyMessage(methods: Map<string, string[]>, sessionIds: string[]) {
  const sound = soundValues(sessionIds);
  const guess = fc.oneof(fc.constant(undefined), fc.nat(20), fc.uuid(), cursor, fc.boolean());
  const calls = [...methods].map(([method, fields]) =>
    fc.record({
      jsonrpc: fc.constant("2.0"),
      id: fc.option(mostly(fc.nat()), { nil: undefined, freq: 10 }),
      method: fc.constant(method),
      params: mostly(
        fc.record(Object.fromEntries(fields.map((key) => [key, mostly(sound[key] ?? guess)]))),
      ),
    }),
  );
  const cancellation = fc.record({
    jsonrpc: fc.constant("2.0"),
    method: fc.constant("$/cancel_request"),
    params: fc.record({ requestId: anyValue }),
  });
  const one = fc.oneof(...calls, cancellation, anyValue);
  return fc.oneof({ arbitrary: one, weight: 5 }, { arbitrary: fc.array(one), weight: 1 });
}

/** What a client might answer to an approval or a form. */
export const anyResult = mostly(
  fc.record({
    outcome: mostly(
      fc.record({ outcome: fc.constant("selected"), optionId: mostly(fc.constant("allow")) }),
    ),
    action: mostly(fc.constantFrom("accept", "decline")),
    content: mostly(fc.record({ choice: mostly(fc.constant("small")), text: anyValue })),
    _meta: fc.dictionary(fc.constantFrom("tantra", "tantra-acp"), anyValue),
  }),
);

/** The text of an HTTP request, to one of the server's routes or near one. */
export function anyHttpRequest(sessionIds: string[]) {
  const route = fc.constantFrom(
    "/",
    "/index.html",
    "/assets/",
    "/acp",
    "/acp/recordings/",
    ...sessionIds.map((id) => `/acp/recordings/${id}`),
  );
  const oddity = fc.constantFrom(
    "%",
    "%00",
    "/..",
    "/%2e%2e/",
    "//",
    "\\",
    "?token=%",
    "\xff",
    "#",
  );
  const path = fc.oneof(
    route,
    fc.tuple(route, oddity, oddity).map((parts) => parts.join("")),
    fc.constantFrom("*", "//", "http://[", "http://a:b/", `/${"a".repeat(9000)}`),
  );
  const bound = fc.constantFrom("", "0", "1", "5", "-1", "1e9", "99999999999999999999", "x");
  const headers = fc.record(
    {
      Range: fc.tuple(bound, bound).map(([from, to]) => `bytes=${from}-${to}`),
      Host: fc.constantFrom("localhost", "localhost", "[", "", "a b"),
      Origin: fc.constantFrom("http://localhost", "null", "http://["),
      "If-Range": fc.string(),
      "If-None-Match": fc.constantFrom("*", '"'),
      "If-Modified-Since": fc.string(),
      "Content-Length": bound,
      Expect: fc.constantFrom("100-continue", "x"),
      Connection: fc.constantFrom("close", "Upgrade"),
      Upgrade: fc.constantFrom("websocket", "h2c"),
      "Sec-WebSocket-Key": fc.constantFrom("AAAAAAAAAAAAAAAAAAAAAA==", "x"),
      "Sec-WebSocket-Version": fc.constantFrom("13", "x"),
      "Sec-WebSocket-Protocol": fc.constantFrom("a", ",,"),
    },
    { requiredKeys: ["Host"] },
  );
  const verb = fc.constantFrom("GET", "GET", "GET", "HEAD", "POST", "OPTIONS", "CONNECT", "X");
  // Most requests keep few headers, since one bad header hides what the others would do.
  return fc
    .tuple(verb, path, headers, fc.nat(12), fc.string({ unit: "binary-ascii" }))
    .map(([method, target, fields, kept, body]) => {
      const lines = Object.entries(fields).filter(([name], at) => name === "Host" || at <= kept);
      const head = lines.map((pair) => `${pair.join(": ")}\r\n`).join("");
      return `${method} ${target} HTTP/1.1\r\n${head}\r\n${body}`;
    });
}
