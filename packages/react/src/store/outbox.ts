import { TantraAcpError } from "tantra-acp/client";
import { entryKey, entryOf } from "#entries";
import { newCommandId, type ContentBlock } from "#protocol";
import { isLive, isWriter, occupy, slotOf, viewIn, wasCutOff, type Core } from "./core.js";
import { closeSession } from "./retention.js";
import type { Slot, Timer } from "./slot.js";
import type { StoredPrompt, TabStorage } from "./storage.js";
import type { OutboxItem } from "./types.js";
import { isReader } from "./writer.js";

interface Prompt extends StoredPrompt {
  stage: "pending" | "accepted" | "failed";
  /** Its session's count of resumes when it was written, and when it was accepted. */
  writtenAt?: number;
  acceptedAt?: number;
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

export function createOutbox(core: Core, storage: TabStorage, newId = newCommandId): Outbox {
  const prompts = new Map<string, Prompt>();

  const promptsOf = ({ id }: Slot): Prompt[] =>
    [...prompts.values()].filter(({ sessionId }) => sessionId === id);

  function enqueue(prompt: Prompt): void {
    prompts.set(prompt.commandId, prompt);
    prompt.mayClaim = slotOf(core, prompt.sessionId).wantsWriter = true;
    advance(prompt, "pending");
  }

  /** A prompt is stored until the server has it. */
  function advance(prompt: Prompt, stage: Prompt["stage"], error?: TantraAcpError): void {
    const { sessionId, commandId, content } = prompt;
    if (prompt.stage !== "accepted") {
      const refusal = error && { code: error.code, message: error.message };
      const kept = stage !== "accepted" ? [{ sessionId, commandId, content, refusal }] : [];
      storage((before) => ({
        prompts: [...before.prompts.filter((other) => other.commandId !== commandId), ...kept],
      }));
    }
    if (stage === "accepted") prompt.acceptedAt ??= core.slots.get(sessionId)?.resumes;
    prompt.stage = stage;
    prompt.error = error;
    if (error) core.report(error);
  }

  function remove(prompt: Prompt): void {
    advance(prompt, "accepted");
    clearTimeout(prompt.timer);
    prompts.delete(prompt.commandId);
  }

  function settle(slot: Slot): void {
    const view = viewIn(slot);
    const idle = (view?.state?.state ?? "idle") === "idle";
    for (const commandId of slot.discarded) {
      if (!core.state.extensions || !slot.feed.everQueued.has(commandId)) continue;
      slot.discarded.delete(commandId);
      slot.tasks.push(() => core.client.withdrawPrompt(slot.id, commandId));
    }
    for (const prompt of promptsOf(slot)) {
      const { sessionId, commandId, stage } = prompt;
      if (view && entryOf(view, userKey(commandId))) remove(prompt);
      else if (slot.feed.everQueued.has(commandId)) {
        // First in an idle session's queue, it is about to be an entry, and keeps its row.
        if (idle && view?.queue[0]?.commandId === commandId) advance(prompt, "accepted");
        else remove(prompt);
      } else if (stage === "accepted") expire(slot, prompt);
      else if (stage === "pending" && slot.link === "missing") {
        const error = new TantraAcpError("not_found", "Session not found", { sessionId });
        advance(prompt, "failed", error);
      } else if (stage === "pending" && core.roots.has(sessionId)) {
        const message = "Subagent sessions are read-only";
        advance(prompt, "failed", new TantraAcpError("invalid_params", message, { sessionId }));
      }
    }
  }

  /**
   * A prompt that was queued and cancelled while this tab was away leaves no trace. If it was
   * accepted before, the next snapshot tells. If it is sent again, the extensions tell, and without
   * them only silence does. Any other prompt is sure to show, unless the server hides it, and so
   * waits out a stalled socket or store.
   */
  function expire(slot: Slot, prompt: Prompt): void {
    if (slot.link === "missing" || slot.snapshots > prompt.acceptedAt!) {
      remove(prompt);
    } else if (isLive(core, slot)) {
      const sureToShow = core.state.extensions || prompt.writtenAt === slot.resumes;
      prompt.timer ??= setTimeout(
        () => {
          remove(prompt);
          core.changed();
        },
        core.timing.settleMs * (sureToShow ? 30 : 1),
      );
    } else {
      clearTimeout(prompt.timer);
      prompt.timer = undefined;
    }
  }

  function sendNext(slot: Slot): void {
    const prompt = promptsOf(slot).find(({ stage }) => stage === "pending");
    if (!prompt || slot.inFlight || slot.claiming || !isWriter(core, slot)) return;
    const accepted = core.client
      .prompt(slot.id, prompt.content, { commandId: prompt.commandId })
      .then(() => prompt.stage === "pending" && advance(prompt, "accepted"));
    occupy(core, slot, prompt, accepted, (error) => {
      if (prompt.stage === "pending") onRefusal(slot, prompt, error);
    });
  }

  function onRefusal(slot: Slot, prompt: Prompt, error: TantraAcpError): void {
    if (error.code === "writer_required") {
      slot.fenced = isWriter(core, slot);
      if (prompt.mayClaim) slot.wantsWriter = true;
      prompt.mayClaim = false;
    } else if (!wasCutOff(error)) {
      advance(prompt, "failed", error);
    }
  }

  function statusOf(slot: Slot, { stage }: Prompt): OutboxItem["status"] {
    if (stage !== "pending") return stage;
    const moving = isLive(core, slot) ? !isReader(core, slot) : slot.link === "opening";
    return moving ? "sending" : "held";
  }

  return {
    settle,
    sendNext,
    add(sessionId, content) {
      const commandId = newId();
      const { resumes } = slotOf(core, sessionId);
      enqueue({ sessionId, commandId, content, writtenAt: resumes, stage: "pending" });
      return commandId;
    },
    restore(stored) {
      const fresh = [...prompts.values()];
      prompts.clear();
      for (const { refusal, ...prompt } of stored) {
        const error = refusal && new TantraAcpError(refusal.code, refusal.message);
        prompts.set(prompt.commandId, { ...prompt, error, stage: error ? "failed" : "pending" });
      }
      for (const prompt of fresh) prompts.set(prompt.commandId, prompt);
    },
    retry(commandId) {
      const prompt = prompts.get(commandId);
      if (prompt?.stage === "failed") enqueue(prompt);
    },
    discard(commandId) {
      const prompt = prompts.get(commandId);
      if (!prompt || prompt.stage === "accepted") return false;
      const slot = slotOf(core, prompt.sessionId);
      if (slot.inFlight === prompt) {
        if (isWriter(core, slot)) return false;
        // The client would send it again with the writer, and lets go only with the session.
        closeSession(core, slot);
      }
      remove(prompt);
      slot.discarded.add(commandId);
      // The claim that it bought would displace another tab for nothing.
      slot.wantsWriter &&= promptsOf(slot).some(({ stage }) => stage === "pending");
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
