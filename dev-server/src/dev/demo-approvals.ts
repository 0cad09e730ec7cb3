/** The demo's approvals that do more than wait for a click. */
import { v4 } from "uuid";
import type { AcpAccess } from "../acp/index.js";
import type { ScriptTurn } from "../agents/scripted/script.js";

/** Each start of the server stands for a deploy that has changed a tool. */
const DEPLOY = v4();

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
