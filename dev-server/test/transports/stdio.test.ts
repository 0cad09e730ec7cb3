import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { text, WireClient } from "../acp/support/wire-client.js";
import { NOISY_SCENARIO, run, runCli } from "./stdio-child.js";

const MIB = 1024 * 1024;
const request = (id, padding = "") =>
  JSON.stringify({ jsonrpc: "2.0", id, method: "session/list", params: { padding } });

/** Any line on stdout that is not a valid frame fails the test. */
async function talkTo(started) {
  const { stdin, stdout } = started.child;
  const client = new WireClient(
    (frame) => stdin.write(`${frame}\n`),
    () => stdin.end(),
  );
  const lines = createInterface(stdout).on("line", (line) => client.receive(line));
  await client.initialize({});
  client.forget();
  return { ...started, client, lines };
}

describe("tantra-acp stdio", () => {
  test("sends what a scenario prints to stderr, and exits when stdin ends", async () => {
    const { client, stderr, exited } = await talkTo(runCli("stdio", "--scenario", NOISY_SCENARIO));
    const id = await client.newSession();
    await client.turn(id, "two\nlines é😀");
    expect(client.ofKind("agent_message")[0].content).toEqual([text("two\nlines é😀")]);
    client.close();
    expect(await exited).toBe(0);
    expect(stderr()).toBe("noise while loading\nnoise from console.log\nnoise from stdout.write");
  });

  test("reads a BOM, CRLF, blank lines, a split character and a last line with no newline", async () => {
    const { client, child, exited } = await talkTo(runCli("stdio"));
    const input = Buffer.from(`\uFEFF${request(1)}\r\n\r\n \n{\n${request("é")}`);
    const split = input.indexOf("é") + 1;
    child.stdin.write(input.subarray(0, split));
    await client.frame({ id: 1 });
    child.stdin.end(input.subarray(split));
    expect(await exited).toBe(0);
    expect(client.frames.map(({ id, error }) => error?.code ?? id).toSorted()).toEqual([
      -32700,
      1,
      "é",
    ]);
  });

  test("takes a frame of 1 MiB, and ends at a longer one without waiting for its end", async () => {
    const { client, child, exited, stderr } = await talkTo(runCli("stdio"));
    client.sendText(request(1, "x".repeat(MIB - request(1).length)));
    await client.frame({ id: 1 });
    child.stdin.write("x".repeat(MIB + 1));
    expect(await exited).toBe(1);
    expect(stderr()).toContain("over 1 MiB");
  });

  test("a reader that pauses misses nothing, and one that leaves ends the process", async () => {
    const { client, child, lines, exited, stderr } = await talkTo(
      runCli("stdio", "--scenario", NOISY_SCENARIO),
    );
    const id = await client.newSession();
    lines.pause();
    const turn = client.turn(id, "flood");
    await expect.poll(stderr).toContain("stdout.write");
    lines.resume();
    await turn;
    expect(client.ofKind("agent_message_chunk")).toHaveLength(100);

    child.stdout.destroy();
    client.sendText(request(1));
    expect(await exited).toBe(1);
    expect(stderr()).toContain("stopped reading");
  });
});

describe("serveStdio", () => {
  test("serves the given identity, and gives stdout back afterwards", async () => {
    const { client, stderr, exited } = await talkTo(run("fixtures/embedded.ts"));
    await client.newSession();
    client.close();
    expect(await exited).toBe(0);
    expect(client.frames.at(-1)).toEqual({ jsonrpc: "2.0", method: "_ended", params: {} });
    expect(stderr()).toBe("scope of local\n");
  });

  test("rejects when a stream fails", async () => {
    const { client } = await talkTo(run("fixtures/embedded.ts"));
    void client.prompt(await client.newSession(), "hi");
    expect((await client.frame({ method: "_ended" })).params.outcome).toBe(
      "The server closed the connection",
    );
  });
});
