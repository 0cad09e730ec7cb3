/** The fault points of `useChat` over HTTP, each with what it does to the page. */
import type { UIMessageChunk } from "ai";
import type { ChatRequest } from "#chat";
import type { FaultPoint } from "./protocol.js";
import type { Subjects } from "./subjects.js";

/** How much of the end of a reply a report quotes. */
const QUOTED_LENGTH = 60;

const OR_TRANSPORT = "Or give useChat the acpChatTransport of tantra-acp/use-chat.";
const RESEND = `Send the request again, with sendMessage() and no argument, to a route that runs a repeat only once. ${OR_TRANSPORT}`;
const RESUME = `Call resumeStream() when onFinish gets no finishReason, with a route that can resume. ${OR_TRANSPORT}`;

type Points = [atRequest: FaultPoint[], atResponse: FaultPoint[]];

export class ChatPoints {
  readonly #subjects: Subjects;
  /** By part, the end of the text that has been streamed. */
  readonly #said = new Map<string, string>();

  constructor(subjects: Subjects) {
    this.#subjects = subjects;
  }

  /** A resume has no `post`. */
  atRequest(post: ChatRequest | undefined): Points {
    if (!post) return this.#resume();
    const message = post.messages[0]!;
    if (message.role === "user") {
      const regenerates = post.trigger === "regenerate-message";
      const { id, name, isNew } = regenerates
        ? this.#subjects.of("regeneration", "regeneration", {})
        : this.#subjects.of("prompt", "prompt", JSON.stringify(message));
      if (!isNew) return [[], []];
      return [
        [unsent(`${id}-request`, `${name} is lost`, "The message gets no reply.")],
        [
          unsent(
            `${id}-response`,
            `the response to ${name} is lost`,
            "The message gets no reply, though the agent is at work. Typing it again would run it twice.",
          ),
        ],
      ];
    }
    const calls = message.parts.filter((part) => "toolCallId" in part);
    const approval = calls.find(({ state }) => state === "approval-responded")?.approval;
    const { id, name, isNew } = approval
      ? this.#subjects.of("approval", "approval", approval.id)
      : this.#subjects.of("tool-result", "result of a tool in the page", calls.at(-1)?.toolCallId);
    if (!approval && !isNew) return [[], []];
    const [what, request, response] = approval
      ? [`the answer to ${name}`, "answer", "answered"]
      : [name, "request", "response"];
    return [
      [
        unsent(
          `${id}-${request}`,
          `${what} is lost`,
          "The call shows as answered, but the agent still waits for the answer.",
        ),
      ],
      [
        unsent(
          `${id}-${response}`,
          `the response is lost after ${what} arrives`,
          "The agent has acted on the answer, and the page never shows what came of it.",
        ),
      ],
    ];
  }

  /** Text comes one word at a time, so that each run passes its middle equally often. */
  atChunk(chunk: UIMessageChunk): FaultPoint[] {
    const subjects = this.#subjects;
    if (chunk.type === "text-start") this.#said.delete(chunk.id);
    if (chunk.type === "text-delta") {
      const { id, name } = subjects.of("reply", "reply", chunk.id);
      const said = this.#said.get(chunk.id) ?? "";
      this.#said.set(chunk.id, (said + chunk.delta).slice(-QUOTED_LENGTH));
      const quoted = JSON.stringify(`${said.length < QUOTED_LENGTH ? "" : "…"}${said.trimEnd()}`);
      const seen = `The reply stops ${said ? `after ${quoted}` : "before its first word"}.`;
      return cuts(`${id}-middle`, `in the middle of ${name}`, seen);
    }
    if (chunk.type === "tool-approval-request") {
      const { id, name } = subjects.of("approval", "approval", chunk.approvalId);
      const seen = "The agent waits for an approval that the page never shows.";
      return cuts(`${id}-request`, `in place of ${name}`, seen);
    }
    if (chunk.type === "tool-input-available" && !chunk.providerExecuted) {
      const { id, name } = subjects.of(
        "tool-start",
        "call of a tool in the page",
        chunk.toolCallId,
      );
      return cuts(id, `in place of ${name}`, "The agent waits for a tool that never runs.");
    }
    if (chunk.type.startsWith("tool-output-") && "toolCallId" in chunk) {
      const { id, name } = subjects.of("call", "tool call", chunk.toolCallId);
      const seen = "The call has ended, and the page never shows how, or what follows.";
      return cuts(`${id}-end`, `in place of the end of ${name}`, seen);
    }
    if (chunk.type !== "finish") return [];
    const { id, name } = subjects.of("response", "response", {});
    return cuts(
      `${id}-end`,
      `at the end of ${name}`,
      "The reply is whole, but has no finishReason.",
    );
  }

  /** How often an app resumes depends on timing, so only the first time is a point. */
  #resume(): Points {
    const { id, name, isNew } = this.#subjects.of("resume", "request to resume", undefined);
    if (!isNew) return [[], []];
    const point = unsent(`${id}-request`, `${name} is lost`, "A reply under way is not shown.");
    const cure = `Call resumeStream() again. ${OR_TRANSPORT}`;
    return [[{ ...point, advice: { ...point.advice!, cure }, incidental: true }], []];
  }
}

function unsent(id: string, title: string, seen: string): FaultPoint {
  const advice = { seen: `${seen} useChat has an error.`, cure: RESEND };
  return { id, title, frame: "lost", http: "broken", advice };
}

/** A network breaks a stream with an error. A proxy or a function that times out just closes it. */
function cuts(id: string, when: string, seen: string): FaultPoint[] {
  return [
    {
      id,
      title: `the stream breaks ${when}`,
      frame: "lost",
      http: "broken",
      advice: { seen: `${seen} useChat has an error.`, cure: RESUME },
    },
    {
      id: `${id}-closed`,
      title: `the stream closes cleanly ${when}`,
      frame: "lost",
      http: "closed",
      advice: {
        seen: `${seen} useChat has no error, so this passes for a whole answer.`,
        cure: RESUME,
      },
    },
  ];
}
