export interface PermissionOption {
  optionId: string;
  name: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always";
}

interface AskParams {
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  _meta?: { tantra?: { askId?: string } };
}

export interface PermissionParams extends AskParams {
  title: string;
  description?: string | null;
  subject?: { type: "tool_call"; toolCall: { toolCallId: string } } | null;
  options: PermissionOption[];
}

export interface ElicitationParams extends AskParams {
  mode: "form";
  message: string;
  toolCallId?: string;
  requestedSchema: {
    type: "object";
    properties: Record<string, { type: "string"; title?: string; enum?: string[] }>;
    required?: string[];
  };
}

/** A question from the agent, as the request that carries it. */
export type AskMessage =
  | { method: "session/request_permission"; params: PermissionParams }
  | { method: "elicitation/create"; params: ElicitationParams };

export type AskResult =
  | { outcome: { outcome: "selected"; optionId: string } | { outcome: "cancelled" } }
  | { action: "accept"; content: Record<string, string> }
  | { action: "decline" | "cancel" };
