import { TantraAcpError } from "tantra-acp/client";
import { entryKey, entryOf } from "#entries";
import { newCommandId, type ContentBlock } from "#protocol";
import { isLive, isWriter, slotOf, viewIn, wasCutOff, type Core } from "./core.js";
import { closeSession } from "./retention.js";
import type { Slot, Timer } from "./slot.js";
import type { StoredPrompt, TabStorage } from "./storage.js";
import type { OutboxItem } from "./types.js";
import { isReader } from "./writer.js";

interface Prompt extends StoredPrompt {
  /** `queued` is first in an idle session's queue, and so about to be an entry. */
  stage: "pending" | "accepted" | "queued" | "failed";
  error?: TantraAcpError;
  /** It may claim once more if the writer moves while it is on its way. */
  mayClaim?: boolean;
  timer?: Timer;
}

/** Prompts, from `send` until the server shows them. Every attempt uses the same command id. */
export interface Outbox {
  add(sessionId: string, content: ContentBlock[]): string;
  /** Takes over the prompts that an earlier page left. */
  restore(stored: StoredPrompt[]): void;
  retry(commandId: string): void;
  /** False if the server has the prompt, or is about to. */
  discard(commandId: string): boolean;
  /** The sessions with prompts that the server has not confirmed. */
  waitingSessions(): string[];
  itemsOf(slot: Slot): OutboxItem[];
  /** Lets go of the prompts that the server now shows. */
  settle(slot: Slot): void;
  sendNext(slot: Slot): void;
}

export function userKey(commandId: string): string {
  return entryKey({ kind: "user", id: commandId });
}

export function createOutbox(core: Core, storage: TabStorage): Outbox {
  const prompts = new Map<string, Prompt>();

  const promptsOf = ({ id }: Slot): Prompt[] =>
    [...prompts.values()].filter(({ sessionId }) => sessionId === id);

  function enqueue({ sessionId, commandId, content }: StoredPrompt): void {
    const stored = { sessionId, commandId, content };
    prompts.set(commandId, { ...stored, stage: "pending", mayClaim: true });
    storage((before) => ({ prompts: [...before.prompts, stored] }));
    slotOf(core, sessionId).wantsWriter = true;
  }

  /** Only a pending prompt is stored: the server keeps an accepted one. */
  function advance(prompt: Prompt, stage: Prompt["stage"]): void {
    if (prompt.stage === "pending") {
      storage((before) => ({
        prompts: before.prompts.filter(({ commandId }) => commandId !== prompt.commandId),
      }));
    }
    prompt.stage = stage;
  }

  function remove(prompt: Prompt): void {
    advance(prompt, "accepted");
    clearTimeout(prompt.timer);
    prompts.delete(prompt.commandId);
  }

  function fail(prompt: Prompt, error: TantraAcpError): void {
    advance(prompt, "failed");
    prompt.error = error;
    core.report(error);
  }

  function settle(slot: Slot): void {
    const view = viewIn(slot);
    const idle = (view?.state?.state ?? "idle") === "idle";
    for (const prompt of promptsOf(slot)) {
      const { sessionId, commandId, stage } = prompt;
      const place = view?.queue.findIndex((queued) => queued?.commandId === commandId) ?? -1;
      if (view && entryOf(view, userKey(commandId))) remove(prompt);
      else if (place === 0 && idle) advance(prompt, "queued");
      else if (place >= 0 || stage === "queued") remove(prompt);
      else if (stage === "pending" && slot.link === "missing") {
        fail(prompt, new TantraAcpError("not_found", "Session not found", { sessionId }));
      } else if (stage === "pending" && core.roots.has(sessionId)) {
        const message = "Subagent sessions are read-only";
        fail(prompt, new TantraAcpError("invalid_params", message, { sessionId }));
      }
    }
    for (const prompt of promptsOf(slot)) {
      if (prompt.stage === "accepted" || prompt.stage === "queued") expire(slot, prompt);
    }
  }

  /**
   * A prompt that was cancelled or withdrawn before it started leaves no trace, and a retry of it
   * is answered like a first attempt. Only silence on a live session tells the two apart.
   */
  function expire(slot: Slot, prompt: Prompt): void {
    if (isLive(core, slot) || slot.link === "missing") {
      prompt.timer ??= setTimeout(() => {
        remove(prompt);
        core.changed();
      }, core.timing.settleMs);
    } else {
      clearTimeout(prompt.timer);
      prompt.timer = undefined;
    }
  }

  function sendNext(slot: Slot): void {
    const prompt = promptsOf(slot).find(({ stage }) => stage === "pending");
    if (!prompt || slot.inFlight || slot.claiming || !isWriter(core, slot)) return;
    const { commandId, content } = prompt;
    slot.inFlight = commandId;
    void core.client
      .prompt(slot.id, content, { commandId })
      .then(
        () => prompt.stage === "pending" && advance(prompt, "accepted"),
        (error: TantraAcpError) => prompt.stage === "pending" && onRefusal(slot, prompt, error),
      )
      .finally(() => {
        slot.inFlight = undefined;
        core.changed();
      });
  }

  function onRefusal(slot: Slot, prompt: Prompt, error: TantraAcpError): void {
    if (error.code === "writer_required") {
      slot.fenced = isWriter(core, slot);
      if (prompt.mayClaim) slot.wantsWriter = true;
      prompt.mayClaim = false;
    } else if (!wasCutOff(error)) {
      fail(prompt, error);
    }
  }

  function statusOf(slot: Slot, { stage }: Prompt): OutboxItem["status"] {
    if (stage !== "pending") return stage === "failed" ? stage : "accepted";
    const moving = isLive(core, slot) ? !isReader(core, slot) : slot.link === "opening";
    return moving ? "sending" : "held";
  }

  return {
    settle,
    sendNext,
    add(sessionId, content) {
      const commandId = newCommandId();
      enqueue({ sessionId, commandId, content });
      return commandId;
    },
    restore(stored) {
      const fresh = [...prompts.values()];
      prompts.clear();
      for (const prompt of stored) prompts.set(prompt.commandId, { ...prompt, stage: "pending" });
      for (const prompt of fresh) prompts.set(prompt.commandId, prompt);
    },
    retry(commandId) {
      const prompt = prompts.get(commandId);
      if (prompt?.stage === "failed") enqueue(prompt);
    },
    discard(commandId) {
      const prompt = prompts.get(commandId);
      if (prompt?.stage !== "pending" && prompt?.stage !== "failed") return false;
      const slot = slotOf(core, prompt.sessionId);
      if (slot.inFlight === commandId) {
        if (isWriter(core, slot)) return false;
        // The client would send it again with the writer, and lets go only with the session.
        closeSession(core, slot);
      }
      remove(prompt);
      return true;
    },
    waitingSessions: () =>
      [...prompts.values()].flatMap(({ stage, sessionId }) =>
        stage === "pending" ? sessionId : [],
      ),
    itemsOf: (slot) =>
      promptsOf(slot).map((prompt) => ({
        commandId: prompt.commandId,
        key: userKey(prompt.commandId),
        content: prompt.content,
        status: statusOf(slot, prompt),
        ...(prompt.error && { error: prompt.error }),
      })),
  };
}
