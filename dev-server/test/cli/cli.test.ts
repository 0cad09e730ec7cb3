import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { SqliteStore } from "tantra-acp/server/node";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";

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
  let transcript = empty();
  const client = new TantraAcpClient({
    url: `${url.replace("http", "ws")}/acp`,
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
  return { ...server, client, send, last: (id: string) => transcript.sessions[id]?.entries.at(-1) };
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
