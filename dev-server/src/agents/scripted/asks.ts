import type { AskRequest, AskResponse, Turn } from "../../runtime/index.js";
import { askForm, askToVisit } from "../shared/ask-form.js";
import type { Asks } from "./script.js";

type ResponseTo<Request extends AskRequest> = Extract<AskResponse, { kind: Request["kind"] }>;

/** The Runtime only lets through a response of the request's own kind. */
function askFor<Request extends AskRequest>(
  turn: Turn,
  request: Request,
  callId?: string,
): Promise<ResponseTo<Request>> {
  return turn.ask(request, { callId }) as Promise<ResponseTo<Request>>;
}

export function asksOf(turn: Turn, callId?: string): Asks {
  return {
    approve: async (title, body) =>
      (await askFor(turn, { kind: "approval", title, body }, callId)).allow,
    async choose<Option extends string>(title: string, options: readonly Option[]) {
      const { selected } = await askFor(
        turn,
        { kind: "choice", title, options: options as Option[] },
        callId,
      );
      return selected as Option;
    },
    ask: async (prompt) => (await askFor(turn, { kind: "free_text", prompt }, callId)).text,
    form: (message, schema) => askForm(turn, message, schema, { callId }),
    visit: (message, url) => askToVisit(turn, message, url, { callId }),
  };
}
