import { exec } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { emptyProject, env, install, pinned, run, TARBALL } from "./project.js";

const project = emptyProject();

beforeAll(async () => {
  cpSync(join(import.meta.dirname, "fault-apps"), project, { recursive: true });
  const tools = ["@playwright/test", "@testing-library/react", "@testing-library/dom", "vitest"];
  const others = ["happy-dom@21", "jest@30", "jest-environment-jsdom@30"];
  await install(project, TARBALL, ...pinned("react", "react-dom", ...tools), ...others);
});
afterAll(() => rmSync(project, { recursive: true }));

function shell(line) {
  return new Promise((resolve) => {
    const child = exec(line, { cwd: project, env }, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, output: stderr + stdout }),
    );
  });
}

async function faults(line) {
  const result = await shell(`npx tantra-acp faults --json report.json ${line}`);
  const { tests } = JSON.parse(readFileSync(join(project, "report.json"), "utf8"));
  return { ...result, tests: Object.fromEntries(tests.map((one) => [one.name, one])) };
}

const pointsOf = ({ cases }, wanted) =>
  cases.filter(({ verdict }) => verdict === wanted).map(({ point }) => point);
const verdictsOf = ({ cases }) => new Set(cases.map(({ verdict }) => verdict));

test("four apps that pass their tests are each caught at their bug, under Vitest and happy-dom", async () => {
  const { status, output, tests } = await faults("-- npx vitest run apps.test");
  const failed = (app) => pointsOf(tests[`ships > ${app}`], "failed");
  expect(status).toBe(1);
  expect(output).not.toContain("fails without faults");
  expect(verdictsOf(tests["ships > Correct"])).toEqual(new Set(["passed"]));
  expect(failed("Resends")).toContain("prompt-1-response");
  expect(failed("DropsItsDialog")).toContain("approval-1-waiting");
  expect(failed("DropsItsDialog").join()).not.toMatch(/prompt|reply-1-(start|middle)/);
  expect(failed("KeepsItsOwnText")).toContain("reply-1-middle");
  expect(failed("KeepsItsOwnText")).not.toContain("prompt-1-request");
  expect(failed("GivesUp")).toEqual([
    "prompt-1-response-twice",
    "reply-1-middle-twice",
    "approval-1-waiting-twice",
  ]);

  // Its own assertions hold here, and only the count of prompts gives it away.
  const resent = tests["ships > Resends"].cases.find(({ point }) => point === "prompt-1-response");
  expect(resent.reason).toContain('accepted once more: the prompt "ship it"');
  expect(readFileSync(join(project, resent.wireLog), "utf8")).toContain(
    "FAULT: the response to the first prompt is lost",
  );
  expect(await shell(resent.rerun)).toMatchObject({
    status: 1,
    output: expect.stringContaining("Cases: 1 failed"),
  });
});

test("AgentChat passes at every point, under Playwright", async () => {
  const { status, output, tests } = await faults("-- npx playwright test chat.spec");
  expect(verdictsOf(tests["AgentChat ships"]), output).toEqual(new Set(["passed"]));
  expect(pointsOf(tests["AgentChat ships"], "passed")).toEqual(
    expect.arrayContaining(["new-session-1-response", "reply-2-end"]),
  );
  expect(status).toBe(0);
});

test("AgentChat passes with each command lost, and each response", async () => {
  const { status, output, tests } = await faults("-- npx vitest run commands.test");
  const all = { cases: Object.values(tests).flatMap(({ cases }) => cases) };
  const commands = [
    "tool-start-2",
    "tool-result-2",
    "upload-2",
    "file-2",
    "fork-1",
    "withdraw-1",
    "stop-1",
    "option-1",
    "rename-1",
    "delete-1",
  ];
  expect(pointsOf(all, "passed"), output).toEqual(
    expect.arrayContaining(commands.flatMap((id) => [`${id}-request`, `${id}-response`])),
  );
  expect(status, output).toBe(0);
});

test("the command may have flags that each rerun sets too", async () => {
  const own = "-t Correct --retry=1 --bail 1 --reporter=junit --outputFile=junit.xml";
  const { status, output } = await faults(`--budget 1 -- npx vitest run apps.test ${own}`);
  expect(output).toContain("Tests: 1 passed");
  expect(status).toBe(0);
});

test("Playwright may shard and repeat its tests", async () => {
  const own = "--shard 1/2 --repeat-each 4";
  const { status, output } = await faults(`--budget 2 -- npx playwright test chat.spec ${own}`);
  expect(output).toMatch(/^Cases: (\d+ over budget, )?2 passed(, \d+ over budget)?$/m);
  expect(status).toBe(0);
});

test("a test that fails before its fault has fired is a failure", async () => {
  const { status, tests } = await faults(
    "--budget 2 -- npx vitest run odd.test apps.test -t 'first time|Correct'",
  );
  expect(tests).toMatchObject({
    "ships > Correct": { verdict: "passed" },
    "passes only the first time": { verdict: "fails without faults" },
  });
  expect(status).toBe(1);
});

test("Jest needs one line of config, and keeps to a budget", async () => {
  await run(project, "npx", "jest");
  const { status, tests } = await faults("--budget 2 -- npx jest");
  const chat = tests["AgentChat denying keeps the branch"];
  expect(pointsOf(chat, "passed")).toEqual(["prompt-1-request", "prompt-1-response"]);
  expect(verdictsOf(chat)).toEqual(new Set(["passed", "over budget"]));
  expect(status).toBe(0);
});

test("an opt-in fault is tried when it is named", async () => {
  const only = "--runner vitest --test Correct --point approval-1-waiting-restart";
  const { tests } = await faults(`${only} -- npx vitest run apps.test`);
  // The scenario is not durable, so a restart ends its turn.
  expect(tests["ships > Correct"].cases).toMatchObject([
    { title: "the server restarts while the first approval waits", verdict: "failed" },
  ]);
});

test("tests that cannot be tried, and a fault that never fires, are not passes", async () => {
  const { status, tests } = await faults(
    "--point prompt-1-request -- npx vitest run odd.test -t 'broken|itself'",
  );
  expect(status).toBe(1);
  expect(tests).toMatchObject({
    broken: { verdict: "fails without faults", reason: expect.stringContaining("something else") },
    "drops by itself": {
      verdict: "has faults of its own",
      reason: "It calls acp.dropSockets(1006).",
    },
  });

  // Another test's fault does fire, which must not make up for it.
  const once = await faults(
    "--point prompt-1-request -- npx vitest run odd.test apps.test -t 'sends only|Correct'",
  );
  expect(once.tests).toMatchObject({
    "ships > Correct": { verdict: "passed" },
    "sends only until it is told not to": {
      verdict: "never fired",
      cases: [{ verdict: "never fired", reason: expect.stringContaining("not in its reruns") }],
    },
  });
  expect(once.status).toBe(1);
});

test("a command that never uses the kit is told so", async () => {
  const { status, output } = await faults("-- node --version");
  expect(status).toBe(1);
  expect(output).toContain("No test connected to a server of the test kit");
});
