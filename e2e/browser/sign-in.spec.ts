import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { MemoryStore, scenario } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";
import { build, preview } from "vite";
import { Chat } from "../support/chat.js";

let outDir;
const config = () => ({
  root: join(import.meta.dirname, "sign-in-app"),
  configFile: false,
  logLevel: "error",
  resolve: { tsconfigPaths: true },
  build: { outDir, minify: false },
  preview: { host: "127.0.0.1", port: 0 },
});

/** The app on `serveAcp`, with a cookie that names a sign-in on the server. */
async function startSite() {
  const signIns = new Map();
  const site = {
    heard: [],
    paid: [],
    reachable: true,
    disconnects: true,
    revoked: new Set(),
    guests: new Map(),
  };
  const tokenOf = (request) => /token=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1];

  async function api(request, response) {
    const url = new URL(request.url, "http://app");
    const user = signIns.get(tokenOf(request));
    if (url.pathname === "/me") return response.end(user);
    signIns.delete(tokenOf(request));
    if (user && site.disconnects) await acp.server.disconnect(user);
    const token = randomUUID();
    signIns.set(token, url.searchParams.get("name"));
    response.setHeader("Set-Cookie", `token=${token}; Path=/; HttpOnly`).end();
  }

  const server = await preview({
    ...config(),
    plugins: [
      {
        name: "api",
        configurePreviewServer: ({ middlewares }) =>
          void middlewares.use("/api", (request, response) => void api(request, response)),
      },
    ],
  });
  const acp = await serveAcp(server.httpServer, {
    agent: scenario(
      async (t) => {
        site.heard.push(`${t.user}: ${t.text}`);
        if (t.text !== "refund") return t.say(`Heard ${t.text}.`);
        return t.tool({ name: "refund", approval: true, run: () => site.paid.push(t.user) });
      },
      { accepts: ["*/*"] },
    ),
    user(request) {
      if (!site.reachable) throw new Error("The sockets are refused");
      return signIns.get(tokenOf(request));
    },
    // A guest may do the listed operations in Ada's chats.
    shared: ({ principal }) => (site.guests.has(principal) ? [{ owner: "ada" }] : []),
    policy: ({ auth: { principal }, root, operation }) =>
      !site.revoked.has(principal) &&
      (root.metadata.owner === principal || site.guests.get(principal).includes(operation)),
    store: new MemoryStore(),
    recheckMs: 2000,
    closeOnSignal: false,
    logger: { warn() {}, error() {} },
  });
  return Object.assign(site, {
    url: server.resolvedUrls.local[0],
    async refuseSockets() {
      site.reachable = false;
      for (const user of new Set(signIns.values())) await acp.server.disconnect(user);
    },
    close: () => acp.close().then(() => server.close()),
  });
}

class App extends Chat {
  readonly field = this.page.getByRole("textbox", { name: "Message", exact: true });
  readonly body = this.page.locator("body");

  async signIn(name) {
    await this.button(`Sign in as ${name}`).click();
    await expect(this.page.getByTestId("user")).toHaveText(name);
  }

  async signOut() {
    await this.button("Sign out").click();
    await expect(this.page.getByTestId("user")).toHaveText("nobody");
  }

  connected = () => this.redialUntil(async () => (await this.banner.textContent()) === "");

  async switchTo(name) {
    await this.signOut();
    await this.signIn(name);
  }

  async say(text) {
    await this.send(text);
    await expect(this.replies.last()).toHaveText(`Heard ${text}.`);
  }
}

const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  async site({}, provide) {
    const site = await startSite();
    await provide(site);
    await site.close();
  },
  /** Opens the app as Ada. */
  async open({ page, site }, provide) {
    const errors = [];
    page.context().on("weberror", (event) => errors.push(event.error()));
    await provide(async (style) => {
      const app = new App(page);
      await page.goto(`${site.url}?style=${style}`);
      await app.signIn("ada");
      await app.connected();
      return app;
    });
    expect(errors).toEqual([]);
  },
});

// One worker, so that the app is built once.
test.describe.configure({ mode: "default" });

test.beforeAll(async () => {
  outDir = await mkdtemp(join(tmpdir(), "tantra-acp-site-"));
  await build(config());
});
test.afterAll(() => rm(outDir, { recursive: true }));

for (const style of ["stays", "unmounts", "user"]) {
  test(`a first prompt that waits is never sent as the next user (${style})`, async ({
    open,
    site,
  }) => {
    const app = await open(style);
    await app.say("hello");
    await app.button("New session").click();
    await expect(app.replies).toHaveCount(0);
    await site.refuseSockets();
    await app.send("my salary");
    await expect(app.body).toContainText("my salary");

    await app.switchTo("bob");
    site.reachable = true;
    await app.connected();
    await app.say("hi");
    await expect(app.body).not.toContainText(/my salary|hello/);
    expect(site.heard).toEqual(["ada: hello", "bob: hi"]);

    await app.switchTo("ada");
    await app.redialUntil(async () => site.heard.length > 2);
    expect(site.heard).toEqual(["ada: hello", "bob: hi", "ada: my salary"]);
  });

  test(`a draft, its file and the open session wait for their own user (${style})`, async ({
    open,
    page,
  }) => {
    const app = await open(style);
    await app.say("hello");
    const file = { name: "payslip.txt", mimeType: "text/plain", buffer: Buffer.from("42") };
    await page.locator("input[type=file]").setInputFiles(file);
    await app.field.fill("my salary");

    await app.switchTo("bob");
    for (const load of [async () => {}, () => page.reload()]) {
      await load();
      await app.connected();
      await expect(app.field).toHaveValue("");
      await expect(app.body).not.toContainText(/payslip|hello/);
    }

    await app.switchTo("ada");
    await app.connected();
    await expect(app.field).toHaveValue("my salary");
    await expect(app.body).toContainText("payslip.txt");
    await expect(app.replies).toHaveText(["Heard hello."]);
  });

  test(`what is written before any handshake is kept only under a user (${style})`, async ({
    open,
    page,
    site,
  }) => {
    const app = await open(style);
    await site.refuseSockets();
    await page.reload();
    await app.send("my salary");
    await app.field.fill("my address");
    await page.reload();
    await app.switchTo("bob");
    site.reachable = true;
    await app.connected();
    await expect(app.field).toHaveValue("");
    await app.say("hi");

    await app.switchTo("ada");
    await app.connected();
    await expect(app.field).toHaveValue(style === "user" ? "my address" : "");
    await app.say("back");
    await expect
      .poll(() => site.heard.toSorted())
      .toEqual(["ada: back", ...(style === "user" ? ["ada: my salary"] : []), "bob: hi"]);
  });
}

for (const disconnects of [true, false]) {
  const how = disconnects ? "at once" : "when the user is next checked";
  test(`signing out in one tab ends access in the other, ${how}`, async ({
    open,
    context,
    site,
  }) => {
    site.disconnects = disconnects;
    const app = await open("user");
    const other = new App(await context.newPage());
    await other.page.goto(app.page.url());
    await other.send("refund");
    await expect(other.button("Allow")).toBeEnabled();

    await app.signOut();
    // The dialog is still there, until the tab has dialled again.
    if (disconnects)
      await other
        .button("Allow")
        .click({ timeout: 500 })
        .catch(() => {});
    await expect(other.banner).toContainText("Sign in to continue.");
    await expect(other.body).not.toContainText("refund");
    await expect(other.field).toBeHidden();
    expect(site.paid).toEqual([]);

    await app.signIn("bob");
    await other.connected();
    await other.say("hi");
    expect(site.paid).toEqual([]);
  });
}

test("a session that policy takes away leaves the page", async ({ open, site }) => {
  const app = await open("user");
  await app.say("hello");
  site.revoked.add("ada");
  await expect(app.body).toContainText("This session does not exist");
  await expect(app.body).not.toContainText("hello");
});

test("a colleague finds a shared chat, reads it, and has only the controls that policy allows", async ({
  open,
  site,
  browser,
}) => {
  const ada = await open("user");
  await ada.say("the budget");
  await using context = await browser.newContext();
  const bob = new App(await context.newPage());
  await bob.page.goto(`${site.url}?style=user`);
  await bob.signIn("bob");
  await bob.connected();
  await bob.say("my own");
  const rows = bob.page.locator(".acp-session");
  const shared = rows.filter({ hasText: "Shared" });
  await expect(rows).toHaveCount(1);

  site.guests.set("bob", ["resume"]);
  await expect(shared).toHaveCount(1);
  await expect(shared.locator(".acp-session-actions button")).toHaveCount(0);
  await expect(
    rows.filter({ hasNotText: "Shared" }).locator(".acp-session-actions button"),
  ).toHaveCount(2);
  await shared.getByRole("button").click();
  await expect(bob.body).toContainText("You can read this chat, but not write in it.");
  await ada.say("and travel");
  await expect(bob.replies.last()).toHaveText("Heard and travel.");
  await expect(bob.log.locator(".acp-author")).toHaveText(["ada", "ada"]);
  await expect(ada.log.locator(".acp-author")).toHaveCount(0);
  await expect(ada.button("Regenerate")).toHaveCount(2);
  for (const control of [
    bob.field,
    bob.button("Edit"),
    bob.button("Regenerate"),
    bob.button("Take control"),
  ])
    await expect(control).toHaveCount(0);

  site.guests.set("bob", ["resume", "prompt", "claim_writer"]);
  await bob.say("add hotels");
  await expect(ada.log.locator(".acp-author")).toHaveText(["bob"]);
  expect(site.heard.at(-1)).toBe("bob: add hotels");
  await bob.page.reload();
  await expect(bob.prompts).toHaveCount(3);
  await expect(bob.log.locator(".acp-author")).toHaveText(["ada", "ada"]);

  site.guests.clear();
  await expect(rows).toHaveCount(1);
  await expect(bob.body).not.toContainText("the budget");
});
