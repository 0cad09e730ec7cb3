import type * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import { isTextBlock } from "#protocol";
import type { AskOptions, ToolDetails, Turn } from "../../runtime/index.js";
import { FormShape, WebUrl } from "../../runtime/turn/shapes.js";
import { spacedJson } from "../../support/json.js";
import { messageOf } from "../../support/logger.js";
import { unlessAborted } from "../../support/timing.js";
import { askCheckedForm, askToVisit } from "../shared/asks.js";
import { askApproval } from "../shared/calls.js";
import { hasLostDigits } from "./connection/frames.js";
import type { Options } from "./options.js";
import { admits, policyOf, type Decision } from "./policy.js";
import type { PermissionRefusal, ToolCall } from "./transcript/tool-call.js";

export const CANCELLED: acp.RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

interface Ruling {
  /** The option that a person clicked. It is the only way to one that lasts. */
  clicked?: acp.PermissionOption;
  refusal?: PermissionRefusal;
}

/** Answers a permission request. It fails closed. */
export async function permit(
  call: ToolCall,
  offered: acp.PermissionOption[],
  options: Options,
  signal: AbortSignal,
): Promise<acp.RequestPermissionResponse> {
  const { clicked, refusal } = await judge(call, offered, options, signal).catch(
    (error: unknown): Ruling => {
      if (signal.aborted) return {};
      call.output.turn.logger.error("A permission could not be decided, so it is refused:", error);
      const reason = `The permission for '${call.facts.title}' could not be decided.`;
      return { refusal: { reason, errorDetail: messageOf(error) } };
    },
  );
  if (signal.aborted) return CANCELLED;

  const first = (kind: acp.PermissionOptionKind): acp.PermissionOption | undefined =>
    offered.find((option) => option.kind === kind);
  const grant = refusal ? undefined : (clicked ?? first("allow_once"));
  const onlyDurable = { reason: "The agent offered no way to allow this call only once." };
  call.refusal = grant ? undefined : (refusal ?? onlyDurable);
  const option = grant ?? clicked ?? first("reject_once") ?? first("reject_always");
  return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : CANCELLED;
}

async function judge(
  call: ToolCall,
  offered: acp.PermissionOption[],
  { permissions, approval }: Options,
  signal: AbortSignal,
): Promise<Ruling> {
  signal.throwIfAborted();
  const { facts } = call;
  if (hasLostDigits(facts.input))
    return refused(
      "A number in this call was too long to be read exactly, so it cannot be checked.",
    );
  const policy = policyOf(permissions);
  const { decide } = policy;
  let decision: Decision;
  if (!admits(policy, facts, call.descriptions)) decision = "deny";
  else if (typeof decide === "string") decision = decide;
  else {
    const deciding = decide({ ...structuredClone(facts), signal });
    decision = await unlessAborted(Promise.resolve(deciding), signal);
  }

  switch (decision) {
    case "allow":
      return {};
    case "deny":
      return refused(`The server's permissions do not allow "${facts.title}".`);
    case "ask":
      return ask(call, offered, approval, signal);
    default:
      throw new TypeError(`decide returned ${String(decision)}, not allow, deny or ask`);
  }
}

async function ask(
  call: ToolCall,
  offered: acp.PermissionOption[],
  rule: Options["approval"],
  signal: AbortSignal,
): Promise<Ruling> {
  await call.output.emitted();
  if (call.output.late) return refused("The turn had ended, so nobody could be asked.");
  const { turn } = call.output;
  const { title: asked, name: tool } = call.facts;
  const described = { callId: call.id, name: tool ?? asked, input: call.details.args };
  const given = await unlessAborted(Promise.resolve(rule?.(described, turn)), signal);
  const { title = asked, body = describe(call.details), expiresInMs } = given ?? {};
  // A model writes a call's title, so only a tool's name can stand for the same tool again.
  const remember = given?.remember && tool !== undefined && tool === call.firstName;
  // The agent's own lasting grant could not be taken back, and would pass calls that nobody checks.
  const options = offered
    .filter(({ kind }) => !(given?.remember && kind === "allow_always"))
    .map(({ optionId, name, kind }) => ({ optionId, name, kind }));
  const approval = { title, body, options, expiresInMs, remember };
  const answer = await askApproval(turn, described, approval, { signal });
  if (answer.expired)
    return { refusal: { reason: "Nobody answered this call's approval in time.", expired: true } };
  const clicked = offered.find(
    ({ optionId, kind }) =>
      optionId === answer.optionId && kind.startsWith("allow") === answer.allow,
  );
  if (answer.allow) return { clicked };
  const why = answer.reason ? `: ${answer.reason}` : ".";
  return { clicked, ...refused(`The user refused this call${why}`) };
}

function refused(reason: string): Ruling {
  return { refusal: { reason } };
}

/** For a client that shows only the request: the input, or else whatever is known of the call. */
function describe({ args, content = [], locations = [] }: ToolDetails): string {
  const input = typeof args === "string" ? args : spacedJson(args ?? {});
  if (input !== "{}") return input;
  const lines = content.flatMap((item) => {
    if (item.type === "diff") return item.changes.map(({ path }) => path);
    return item.type === "content" && isTextBlock(item.content) ? [item.content.text] : [];
  });
  return [...new Set([...lines, ...locations.map(({ path }) => path)])].join("\n");
}

const Elicitation = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("form"), message: z.string(), requestedSchema: FormShape }),
  z.object({ mode: z.literal("url"), message: z.string(), url: WebUrl }),
]);

/** Puts an agent's form or link to the writer. Anything else is declined, with a notice. */
export async function answerQuestion(
  request: acp.CreateElicitationRequest,
  turn: Turn,
  options: AskOptions,
): Promise<acp.CreateElicitationResponse> {
  const { data: question, error } = Elicitation.safeParse(cleaned(request));
  if (error) {
    const title = "The agent asked for something that cannot be shown, so it was declined.";
    const body = z.prettifyError(error);
    await turn.emitLate({ type: "notice_raised", severity: "warning", title, body });
    return { action: "decline" };
  }
  const { message } = question;
  if (question.mode === "url") {
    const opened = await askToVisit(turn, message, question.url, options);
    return { action: opened ? "accept" : "decline" };
  }
  const content = await askCheckedForm(turn, message, question.requestedSchema, options);
  return content ? { action: "accept", content } : { action: "decline" };
}

/**
 * In ACP's forms, null means the same as leaving a keyword out. A default that is too long for a
 * double has been rounded to another number, and is left out too.
 */
function cleaned(request: object): unknown {
  return JSON.parse(JSON.stringify(request), (key, item: unknown) => {
    const isRounded = typeof item === "number" && Math.abs(item) > Number.MAX_SAFE_INTEGER;
    return key === "default" && isRounded ? undefined : (item ?? undefined);
  });
}
