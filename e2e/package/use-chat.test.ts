import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { freePort } from "../../dev-server/test/cluster/support/postgres.js";
import { launchOptions } from "../support/chromium.js";
import { CHECKOUT, env, install, run, TARBALL } from "./project.js";

const project = mkdtempSync(join(tmpdir(), "tantra-acp-use-chat-"));
const read = (...path) => readFileSync(join(...path), "utf8");
const readme = read(CHECKOUT, "README.md").replaceAll(/\s+/g, " ");

beforeAll(async () => {
  cpSync(join(CHECKOUT, "examples/use-chat"), project, {
    recursive: true,
    filter: (path) => !/\/(node_modules|dist)$/.test(path),
  });
  Object.assign(env, {
    CHROMIUM_PATH: launchOptions().executablePath,
    PORT: String(await freePort()),
  });
  await install(project, `tantra-acp@file:${TARBALL}`);
  await run(project, "npm", "run", "build");
});
afterAll(() => rmSync(project, { recursive: true }));

async function faults(...flags) {
  const line = ["tantra-acp", "faults", "--json=report.json", "--", "npm", "test", "--", ...flags];
  const output = await run(project, "npx", ...line).catch(({ message }) => message);
  const report = JSON.parse(read(project, "report.json"));
  expect(report.problem, output).toBeUndefined();
  return { ...report, output, cases: report.tests.flatMap(({ cases }) => cases) };
}

test("the useChat example passes its tests, and fails wherever a fault costs it something", async () => {
  // A case that fails spends its time waiting, so more run at once than there are cores.
  const { ok, cases, output } = await faults("--workers=4");
  const failed = cases.filter(({ verdict }) => verdict === "failed");
  const harmless = cases.filter(({ verdict }) => verdict === "passed").map(({ point }) => point);
  expect(ok).toBe(false);
  // At the end of a response nothing is lost. With a call still open, `useChat` sends its answer again.
  expect(
    harmless.filter((point) => !point.startsWith("response-")),
    output,
  ).toEqual(["call-1-end-closed"]);
  expect(failed.length + harmless.length).toBe(cases.length);
  expect(readme).toContain(`fails at ${failed.length} of ${cases.length} points`);

  const cut = failed.find(({ point }) => point === "reply-1-middle-closed");
  expect(cut.seen).toMatch(
    /^The reply stops after "Order A-17 left"\..* passes for a whole answer/,
  );
  // That is what the page really had.
  expect(cut.reason).toMatch(/Received: +"Order A-17 left "/);
  expect(output).toContain(`Seen:     ${cut.seen}\n  Cure:     ${cut.cure}`);
});

test("with the change that its README shows, the example passes at every point", async () => {
  const diff = /```diff\n(.*?)```/s.exec(read(project, "README.md"))![1]!.split("\n");
  const linesOf = (sign) =>
    diff.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : [])).join("\n");
  const source = read(project, "src/chat.tsx");
  expect(source).toContain(linesOf("-"));
  writeFileSync(
    join(project, "src/chat.tsx"),
    source.replace(linesOf("-"), () => linesOf("+")),
  );
  await run(project, "npm", "run", "build");

  // No case should wait for a timeout here, so those can be long enough for a busy machine.
  const patient = `import config from "./playwright.config.js";
    export default { ...config, timeout: 120_000, expect: { timeout: 30_000 } };`;
  writeFileSync(join(project, "patient.config.ts"), patient);
  const { ok, cases, output } = await faults("--config=patient.config.ts", "--workers=2");
  expect(ok, output).toBe(true);
  const passed = cases.filter(({ verdict }) => verdict === "passed").map(({ point }) => point);
  expect(passed).toEqual(
    expect.arrayContaining(["prompt-1-response-twice", "reply-2-middle", "approval-1-answered"]),
  );
});
