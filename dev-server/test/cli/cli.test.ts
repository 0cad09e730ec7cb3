import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { SqliteStore } from "tantra-acp/server/node";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { isRunning, permit, say, script, SDK_AGENT, selected, stage } from "../agents/support.js";

const CHECKOUT = resolve(import.meta.dirname, "../../..");
const TSX = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;

let cwd: string;

beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), "tantra-acp-cli-"));
  return () => rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
});

function cli(...args: string[]) {
  const env = { ...process.env, TSX_TSCONFIG_PATH: join(CHECKOUT, "tsconfig.json") };
  const child = spawn(
    process.execPath,
    ["--import", TSX, join(CHECKOUT, "dev-server/src/cli/main.ts"), ...args],
    { cwd, env },
  );
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (data) => (output.stdout += data));
  child.stderr.on("data", (data) => (output.stderr += data));
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  return { child, output, exited };
}

async function serve(...args: string[]) {
  const server = cli("--port", "0", ...args);
  await expect
    .poll(() => server.output.stdout + server.output.stderr, { timeout: 25_000 })
    .toContain("/acp");
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(server.output.stdout)!;
  const [socketUrl] = /ws:\/\/\S+/.exec(server.output.stdout)!;
  let transcript = empty();
  const client = new TantraAcpClient({
    url: socketUrl,
    webSocketFactory: (address) => new WebSocket(address, { origin: url }),
    onUpdate: (id, update) => void (transcript = apply(transcript, id, update)),
  });
  onTestFinished(() => client.disconnect());
  await client.connect();
  async function send(text: string) {
    const { sessionId } = await client.newSession();
    await client.prompt(sessionId, [{ type: "text", text }]);
    return sessionId;
  }
  return {
    ...server,
    url,
    socketUrl,
    client,
    send,
    state: (id: string) => transcript.sessions[id]?.state?.state,
    last: (id: string) => transcript.sessions[id]?.entries.at(-1),
  };
}

async function expectRefusal(args: string[], cause: string) {
  const { code, stdout, stderr } = await cli(...args).exited;
  expect(stderr).toMatch(/^tantra-acp: [^\n]+\n$/);
  expect(stderr).toContain(cause);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
}

test("--help names every flag, and --version is the package's", async () => {
  const [help, version] = await Promise.all([cli("--help").exited, cli("--version").exited]);
  const flags =
    "port host store scenario config allow-origin allow-missing-origin token no-extensions permissions cwd";
  for (const flag of flags.split(" ")) expect(help.stdout).toContain(`--${flag} `);
  expect(help.stdout).toContain("tantra-acp stdio");
  expect(version.stdout.trim()).toBe(
    JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8")).version,
  );
});

describe("refuses in one line, and creates nothing", () => {
  test.each([
    ["--prot 1", "Unknown flag --prot"],
    ["--port", "--port"],
    ["--port http", "not http"],
    ["--host 0.0.0.0", "--token"],
    ["--allow-origin *", "is not an origin"],
    ["--scenario missing.ts", "missing.ts: there is no such file"],
    ["stdio --port 1", "--port does not apply"],
    ["--", "-- needs an agent's command"],
    ["npx my-agent", "An agent's command goes after --"],
    ["--scenario s.ts -- agent", "either --scenario or an agent command"],
    ["stdio --config c.ts -- agent", "either --config or an agent command"],
    ["--scenario s.ts --config c.ts", "either --scenario or --config"],
    ["--config c.ts --permissions allow", "--permissions applies only to an agent command"],
    ["--cwd .", "--cwd applies only to an agent command"],
    ["--permissions always -- agent", "ask, deny or allow, not always"],
    ["--cwd missing -- agent", "missing is not one"],
    ["--config missing.ts", "missing.ts: there is no such file"],
    ["export -- agent", "export takes no agent command"],
    ["serv", "Unknown command serv"],
    ["--out a.json", "--out applies only to export"],
    ["export --no-extensions", "--no-extensions does not apply to export"],
    ["export a b", "Unknown command b"],
    ["postgres://me:secret@127.0.0.1/db", "tantra-acp: An address needs a flag before it"],
  ])("%s", async (args, cause) => {
    await expectRefusal(args.split(" "), cause);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("a busy port", async () => {
    const other = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => void other.close());
    await once(other, "listening");
    const { port } = other.address() as AddressInfo;
    await expectRefusal(["--port", String(port)], `${port}: the port is in use`);
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe("a store file is refused and left as it was", () => {
  async function expectUntouched(bytes: Buffer, cause: string) {
    writeFileSync(join(cwd, "store.db"), bytes);
    await expectRefusal(["--port", "0", "--store", "store.db"], cause);
    expect(readdirSync(cwd)).toEqual(["store.db"]);
    expect(readFileSync(join(cwd, "store.db")).equals(bytes)).toBe(true);
  }

  test("when it is not ours", () =>
    expectUntouched(Buffer.from("my notes\n"), "not a tantra-acp store"));

  test("when it is from a newer version", async () => {
    await (await SqliteStore.open(join(cwd, "store.db"))).close();
    const bytes = readFileSync(join(cwd, "store.db"));
    const USER_VERSION_OFFSET = 60;
    bytes.writeInt32BE(99, USER_VERSION_OFFSET);
    await expectUntouched(bytes, "newer version");
  });
});

describe("--scenario", () => {
  const IMPORT = 'import { scenario } from "tantra-acp/server";';

  test.each([
    [
      "TypeScript",
      "s.ts",
      `${IMPORT}\nconst word: string = "hi";\nexport default scenario((t) => t.say(word));`,
    ],
    [
      "JavaScript with a BOM and CRLF",
      "s.js",
      `\uFEFF${IMPORT}\r\n\r\nexport default scenario((t) => t.say("hi"));\r\n`,
    ],
    ["an .mjs file", "s.mjs", `${IMPORT}\nexport default scenario((t) => t.say("hi"));`],
  ])("loads %s, in a project that has not installed the package", async (_kind, name, source) => {
    writeFileSync(join(cwd, name), source);
    const server = await serve("--store", "memory", "--scenario", name);
    const id = await server.send("go");
    await expect.poll(() => server.last(id)).toMatchObject({ text: "hi", final: true });
  });

  test.each([
    ["export const other = 1;", "export default"],
    ["export default scenario(async (t) => {", "Cannot load s.ts"],
  ])("refuses %s", async (source, cause) => {
    writeFileSync(join(cwd, "s.ts"), source);
    await expectRefusal(["--port", "0", "--scenario", "s.ts"], cause);
  });

  test("a script that throws is logged with its place", async () => {
    writeFileSync(
      join(cwd, "s.ts"),
      `${IMPORT}\nexport default scenario(() => {\n  throw new Error("oops");\n});`,
    );
    const server = await serve("--store", "memory", "--scenario", "s.ts");
    const id = await server.send("go");
    await expect
      .poll(() => server.last(id))
      .toMatchObject({ stopReason: "error", error: { message: "oops" } });
    await expect.poll(() => server.output.stderr).toContain("s.ts:3");
  });
});

test("SIGTERM interrupts the running turn and exits cleanly, and the default store has it all", async () => {
  const first = await serve();
  const id = await first.send("slow");
  await expect.poll(() => first.last(id)?.kind).toBe("agent");
  first.child.kill("SIGTERM");
  expect(await first.exited).toMatchObject({ code: 0, stderr: "" });
  expect(existsSync(join(cwd, ".tantra-acp/sessions.db"))).toBe(true);

  const second = await serve();
  await second.client.resume(id);
  expect(second.last(id)).toMatchObject({ kind: "status", stopReason: "_tantra_interrupted" });
});

describe("an agent command", () => {
  test("keeps its own flags, works here by default, and asks by default", async () => {
    const { command, starts, heard } = stage();
    const args = ["--port", "--", "https://example.test"];
    const server = await serve("--store", "memory", "--", ...command(), ...args);
    const id = await server.send(script(permit({ title: "push" })));
    await expect.poll(() => server.state(id)).toBe("requires_action");
    expect(starts()[0].started.args).toEqual(args);
    expect(heard("session/new")[0].cwd).toBe(realpathSync(cwd));
  });

  test("is only for whoever has the token, which is kept beside the store", async () => {
    const line = ["--", ...stage().command()];
    const first = await serve(...line);
    const file = join(cwd, ".tantra-acp/sessions.db.token");
    const query = `?token=${readFileSync(file, "utf8")}`;
    expect(first.output.stdout).toContain(`${first.url}/${query}`);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const stranger = new WebSocket(first.socketUrl.replace(query, ""), { origin: first.url });
    await expect(once(stranger, "open")).rejects.toThrow("403");

    first.child.kill("SIGINT");
    await first.exited;
    expect((await serve(...line)).socketUrl).toContain(query);
  });

  test.each(["SIGINT", "SIGTERM"] as const)("leaves nothing running after %s", async (signal) => {
    const place = stage();
    const flags = ["--store", "memory", "--permissions", "allow", "--cwd", place.cwd];
    const server = await serve(...flags, "--", ...place.command());
    const id = await server.send(
      script({ helper: true }, permit(), say("busy"), { until: "never" }),
    );
    await expect.poll(() => server.last(id)?.text).toBe("busy");
    server.child.kill(signal);
    // The call that was allowed never ends, so the stop waits for as long as it may.
    const stderr = "Waiting for running work to finish. Press Ctrl+C to stop at once.\n";
    expect(await server.exited).toMatchObject({ code: 0, stderr });
    expect([place.answers(), place.starts()[0].started.cwd]).toEqual([
      [selected("once")],
      place.cwd,
    ]);
    const { pid, helper } = place.entries().find((entry) => entry.helper);
    expect([pid, helper].map(isRunning)).toEqual([false, false]);
  });

  test("that is slow to stop is killed by a second signal", async () => {
    const { command, starts, entries, untilHeard } = stage();
    const server = await serve("--store", "memory", "--", ...command({ stubborn: true }));
    await server.send("hi");
    await untilHeard("session/prompt");
    server.child.kill("SIGINT");
    await expect.poll(() => entries().map(({ signal }) => signal)).toContain("EOF");
    server.child.kill("SIGINT");
    await server.exited;
    await expect.poll(() => isRunning(starts()[0].pid)).toBe(false);
  });

  test("is served over stdio, and ends with its input", async () => {
    const { command, starts } = stage();
    const { child, output, exited } = cli("stdio", "--store", "memory", "--", ...command());
    const request = (id, method, params) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    const printed = (text) => expect.poll(() => output.stdout, { timeout: 25_000 }).toContain(text);
    request(1, "initialize", { protocolVersion: 2, info: { name: "test", version: "1" } });
    await printed('"id":1');
    request(2, "session/new", { cwd: "/" });
    await printed("sessionId");
    const [, sessionId] = /"sessionId":"(.+?)"/.exec(output.stdout)!;
    request(3, "session/prompt", { sessionId, prompt: [{ type: "text", text: "hi" }] });
    await printed('"text":"ok"');
    child.stdin.end();
    expect(await exited).toMatchObject({ code: 0 });
    expect(isRunning(starts()[0].pid)).toBe(false);
  });
});

test("--config loads a typed room", async () => {
  const source = `
    import { room, scenario } from "tantra-acp/server";
    import { externalAgent } from "tantra-acp/server/node";
    const command: string[] = ${JSON.stringify([process.execPath, SDK_AGENT])};
    export default room({
      members: { host: scenario((t) => t.say("hi")), coder: externalAgent({ command, cwd: process.cwd() }) },
    });`;
  writeFileSync(join(cwd, "team.ts"), source);
  const server = await serve("--store", "memory", "--config", "team.ts");
  expect(server.socketUrl).toContain("?token=");
  const id = await server.send("@coder hello");
  await expect.poll(() => server.last(id)).toMatchObject({ text: "I heard: hello", final: true });
});
