import { randomUUID } from "node:crypto";
import {
  MemoryStore,
  Runtime,
  UnavailableError,
  type Agent,
  type RuntimeOptions,
  type Store,
} from "tantra-acp/server";
import { expect, onTestFinished, vi } from "vitest";

/** Holds a script until the test opens it. */
export function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export const forever = new Promise<never>(() => {});

/** One worker's way to a shared store, which the test can break. */
export function lineTo(store: Store, overrides: Partial<Store> = {}) {
  const line = {
    down: false,
    dead: false,
    /** How many commits are to land and then report a failure. */
    repliesToLose: 0,
    workers: [] as string[],
    store: new Proxy(store, {
      get(target, name: keyof Store) {
        const member = overrides[name] ?? target[name];
        if (typeof member !== "function") return member;
        const method = (member as (...args: unknown[]) => unknown).bind(target);
        if (name === "watch") return method;
        return async (...args: unknown[]) => {
          if (line.dead) throw new Error("killed");
          if (line.down) throw new UnavailableError("down");
          if (name === "enlist") line.workers.push(args[0] as string);
          const result = await method(...args);
          if (name === "transact" && line.repliesToLose > 0 && line.repliesToLose--)
            throw new UnavailableError("lost");
          return result;
        };
      },
    }),
  };
  return line;
}

type Options = Partial<Omit<RuntimeOptions, "agents">> & { overrides?: Partial<Store> };

export async function startWorker(
  agent: Agent,
  { store = new MemoryStore(), overrides, ...options }: Options = {},
) {
  const line = lineTo(store, overrides);
  const logger = { warn: vi.fn(), error: vi.fn() };
  const runtime = new Runtime({
    agents: { main: agent },
    store: line.store,
    logger,
    pacing: { wordMs: 0 },
    ...options,
  });
  onTestFinished(() => runtime.close({ drainMs: 0 }));
  await runtime.start();

  /** Ends the worker as SIGKILL would: nothing more is written. */
  async function kill() {
    line.dead = true;
    await runtime.close({ drainMs: 0 });
    for (const id of line.workers) await store.retire(id);
  }

  async function open(id?: string) {
    const rootId = id ?? (await runtime.create({ agent: "main" })).id;
    const writer = await runtime.claimWriter(rootId);
    const headers = async () => (await store.readTree(rootId, 0))!.headers;
    const events = async (sessionId = rootId) =>
      (await store.readEvents(sessionId, 0, 1e6)).map(({ event }) => event);
    const all = async (type: string, sessionId = rootId) =>
      (await events(sessionId)).filter((event) => event.type === type) as Record<string, unknown>[];
    const session = {
      id: rootId,
      writer,
      headers,
      events,
      all,
      types: async (sessionId = rootId) => (await events(sessionId)).map(({ type }) => type),
      texts: async (sessionId = rootId) =>
        (await all("text_part", sessionId)).map(({ text }) => text),
      endings: async (sessionId = rootId) =>
        (await events(sessionId)).filter(
          ({ type }) => type.startsWith("turn_") && type !== "turn_started",
        ),
      prompt: (text: string, commandId: string = randomUUID()) =>
        runtime.prompt(writer, { commandId, text }),
      cancel: (commandId: string = randomUUID()) => runtime.cancel(writer, { commandId }),
      idle: () =>
        expect
          .poll(async () => (await headers()).every(({ status }) => status === "idle"))
          .toBe(true),
      seen: (type: string, count = 1, sessionId = rootId) =>
        expect.poll(async () => (await all(type, sessionId)).length).toBeGreaterThanOrEqual(count),
      async run(text: string) {
        await session.prompt(text);
        await session.idle();
      },
      /** Answers the tree's oldest ask, once there is one. */
      async answer(response: Parameters<Runtime["answer"]>[1]["response"]) {
        const asking = async () =>
          (await headers()).find(({ pendingAsks }) => pendingAsks.length > 0);
        await expect.poll(asking).toBeDefined();
        const { id: sessionId, pendingAsks } = (await asking())!;
        return runtime.answer(writer, {
          commandId: randomUUID(),
          sessionId,
          askId: pendingAsks[0]!.askId,
          response,
        });
      },
    };
    return session;
  }

  return { runtime, store, line, logger, kill, open };
}

export async function startSession(agent: Agent, options?: Options) {
  const worker = await startWorker(agent, options);
  return { ...worker, session: await worker.open() };
}

/** The id of a new session, to which the user `ada` has posted `text`. */
export async function postedChat(runtime, text, metadata = {}) {
  const { id } = await runtime.create({ agent: "main", metadata });
  await runtime.post(id, { text, submittedBy: "ada" });
  return id;
}
