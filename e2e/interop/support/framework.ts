/** Runs an agent framework's AG-UI server in isolation, for the tests of one file. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { connect, createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { agUiAgent } from "tantra-acp/ag-ui";
import { expect } from "vitest";
import { openChat, startServer } from "../../../dev-server/test/testing/support.js";
import { isolated } from "./isolated.js";

/** A framework's first run imports much of it. */
const TURN = { timeout: 60_000 };

/**
 * The server has no network, so it listens on the Unix socket that its last argument names, and a
 * port on loopback leads there. It prints a line when it is ready, and ends with its standard input.
 * `GET /effects` gives what its tools have done since it was last asked.
 */
export async function startFramework(commandIn: (home: string) => string[]) {
  const home = await mkdtemp(join(tmpdir(), "tantra-acp-test-"));
  const path = join(home, "socket");
  const [program, ...args] = isolated([...commandIn(home), path], home);
  const child = spawn(program!, args, { cwd: home });
  const exited = once(child, "close");
  let log = "";
  child.stderr.on("data", (data) => (log += data));
  await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error(`The framework did not start:\n${log}`))),
  ]);
  const relay = createServer((socket) => pipeline(socket, connect(path), socket, () => {}));
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;

  return {
    chatWith: (name: string) => chatWith(`${origin}/${name}`),
    takeEffects: async () => (await fetch(`${origin}/effects`)).json(),
    /** Makes a run behind the back of any chat. */
    async post(name: string, run: object) {
      const body = JSON.stringify({
        state: {},
        tools: [],
        context: [],
        forwardedProps: {},
        ...run,
      });
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(`${origin}/${name}`, { method: "POST", headers, body });
      expect(await response.text()).toContain("RUN_FINISHED");
    },
    async close() {
      relay.close();
      child.stdin.end();
      await exited;
      await rm(home, { recursive: true, force: true });
    },
  };
}

async function chatWith(url: string) {
  const agent = agUiAgent({ url, approval: () => ({ editable: true }) });
  const acp = await startServer({ scenario: agent });
  const chat = await openChat(acp);

  /** Sends a prompt, hands its first ask to `onAsk`, and gives the entries that the turn added. */
  async function turn(prompt: string, onAsk?: (ask) => unknown) {
    const commandId = chat.send(prompt);
    const place = () => chat.now().entries.findIndex(({ id }) => id === commandId);
    const followed = () => (place() === -1 ? [] : chat.now().entries.slice(place() + 1));
    if (onAsk) {
      await expect.poll(() => chat.now().ask?.status, TURN).toBe("answerable");
      await onAsk(chat.now().ask);
    }
    await expect.poll(() => followed().length > 0 && !chat.now().running, TURN).toBe(true);
    return followed();
  }
  return { acp, chat, turn };
}
