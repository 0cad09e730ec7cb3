import { FIND_CHAT, FINISH_CLIENT_TOOL, START_CLIENT_TOOL } from "#protocol";
import { ANSWER_ASK, REVOKE_ALLOWANCE, UNWATCH_INBOX, WATCH_INBOX } from "#protocol";
import type { Dialect } from "../projection/framer.js";
import { answerAsk, revokeAllowance, unwatchInbox, watchInbox } from "./asks.js";
import { findChat } from "./chats.js";
import { finishClientTool, startClientTool } from "./client-tools.js";
import { cancel, prompt, steerPrompt, withdrawPrompt } from "./commands.js";
import { FILE_METHODS } from "./files.js";
import { forkSession } from "./fork.js";
import { initialize } from "./initialize.js";
import { markRead, watchList } from "./list.js";
import { deleteSession, listSessions, renameSession, setConfigOption } from "./manage.js";
import type { Method } from "./method.js";
import { closeSession, loadEarlier, newSession, resumeSession } from "./open.js";
import { sessionOptions } from "./options.js";
import { claimWriter, tryClaimWriter } from "./writer.js";

const plain = new Map<string, Method>([
  ["initialize", initialize],
  ["session/new", newSession],
  ["session/list", listSessions],
  ["session/resume", resumeSession],
  ["session/prompt", prompt],
  ["session/cancel", cancel],
  ["session/close", closeSession],
  ["session/delete", deleteSession],
  ["session/set_config_option", setConfigOption],
]);

const profile = new Map([...plain, ["_tantra/session/claim_writer", claimWriter]]);

const extended = new Map([
  ...profile,
  ...FILE_METHODS,
  ["session/fork", forkSession],
  ["session/options", sessionOptions],
  ["_tantra_acp/session/try_claim_writer", tryClaimWriter],
  ["_tantra_acp/session/withdraw_prompt", withdrawPrompt],
  ["_tantra_acp/session/steer_prompt", steerPrompt],
  [FIND_CHAT, findChat],
  [START_CLIENT_TOOL, startClientTool],
  [FINISH_CLIENT_TOOL, finishClientTool],
  ["_tantra_acp/session/rename", renameSession],
  ["_tantra_acp/session/load_earlier", loadEarlier],
  ["_tantra_acp/session/watch_list", watchList],
  ["_tantra_acp/session/mark_read", markRead],
  [ANSWER_ASK, answerAsk],
  [REVOKE_ALLOWANCE, revokeAllowance],
  [WATCH_INBOX, watchInbox],
  [UNWATCH_INBOX, unwatchInbox],
]);

export const METHODS: Record<Dialect, ReadonlyMap<string, Method>> = { plain, profile, extended };
