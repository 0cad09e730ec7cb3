import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

type Methods = Record<string, (...args: never[]) => unknown>;

/** Another process's methods. It takes one call at a time. */
export interface Remote<Api extends Methods> {
  call<Name extends keyof Api>(
    name: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>>;
  /** Resolves once it has ended. */
  stop(how?: "cleanly" | "killed"): Promise<void>;
}

/** Runs a file of this folder in a process of its own, so that its CPU and heap are its own too. */
export async function spawnRemote<Api extends Methods>(file: string): Promise<Remote<Api>> {
  const child = fork(join(import.meta.dirname, file), { serialization: "advanced" });
  const exited = once(child, "exit");
  const reply = async () => {
    const died = exited.then(() => Promise.reject(new Error(`${file} has ended`)));
    const [{ result }] = await Promise.race([once(child, "message"), died]);
    return result;
  };
  await reply();
  return {
    call(name, ...args) {
      child.send({ name, args });
      return reply();
    },
    async stop(how = "cleanly") {
      if (how === "killed") child.kill("SIGKILL");
      else child.disconnect();
      await exited;
    },
  };
}

/** The other end of `spawnRemote`. The process ends with its parent. */
export function expose<Api extends Methods>(api: Api, close?: () => unknown): Api {
  async function answer({ name, args }: { name: string; args: never[] }): Promise<void> {
    process.send?.({ result: await api[name]?.(...args) });
  }
  process.on("message", (call: Parameters<typeof answer>[0]) => void answer(call));
  process.on("disconnect", () => void Promise.resolve(close?.()).then(() => process.exit()));
  process.send?.({});
  return api;
}
