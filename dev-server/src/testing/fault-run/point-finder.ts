import { ANSWER_ASK, FIND_CHAT, REVOKE_ALLOWANCE, WATCH_INBOX } from "#protocol";
import { isRecord } from "#rpc";
import type { WireFrame } from "../control.js";
import type { FaultPoint, OptInFault } from "./protocol.js";
import type { Subject, Subjects } from "./subjects.js";

/** What a user or a tool does. Each one is a point, since a test makes the same ones on every run. */
const COMMANDS: Record<string, [id: string, noun: string] | undefined> = {
  "session/new": ["new-session", "request for a new session"],
  "session/prompt": ["prompt", "prompt"],
  "session/cancel": ["stop", "Stop"],
  "session/delete": ["delete", "delete"],
  "session/fork": ["fork", "fork"],
  "session/set_config_option": ["option", "change of an option"],
  "_tantra_acp/session/rename": ["rename", "rename"],
  "_tantra_acp/session/withdraw_prompt": ["withdraw", "withdrawal of a prompt"],
  [ANSWER_ASK]: ["answer", "answer"],
  [REVOKE_ALLOWANCE]: ["revoke", "request to take back an Always allow"],
  "_tantra_acp/session/steer_prompt": ["steer", "Send now"],
  "_tantra_acp/file/begin": ["upload", "request to upload a file"],
  "_tantra_acp/file/upload": ["file", "file's data"],
  "_tantra_acp/tool/start": ["tool-start", "request to run a tool in the page"],
  "_tantra_acp/tool/finish": ["tool-result", "result of a tool in the page"],
};

/** How often the client sends these depends on timing, so only the first is a point. */
const UPKEEP: typeof COMMANDS = {
  initialize: ["handshake", "handshake"],
  "session/resume": ["open", "request to open a session"],
  "session/list": ["list", "request for the session list"],
  "session/options": ["options", "request for a new chat's options"],
  "session/close": ["close", "request to close a session"],
  "_tantra/session/claim_writer": ["take-control", "request to take control"],
  "_tantra_acp/session/try_claim_writer": ["claim", "request for control"],
  "_tantra_acp/session/watch_list": ["list", "request for the session list"],
  [FIND_CHAT]: ["find-chat", "request to find a chat"],
  [WATCH_INBOX]: ["inbox", "request for the inbox"],
  "_tantra_acp/session/mark_read": ["mark-read", "request to mark a session as read"],
  "_tantra_acp/session/load_earlier": ["earlier", "request for earlier messages"],
  "_tantra_acp/file/download": ["download", "request to download a file"],
  "_tantra_acp/file/discard": ["discard", "request to discard an upload"],
};

const SERVER_FAULT_TITLES: Record<OptInFault, string> = {
  restart: "the server restarts",
  "stolen-writer": "another tab takes the writer",
  "expired-credentials": "the credentials expire",
};

const ASKS: Record<string, string | undefined> = {
  "session/request_permission": "approval",
  "elicitation/create": "question",
};

/** The members of a JSON-RPC message that decide a point. */
interface RpcFields {
  id?: string | number;
  method?: string;
  params?: {
    askId?: string;
    fileId?: string;
    toolCallId?: string;
    update?: { sessionUpdate: string; messageId?: string; stopReason?: string; _meta?: Meta };
    _meta?: Meta;
  };
}

interface Meta {
  tantra?: { commandId?: string; askId?: string; cursor?: string };
}

/** Reads one test's traffic, and names the fault points that each frame stands for. */
export class PointFinder {
  readonly #subjects: Subjects;
  /** By sender, socket and request id: the points that the response will stand for. */
  readonly #awaited = new Map<string, FaultPoint[]>();
  /** By the id of an ask that a page was sent: the points that its answer will stand for. */
  readonly #answers = new Map<string | undefined, FaultPoint[]>();

  constructor(subjects: Subjects) {
    this.#subjects = subjects;
  }

  pointsAt({ connection, from, message }: WireFrame): FaultPoint[] {
    if (!isRecord(message)) return [];
    const { id, method, params }: RpcFields = message;
    if (method === undefined) {
      const requester = from === "client" ? "server" : "client";
      return this.#awaited.get(`${requester} ${connection} ${id}`) ?? [];
    }
    const [now, atResponse] =
      from === "client" ? this.#fromClient(method, params) : this.#fromServer(method, params);
    if (id !== undefined) this.#awaited.set(`${from} ${connection} ${id}`, atResponse);
    return now;
  }

  #fromClient(method: string, params: RpcFields["params"]): [FaultPoint[], FaultPoint[]] {
    const answered = method === ANSWER_ASK && this.#answers.get(params?.askId);
    if (answered) return [answered, []];
    const command = COMMANDS[method];
    const [kind, noun] = command ??
      UPKEEP[method] ?? [method.replace(/.*\//, "").replaceAll("_", "-"), `${method} request`];
    // A command with no id of any kind is a new one each time that it is sent.
    const identity =
      params?._meta?.tantra?.commandId ??
      params?.askId ??
      params?.fileId ??
      params?.toolCallId ??
      {};
    const subject = this.#subjects.of(kind, noun, command && identity);
    if (!subject.isNew || /^(\$\/|.*ping$)/.test(method)) return [[], []];

    const request = lost(`${subject.id}-request`, `${subject.name} is lost`);
    if (method === "session/cancel") {
      return [
        [
          request,
          delivered(
            `${subject.id}-response`,
            `the socket drops just after ${subject.name} arrives`,
          ),
        ],
        [],
      ];
    }
    const response = lost(`${subject.id}-response`, `the response to ${subject.name} is lost`);
    if (!command) return [[{ ...request, incidental: true }], [{ ...response, incidental: true }]];
    const repeats = method === "session/prompt" && subject.isFirstOfKind;
    return [[request], repeats ? [response, twice(response)] : [response]];
  }

  #fromServer(method: string, params: RpcFields["params"]): [FaultPoint[], FaultPoint[]] {
    const noun = ASKS[method];
    if (!noun) return [params?.update ? this.#inStream(params.update) : [], []];
    const ask = this.#subjects.of(noun, noun, params?._meta?.tantra?.askId ?? {});
    const asked = [
      lost(`${ask.id}-request`, `${ask.name} is lost on its way to the page`),
      ...during(ask, "waiting", `while ${ask.name} waits`),
    ];
    const answered: FaultPoint[] = [
      lost(`${ask.id}-answer`, `the answer to ${ask.name} is lost`),
      delivered(
        `${ask.id}-answered`,
        `the socket drops just after the answer to ${ask.name} arrives`,
      ),
    ];
    this.#answers.set(params?._meta?.tantra?.askId, answered);
    return [ask.isNew ? asked : [], answered];
  }

  #inStream(update: NonNullable<NonNullable<RpcFields["params"]>["update"]>): FaultPoint[] {
    const { sessionUpdate, messageId, stopReason, _meta: meta } = update;
    if (sessionUpdate === "agent_message_chunk") {
      const reply = this.#subjects.of("reply", "reply", messageId);
      if (!reply.isNew) return during(reply, "middle", `in the middle of ${reply.name}`);
      return [lost(`${reply.id}-start`, `the socket drops at the start of ${reply.name}`)];
    }
    // A message that was never streamed here is history, which the resume's own points cover.
    if (sessionUpdate === "agent_message" && this.#subjects.has("reply", messageId)) {
      const { id, name } = this.#subjects.of("reply", "reply", messageId);
      return [lost(`${id}-end`, `the socket drops at the end of ${name}`)];
    }
    const cursor = meta?.tantra?.cursor;
    if (sessionUpdate !== "state_update" || !stopReason || !cursor) return [];
    const turn = this.#subjects.of("turn", "turn", cursor);
    return turn.isNew ? [lost(`${turn.id}-end`, `the end of ${turn.name} is lost`)] : [];
  }
}

function lost(id: string, title: string): FaultPoint {
  return { id, title, frame: "lost" };
}

function delivered(id: string, title: string): FaultPoint {
  return { id, title, frame: "delivered" };
}

function twice(point: FaultPoint): FaultPoint {
  const title = `${point.title}, and the socket drops again during the recovery`;
  return { ...point, id: `${point.id}-twice`, title, twice: true };
}

/** A drop while something is under way. The first of its kind also gets the rarer faults. */
function during(subject: Subject, moment: string, when: string): FaultPoint[] {
  const drop = delivered(`${subject.id}-${moment}`, `the socket drops ${when}`);
  if (!subject.isFirstOfKind) return [drop];
  const rarer = Object.entries(SERVER_FAULT_TITLES).map(([fault, title]): FaultPoint => ({
    ...delivered(`${drop.id}-${fault}`, `${title} ${when}`),
    optIn: fault as OptInFault,
  }));
  return [drop, twice(drop), ...rarer];
}
