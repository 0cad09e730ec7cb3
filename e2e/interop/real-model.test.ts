import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { openChat, overNetwork, tempFolder } from "../../dev-server/test/testing/support.js";
import { ROOT } from "../support/cli.js";
import { installLlama, startLlama } from "./support/llama.js";

const CONTEXT_TOKENS = 1024;
const SLOW = { timeout: 300_000, interval: 50 };
const ANSWERED = {
  stopReason: expect.stringMatching(/^(end_turn|max_tokens)$/),
  reply: expect.stringMatching(/\w/),
};

/** About 14 tokens for each order. */
function noteOn(day: number, orders: number): string {
  const line = (index) => `Order ${day}${index} of blue mugs went to Oslo by train.`;
  return `Note for day ${day}: ${Array.from({ length: orders }, (_, index) => line(index)).join(" ")}`;
}

async function startApp(options) {
  const script = join(import.meta.dirname, "support/llama-agent.ts");
  const child = spawn(process.execPath, ["--import", "tsx", script, JSON.stringify(options)], {
    cwd: ROOT,
  });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (data) => (log += data));
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  const [port] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error(`The app did not start:\n${log}`))),
  ]);
  return { port: Number(port), kill };
}

/** Sends a prompt, does `midReply` at its first words, and gives how the turn ended. */
async function takeTurn(chat, prompt: string, midReply?: (soFar: string) => unknown) {
  const commandId = chat.send(prompt);
  const place = () => chat.now().entries.findIndex(({ id }) => id === commandId);
  const texts = () =>
    chat
      .now()
      .entries.slice(place())
      .flatMap(({ kind, text }) => (kind === "agent" ? text : []));
  await expect.poll(place, SLOW).not.toBe(-1);
  if (midReply) {
    await expect.poll(() => texts().join(""), SLOW).toMatch(/\w/);
    await midReply(texts().join(""));
  }
  await expect.poll(() => chat.now().state?.state, SLOW).toBe("idle");
  return { ...chat.now().state, reply: texts().join(""), texts: texts() };
}

test.skipIf(!installLlama())(
  "SmolLM2 answers twenty turns through a small context, with a Stop and a SIGKILL among them",
  { timeout: 900_000 },
  async () => {
    const { baseURL, log } = await startLlama(CONTEXT_TOKENS);
    onTestFailed(() => console.error(log.slice(-30).join("\n")));
    const overflows = () => log.filter((line) => /exceeds the available context/.test(line)).length;
    const options = { baseURL, store: join(await tempFolder(), "db") };
    const { port, kill } = await startApp({ ...options, port: 0 });
    const chat = await openChat(overNetwork(`ws://127.0.0.1:${port}/acp`));
    const sent: string[] = [];
    function turn(prompt: string, midReply?) {
      sent.push(prompt);
      return takeTurn(chat, prompt, midReply);
    }
    async function takeNotes(count: number, orders: number) {
      for (let left = count; left > 0; left--) {
        const ending = await turn(noteOn(sent.length, orders));
        expect(ending, `turn ${sent.length}`).toMatchObject(ANSWERED);
      }
    }

    // With default settings, only the model's refusals say how much it takes.
    await takeNotes(1, 1);
    const tooLong = await turn(noteOn(1, 90));
    expect(tooLong.error.message).toMatch(/would not take this message/);
    const refusals = overflows();
    await takeNotes(3, 6);
    const stopped = await turn("Tell a long story.", () => chat.cancel());
    expect(stopped).toMatchObject({ ...ANSWERED, stopReason: "cancelled" });
    await takeNotes(7, 5);
    expect(overflows()).toBeGreaterThan(refusals);
    expect(chat.now().compactions).toMatchObject([{ summary: expect.stringMatching(/\w/) }]);

    // The next process is told the size of the context, so it must compact before a refusal.
    const refusalsAtCrash = overflows();
    let shown = "";
    const resumed = await turn("Tell another long story.", async (soFar) => {
      shown = soFar;
      await kill();
      await startApp({ ...options, port, contextWindow: CONTEXT_TOKENS });
      chat.store.retry();
    });
    expect(resumed).toMatchObject(ANSWERED);
    // What was cut off stays as a message, and the rest is another.
    expect(resumed.texts).toHaveLength(2);
    expect(resumed.texts[0].slice(0, shown.length)).toBe(shown);
    await takeNotes(7, 4);
    expect(chat.now().compactions.length).toBeGreaterThan(1);
    expect(overflows()).toBe(refusalsAtCrash);

    const prompts = chat
      .now()
      .entries.flatMap(({ kind, content }) => (kind === "user" ? content[0].text : []));
    expect(prompts).toEqual(sent);
    expect(prompts.filter((prompt) => prompt !== noteOn(1, 90))).toHaveLength(20);
  },
);
