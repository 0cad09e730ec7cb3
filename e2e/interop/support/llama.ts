/** A real model that needs no key: SmolLM2 in llama.cpp, both set up under `.cache/` on first use. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { ROOT } from "../../support/cli.js";
import { findPython } from "./python.js";

const BUILD = "9222";
const CONVERTER = ["gguf==0.19.0", "huggingface_hub==2.8.0", "safetensors==0.8.0"];

const CACHE = join(ROOT, ".cache/llama");
const PREFIX = join(CACHE, `llama.cpp-${BUILD}`);
const MODEL = join(CACHE, "SmolLM2-135M-Instruct.gguf");

/** When the two cannot be had, CI fails with the cause, and anyone else gets false and a warning. */
export function installLlama(): boolean {
  try {
    mkdirSync(CACHE, { recursive: true });
    installServer();
    installModel();
    return true;
  } catch (cause) {
    if (process.env.CI) throw new Error("llama.cpp and SmolLM2 could not be set up", { cause });
    console.warn(`Skipping the real model, which needs micromamba: ${String(cause)}`);
    return false;
  }
}

function installServer(): void {
  const finished = join(PREFIX, "finished");
  if (existsSync(finished)) return;
  rmSync(PREFIX, { recursive: true, force: true });
  run("micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", `llama.cpp=${BUILD}=cpu*`);
  writeFileSync(finished, "");
}

function installModel(): void {
  if (existsSync(MODEL)) return;
  const python = findPython(CONVERTER);
  if (!python) throw new Error("There is no Python to convert the model with");
  run(python, "-B", join(import.meta.dirname, "smollm_to_gguf.py"), `${MODEL}.part`);
  renameSync(`${MODEL}.part`, MODEL);
}

function run(command: string, ...args: string[]): void {
  const env = { ...process.env, HF_HUB_DISABLE_TELEMETRY: "1" };
  execFileSync(command, args, { stdio: "pipe", timeout: 600_000, env });
}

/** Serves OpenAI's chat API on loopback, until the test ends. */
export async function startLlama(contextTokens: number) {
  // One thread, because two wait for each other on a busy machine.
  const flags = `--host 127.0.0.1 --port 0 --ctx-size ${contextTokens} --parallel 1 --threads 1 --jinja --offline`;
  const child = spawn(join(PREFIX, "bin/llama-server"), ["--model", MODEL, ...flags.split(" ")], {
    env: { OMP_NUM_THREADS: "1" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const log: string[] = [];
  createInterface(child.stderr).on("line", (line) => log.push(line));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const listening = /listening on (http:\/\/\S+)/;
  try {
    await vi.waitUntil(() => listening.test(log.join()), { timeout: 90_000, interval: 100 });
  } catch (cause) {
    throw new Error(`llama.cpp did not start:\n${log.join("\n")}`, { cause });
  }
  return { baseURL: `${listening.exec(log.join("\n"))![1]}/v1`, log };
}
