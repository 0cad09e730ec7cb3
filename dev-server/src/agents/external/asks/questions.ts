import type * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import { FormShape, WebUrl } from "../../../runtime/turn/ask-shapes.js";
import type { AskOptions, Turn } from "../../../runtime/index.js";
import { askCheckedForm, askToVisit } from "../../shared/ask-form.js";

const Question = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("form"), message: z.string(), requestedSchema: FormShape }),
  z.object({ mode: z.literal("url"), message: z.string(), url: WebUrl }),
]);

/** Puts an agent's form or link to the writer. What is neither is declined. */
export async function answerQuestion(
  request: acp.CreateElicitationRequest,
  turn: Turn,
  options: AskOptions,
): Promise<acp.CreateElicitationResponse> {
  const question = Question.safeParse(withoutNulls(request)).data;
  if (!question) return { action: "decline" };
  const { message } = question;
  if (question.mode === "url") {
    const opened = await askToVisit(turn, message, question.url, options);
    return { action: opened ? "accept" : "decline" };
  }
  const content = await askCheckedForm(turn, message, question.requestedSchema, options);
  return content ? { action: "accept", content } : { action: "decline" };
}

/** In ACP's forms, null means the same as leaving a keyword out. */
function withoutNulls(value: object): unknown {
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) => item ?? undefined);
}
