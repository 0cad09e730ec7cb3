import type { PendingAsk } from "#engine";
import { FINISH_CLIENT_TOOL, listOf, START_CLIENT_TOOL, type SessionUpdate } from "#protocol";
import type { ChatLink } from "./link.js";
import { askCall, isSameJson, type Call } from "./reply.js";

/** The page's answers. Each goes only to a wait that the server has now, and that the page showed. */
export class Answers {
  /** By the id of their tool parts. */
  readonly sent = new Set<string>();
  readonly #link: ChatLink;
  readonly #given: Call[];

  constructor(link: ChatLink, given: Call[]) {
    this.#link = link;
    this.#given = given;
  }

  /** Sends those that are due, and returns all that the session's tree waits for. */
  send(): Call[] {
    const link = this.#link;
    const { id, feed, outbox } = link.session;
    for (const ask of link.snapshot().state.asks) {
      const answer = this.#take(askCall(ask, id));
      if (answer) respond(ask, answer);
    }
    const list = feed.asides.findLast(
      ({ update }) => update.sessionUpdate === "_tantra_acp_client_calls",
    )?.update as SessionUpdate<"_tantra_acp_client_calls"> | undefined;
    const calls = listOf(list?.calls).map(
      ({ toolCallId, name: toolName, input, started }): Call => {
        const call = {
          toolCallId,
          toolName,
          input: input ?? {},
          state: "input-available",
        } as const;
        const answer = this.#take(call);
        if (answer) this.#report(answer);
        return { ...call, providerExecuted: started || !!outbox.get(toolCallId) };
      },
    );
    return [...link.snapshot().state.asks.map((ask) => askCall(ask, id)), ...calls];
  }

  #take({ toolCallId, input, approval }: Call): Call | undefined {
    const answer = this.#given.find((call) => call.toolCallId === toolCallId);
    const isApproval = answer?.state === "approval-responded";
    const fits = approval ? isApproval && answer.approval?.id === approval.id : !isApproval;
    if (!answer || !fits || this.sent.has(toolCallId) || !isSameJson(answer.input, input))
      return undefined;
    this.sent.add(toolCallId);
    return answer;
  }

  /** The page has run the tool already, so the call is taken and finished in one go. */
  #report({ toolCallId, state, output: result, errorText: error }: Call): void {
    const { session } = this.#link;
    const run = { sessionId: session.id, toolCallId, runId: "useChat" };
    session.submit({
      id: toolCallId,
      kind: "result",
      waitsFor: [],
      needsWriter: true,
      insists: true,
      async send(peer) {
        await peer.call(START_CLIENT_TOOL, run);
        await peer.call(FINISH_CLIENT_TOOL, {
          ...run,
          ...(state === "output-error" ? { error } : { result }),
        });
        return "parked";
      },
      refused(refusal) {
        if (refusal.code === "writer_required") return "waiting";
        session.showFailure(refusal);
        return "gone";
      },
    });
  }
}

function respond(ask: PendingAsk, { state, approval, output }: Call): void {
  if (ask.kind === "approval")
    ask.respond({ allow: approval?.approved === true, reason: approval?.reason });
  else if (state === "output-available") ask.respond(output as never);
  else ask.decline();
}
