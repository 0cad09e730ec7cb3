import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { call, permit, print, puppet, say, stage, startPuppet } from "./support.js";
import { script, stop, text, think, update } from "./support.js";
import { startSession } from "../runtime/harness.js";

const KEY = "sk-FAKE-sk-123";
const env = { API_KEY: KEY };

/** All that the journal holds but the prompts, which in these tests dictate the agent's words. */
async function stored(session) {
  const events = (await session.events()).filter(({ input }) => !input);
  return inspect([events, (await session.headers())[0].title], { depth: null });
}
const joined = async (session, type, field) =>
  (await session.all(type)).map((event) => event[field]).join("");

test("a credential is hidden in all that an agent shows", async () => {
  const { begin, session } = await startPuppet({}, { env, permissions: "ask" });
  await begin(
    { sessionUpdate: "session_info_update", title: `About ${KEY}` },
    think(`I have ${KEY}.`),
    say(`It is ${KEY}.`),
    { sessionUpdate: "plan", entries: [{ content: KEY, priority: "low", status: "pending" }] },
    call({ title: `curl ${KEY}`, rawInput: { clientId: KEY, [KEY]: 1 } }),
    permit(),
    update({
      status: "completed",
      rawOutput: `API_KEY=${KEY}`,
      content: [
        { type: "content", content: text(KEY) },
        { type: "diff", path: "/.env", newText: `K=${KEY}\n` },
      ],
    }),
  );
  await session.answer({ kind: "approval", allow: true });
  await session.idle();
  expect(await session.texts()).toEqual(["It is [hidden]."]);
  expect(await session.all("tool_call_completed")).toMatchObject([{ result: "API_KEY=[hidden]" }]);
  expect(await stored(session)).not.toContain(KEY);
});

test("however text and terminal output are cut into chunks, only the credential is lost", async () => {
  const pieces = fc.array(fc.constantFrom(KEY, "sk-", "sk-FAKE-", "s", " ", "123"), {
    minLength: 1,
  });
  const cases = fc.sample(fc.tuple(pieces, fc.integer({ min: 1, max: 9 })), {
    seed: 4,
    numRuns: 20,
  });
  const { play, session } = await startPuppet({}, { env });
  let expected = "";
  for (const [words, size] of cases) {
    const whole = words.join("");
    const chunks = whole.match(new RegExp(`.{1,${size}}`, "g"));
    const usage = { sessionUpdate: "usage_update", used: 1, size: 2 };
    await play(
      ...chunks.flatMap((chunk) => [say(chunk), usage]),
      call({ kind: "execute" }),
      ...chunks.map(print),
      update({ status: "completed" }),
    );
    expected += whole.replaceAll(KEY, "[hidden]");
  }
  expect(expected).toContain("[hidden]");
  expect(await joined(session, "text_delta", "text")).toBe(expected);
  expect(await joined(session, "tool_progress", "message")).toBe(expected);
});

test("words that come after the turn lose no end that looks like a credential's start", async () => {
  const { play, session, release } = await startPuppet({}, { env });
  await play(stop(), { until: "go" }, say("sk-FAKE"), say("-sk-123 passes"));
  release("go");
  await expect.poll(() => joined(session, "text_delta", "text")).toBe("[hidden] passes");
});

test("words before a question are whole while it waits", async () => {
  const { begin, session } = await startPuppet({}, { env, permissions: "ask" });
  await begin(call(), say("It needs access"), permit());
  await session.seen("ask_raised");
  expect(await joined(session, "text_delta", "text")).toBe("It needs access");
});

test("a credential is known by its name or its look, and a setting is left readable", async () => {
  const place = stage();
  const header = { name: "Authorization", value: "Bearer from-a-header" };
  const { agent } = puppet(
    {},
    {
      command: [...place.command(), "--model", "claude-sonnet-4-5", "--token", "from-a-flag"],
      env: {
        NODE_ENV: "production",
        MAX_THINKING_TOKENS: "128000",
        SSH_AUTH_SOCK: place.cwd,
        DATABASE_URL: "postgres://app:from-a-url@db/shop",
        GH: "ghp_FAKE0123456789abcdef",
      },
      mcpServers: [{ name: "m", command: "m", args: [], env: [header] }],
    },
    place,
  );
  const { session } = await startSession(agent);
  const settings = `production 128000 claude-sonnet-4-5 ${place.cwd}`;
  await session.run(
    script(say(`${settings} from-a-flag from-a-url from-a-header ghp_FAKE0123456789abcdef`)),
  );
  expect(await session.texts()).toEqual([settings + " [hidden]".repeat(4)]);
});
