/** What `useChat` needs of a server. Its client chooses the ids of chats and of messages. */

/** Takes `FindChat` and returns `FoundChat`. It opens no session. */
export const FIND_CHAT = "_tantra_acp/chat/find";

export const MAX_CHAT_ID_LENGTH = 256;

/** The key in a root's metadata that says how many of its turns were imported. */
export const IMPORTED_TURNS = "acp_imported_turns";

export interface FindChat {
  /** Any name, which is its user's own. Or the id of a session that this user may open. */
  chatId: string;
  cwd: string;
  /** Makes the session if the chat has none. */
  create?: boolean;
}

export interface FoundChat {
  /** The chat's newest version. Absent if it has none. */
  sessionId?: string;
  /** The seq of the root's last change of state. Absent while any session of its tree has work. */
  restsAt?: number;
  /** Its last turn was imported, so a page has that reply under an id of its own. */
  imported?: boolean;
}

/**
 * The command id of the prompt that a message of `useChat` becomes: the 128-bit FNV-1a hash of its
 * id, as a UUID. Stored chats depend on it. A UUID stays as it is, so a history can be sent back.
 */
export function promptIdOf(messageId: string): string {
  if (/^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(messageId))
    return messageId;
  let hash = 0x6c62272e07bb014262b821756295c58dn;
  for (const byte of new TextEncoder().encode(messageId))
    hash = BigInt.asUintN(128, (hash ^ BigInt(byte)) * 0x1000000000000000000013bn);
  const digits = hash.toString(16).padStart(32, "0");
  return digits.replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-8$3-8$4-");
}
