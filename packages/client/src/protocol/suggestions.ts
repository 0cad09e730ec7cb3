import type { ConfigOption, ContentBlock } from "./content.js";

/** What a user can type after a `/`. `hint` says what follows the name. */
export interface SlashCommand {
  name: string;
  description: string;
  hint?: string;
}

export interface AvailableCommand {
  type: "command";
  name: string;
  description: string;
  input?: { type: "text"; hint: string };
}

export interface RoomMember {
  /** What follows the `@` that addresses it. */
  id: string;
  name: string;
  description?: string;
}

export interface PromptSuggestion {
  prompt: ContentBlock[];
}

/** The result of `session/options`: what a new session would start with. */
export interface SessionOptions {
  configOptions?: ConfigOption[];
  availableCommands?: AvailableCommand[];
  _meta?: { "tantra-acp"?: { suggestions?: PromptSuggestion[]; members?: RoomMember[] } };
}
