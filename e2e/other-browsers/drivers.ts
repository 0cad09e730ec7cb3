/**
 * Playwright drives only its own builds of these browsers. Debian's Firefox speaks WebDriver BiDi,
 * and its WebKit classic WebDriver. The stories need so little of either that this is all of it.
 */
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WebSocket } from "ws";
import { eventually } from "./wait.js";

export interface Driver {
  goto(url: string): Promise<void>;
  reload(): Promise<void>;
  /** Runs an expression that gives a promise of a string. */
  evaluate(expression: string): Promise<string>;
  /** Real input, from one source of WebDriver actions. Both protocols describe it alike. */
  perform(source: object): Promise<void>;
  close(): Promise<void>;
}

const WINDOW = { width: 1200, height: 800 };
const START_MS = 90_000;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a program in a process group of its own, and returns a function that ends the group. */
async function start(home: string, command: string, args: string[]): Promise<() => Promise<void>> {
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, LANG: "C.UTF-8" };
  const child: ChildProcess = spawn(command, args, { env, detached: true, stdio: "ignore" });
  await once(child, "spawn").catch((cause) => {
    throw new Error(
      `Cannot start ${command}: install Debian's firefox-esr, webkit2gtk-driver, xvfb and xauth`,
      { cause },
    );
  });
  const exited = once(child, "exit");
  return async () => {
    if (child.exitCode === null) process.kill(-child.pid!);
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  };
}

export async function firefox(): Promise<Driver> {
  const [home, port] = [mkdtempSync(join(tmpdir(), "firefox-")), await freePort()];
  // Keeps it from calling home: no name resolves, and the tests use 127.0.0.1.
  writeFileSync(join(home, "user.js"), 'user_pref("network.dns.disabled", true);\n');
  const close = await start(home, "firefox-esr", [
    "--headless",
    "--profile",
    home,
    `--remote-debugging-port=${port}`,
  ]);
  try {
    const socket = await eventually(async () => {
      const attempt = new WebSocket(`ws://127.0.0.1:${port}/session`);
      await once(attempt, "open");
      return attempt;
    }, START_MS);

    let lastId = 0;
    socket.on("message", (data) => {
      const answer = JSON.parse(String(data as Buffer));
      socket.emit(`answer ${answer.id}`, answer);
    });
    async function call(method: string, params: object) {
      socket.send(JSON.stringify({ id: ++lastId, method, params }));
      const [{ error, message, result }] = await once(socket, `answer ${lastId}`);
      if (error) throw new Error(`${method}: ${error}: ${message}`);
      return result;
    }

    await call("session.new", { capabilities: {} });
    const { context } = await call("browsingContext.create", { type: "tab" });
    await call("browsingContext.setViewport", { context, viewport: WINDOW });
    return {
      goto: (url) => call("browsingContext.navigate", { context, url, wait: "complete" }),
      reload: () => call("browsingContext.reload", { context, wait: "complete" }),
      async evaluate(expression) {
        const answer = await call("script.evaluate", {
          expression,
          target: { context },
          awaitPromise: true,
        });
        if (answer.exceptionDetails) throw new Error(answer.exceptionDetails.text);
        return answer.result.value;
      },
      perform: (source) => call("input.performActions", { context, actions: [source] }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function webkit(): Promise<Driver> {
  const [home, port] = [mkdtempSync(join(tmpdir(), "webkit-")), await freePort()];
  // It has no headless mode.
  const close = await start(home, "xvfb-run", [
    "--auto-servernum",
    "WebKitWebDriver",
    `--port=${port}`,
  ]);
  async function post(path: string, body: object) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }
  try {
    await eventually(() => fetch(`http://127.0.0.1:${port}/status`), START_MS);
    const { sessionId } = await post("/session", { capabilities: {} });
    const call = (command: string, body = {}) => post(`/session/${sessionId}/${command}`, body);
    await call("window/rect", WINDOW);
    return {
      goto: (url) => call("url", { url }),
      reload: () => call("refresh"),
      evaluate: (expression) => call("execute/sync", { script: `return ${expression}`, args: [] }),
      perform: (source) => call("actions", { actions: [source] }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
