/** What the server's route runs. It is shared between workspaces, and is not exported. */
export { Chat, type ChatRequest, type ChunkStream } from "./chat.js";
export { isRepeat } from "./repeats.js";
