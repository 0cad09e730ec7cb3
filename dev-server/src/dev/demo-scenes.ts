/** The demo's longer scenes: files, forms, Markdown, a room and approvals. */
import { v4 } from "uuid";
import { fileOf, formatBytes, fromBase64, storedFileId, type FormSchema } from "#protocol";
import type { AcpAccess } from "../acp/index.js";
import { scenario } from "../agents/scripted/scenario.js";
import type { ScriptTurn } from "../agents/scripted/script.js";
import { room } from "../room/room.js";
import type { Agent } from "../runtime/index.js";

/** Each start of the server stands for a deploy that has changed a tool. */
const DEPLOY = v4();
const PATH = "/project/src/hello.ts";
const TICKS = "```";
const REPLY = String.raw`## Backing off

A retry waits 1~2 s, and then **twice as long** each time[^1]. After \(n\) tries that adds up to

$$
T_n = \sum_{k=0}^{n-1} 2^k t = \frac{2^n - 1}{2 - 1}\,t
$$

${TICKS}python
def delays(tries: int, first: float = 1.0):
    """Seconds to wait before each try."""
    return [first * 2**k for k in range(tries)]  # no jitter yet
${TICKS}

| Plan | Tries | Price |
| --- | --: | --- |
| Basic | 3 | $5 a month<br>or $50 a year |
| Team | $2^4$ | ~~$12~~ $9 a month |

- [x] Read [the client](src/client.ts#L10)
- [ ] Add jitter, as [this guide](https://example.com/backoff) says

> [!TIP]
> Select some text while I write. It stays selected.

React היא ספרייה, והפסקה הזאת נקראת מימין לשמאל.

**注意：**中文里的强调也能正常显示。

[^1]: Up to a limit of 30 s.`;

const TEST_RUN = [
  "\x1b[1mRunning 2 tests\x1b[0m\n",
  "  \x1b[33m…\x1b[0m backs off\n",
  "\x1b[1A\x1b[2K  \x1b[32m✓\x1b[0m backs off \x1b[2m12 ms\x1b[0m\n",
  "  \x1b[33m…\x1b[0m adds jitter\n",
  "\x1b[1A\x1b[2K  \x1b[31m✗\x1b[0m adds jitter\n",
];

const SERVER: FormSchema = {
  type: "object",
  properties: {
    admin: { type: "string", title: "Admin's email", format: "email" },
    port: { type: "integer", title: "Port", minimum: 1, maximum: 65_535, default: 443 },
    region: {
      type: "string",
      title: "Region",
      oneOf: [
        { const: "eu", title: "Europe" },
        { const: "us", title: "United States" },
      ],
    },
    extras: { type: "array", title: "Extras", items: { enum: ["Backups", "Metrics", "Logs"] } },
    tls: { type: "boolean", title: "Use TLS", default: true },
  },
  required: ["admin", "region"],
};

/** Five bars, 320 by 200 pixels. */
const CHART_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAUAAAADICAMAAACu2siZAAAACVBMVEX///9KR9GgoKrl1XGNAAABIUlEQVR42u3Q" +
  "wQkAIAwEwWj/RduBoBAwcfZ/j5sISZIkSZIkSZIktW0cRAsgQIAABRAgQIACCBAgQAEECBAgQIAAAQIECBAgQIAA" +
  "AQIECBDgf4C3EAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgAABAgQIECBAgABz" +
  "DgEECBAgQIAAAQIECBAgQIAAAQIEWAiwyg4gQIAAAQIECBAgQIAAAQIECBDgk4DdIQACBAgQIECAAAECBAgQIECA" +
  "AAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAECBAgQIECAAAHW" +
  "B5zaBjAbUJIkSZIkSZKklBZEFl0FdVldkQAAAABJRU5ErkJggg==";

export async function sendFiles(t: ScriptTurn): Promise<void> {
  await t.say("Here are the orders of the last five months.");
  await t.attach({ name: "orders.png", mimeType: "image/png", data: fromBase64(CHART_PNG) });
  const data = "month,orders\nMay,60\nJune,90\nJuly,75\nAugust,130\nSeptember,160\n";
  await t.tool({
    name: "export",
    files: [{ name: "orders.csv", mimeType: "text/csv", data }],
    result: "5 rows",
  });
}

/** Reads each file, so that the size that it reports is that of what arrived. */
export async function acknowledgeFiles(t: ScriptTurn): Promise<void> {
  for (const block of t.content) {
    const file = fileOf(block);
    if (!file) continue;
    const isElsewhere = block.type === "resource_link" && storedFileId(block) === undefined;
    const size = isElsewhere ? "a link" : formatBytes((await t.readFile(block)).length);
    await t.say([`I received ${literal(file.name)} (${literal(file.mimeType)}, ${size}).\n\n`]);
  }
}

export function showContext(t: ScriptTurn): Promise<void> {
  const json = JSON.stringify({ context: t.context, metadata: t.session.clientMetadata }, null, 2);
  return t.say(["Your app sent this, which only I can see:\n\n", "```json\n", json, "\n```"]);
}

/** A name is not Markdown. */
function literal(text: string): string {
  return text.replaceAll(/[\\`*[\]<$~|]|\b_|_\b/g, String.raw`\$&`);
}

export async function askForServer(t: ScriptTurn): Promise<void> {
  const values = await t.form("How should the server be set up?", SERVER);
  if (!values) return t.say("Nothing was set up.");
  await t.say(`The server is set up on port ${String(values.port)}.`);
}

export async function askToSignIn(t: ScriptTurn): Promise<void> {
  const opened = await t.visit("Sign in to connect your account.", "https://example.com/sign-in");
  await t.say(
    opened ? "Thank you. A real agent would now wait for the sign-in." : "Not connected.",
  );
}

export async function showMarkdown(t: ScriptTurn): Promise<void> {
  await t.say(REPLY);
  await t.tool({
    name: "shell",
    title: "Run the tests",
    kind: "execute",
    progress: TEST_RUN,
    result: TEST_RUN.join(""),
  });
}

const coder = scenario(
  async (t) => {
    const newText = "export const hello = (name: string) => `Hello, ${name}!`;\n";
    await t.tool({
      name: "write",
      title: "Write hello.ts",
      kind: "edit",
      input: { path: PATH },
      diff: { path: PATH, newText },
    });
    await t.say("I wrote `hello.ts`. Ask the reviewer to check it.");
  },
  { identity: { name: "Coder", description: "Writes the code" } },
);

const reviewer = scenario(
  async (t) => {
    await t.tool({
      name: "read",
      title: "Read hello.ts",
      kind: "read",
      input: { path: PATH },
      result: "1 line",
    });
    await t.say("It looks right. An empty name would give `Hello, !`, which deserves a test.");
  },
  { identity: { name: "Reviewer", description: "Checks what the coder wrote" } },
);

/** Two scripted agents in one session, so that rooms can be tried with no account. */
export const demoRoom: Agent = room({ members: { coder, reviewer } });

export async function holdSeat(t: ScriptTurn): Promise<void> {
  await t.say("I can hold seat 14A for 45 seconds. A restart does not stop the clock.");
  const { outcome } = await t.tool({
    name: "book_seat",
    input: { flight: "LH 400", seat: "14A" },
    approval: { expiresInMs: 45_000 },
    result: "14A is yours",
  });
  if (outcome === "expired") await t.say("Nobody answered in time, so the seat is free again.");
  else await t.say(outcome === "succeeded" ? "Booked." : "Nothing was booked.");
}

export async function runSuites(t: ScriptTurn): Promise<void> {
  await t.say("I have three suites to run. Choose **Always allow**, and I will ask only once.");
  let passed = 0;
  for (const suite of ["unit", "browser", "release"]) {
    const { outcome } = await t.tool({
      name: "run_tests",
      input: { suite },
      approval: { remember: true },
      result: "All passed",
    });
    if (outcome === "succeeded") passed++;
  }
  await t.say(`I ran ${passed} of the 3 suites.`);
}

export async function payOut(t: ScriptTurn): Promise<void> {
  await t.say("Restart the server before you answer. That changes this tool, so I will ask again.");
  const { outcome } = await t.tool({
    name: "pay_out",
    input: { sum: 50 },
    approval: { version: DEPLOY },
    result: "Paid",
  });
  await t.say(outcome === "succeeded" ? "Paid out." : `The payment ended as ${outcome}.`);
}

export async function askManager(t: ScriptTurn): Promise<void> {
  await t.say("A refund this large needs a manager. Open **Manager's inbox** to be one.");
  const { outcome, input } = await t.tool({
    name: "large_refund",
    input: { order: "A-17", sum: 420 },
    approval: { title: "Refund order A-17?", editable: true, expiresInMs: 60 * 60_000 },
    result: "The refund is on its way",
  });
  await t.say(outcome === "succeeded" ? `Refunded ${input.sum}.` : "Nothing was refunded.");
}

/** Anybody may do anything in the demo, but for answering `askManager`. */
export function demoPolicy({ ask, auth }: AcpAccess): boolean {
  return ask?.call?.name !== "large_refund" || auth.principal === "manager";
}

export async function mailCustomers(t: ScriptTurn): Promise<void> {
  await t.say("Three customers are affected. May I write to them?");
  const calls = await t.tools(
    ["ada", "ben", "cleo"].map((name) => ({
      name: "send_mail",
      input: { to: `${name}@example.com` },
      approval: { title: `Write to ${name}@example.com?` },
      result: "Sent",
    })),
  );
  await t.say(`Sent ${calls.filter(({ outcome }) => outcome === "succeeded").length} of 3.`);
}
