import type * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import { FormShape, WebUrl } from "../../../runtime/turn/shapes.js";
import type { AskOptions, Turn } from "../../../runtime/index.js";
import { askCheckedForm, askToVisit } from "../../shared/ask-form.js";

const Question = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("form"), message: z.string(), requestedSchema: FormShape }),
  z.object({ mode: z.literal("url"), message: z.string(), url: WebUrl }),
]);

/** Puts an agent's form or link to the writer. Anything else is declined, with a notice. */
export async function answerQuestion(
  request: acp.CreateElicitationRequest,
  turn: Turn,
  options: AskOptions,
): Promise<acp.CreateElicitationResponse> {
  const { data: question, error } = Question.safeParse(cleaned(request));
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
