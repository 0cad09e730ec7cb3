import type { ServeAcpOptions } from "tantra-acp/server/node";
import { database } from "./database";

export const isManager = (user: string): boolean => user.toLowerCase() === "manager";

/** A manager approves refunds above $100, and opens nobody else's chat. */
export const approvals: Pick<ServeAcpOptions, "shared" | "policy" | "onEvent"> = {
  shared: ({ principal }) => (isManager(principal) ? [{}] : []),
  policy({ ask, auth, root }) {
    const isLarge = ask?.call?.name === "refund" && (ask.call.input as { sum: number }).sum > 100;
    return isLarge ? isManager(auth.principal) : root.metadata.owner === auth.principal;
  },
  onEvent(event) {
    if (event.type !== "ask_settled" || event.response?.kind !== "approval") return;
    const verdict = `${event.answeredBy} ${event.response.allow ? "allowed" : "denied"}`;
    const line = `${verdict} ${JSON.stringify(event.call?.input)} for ${event.requestedBy}`;
    // After a crash an event can come again, under the same id.
    database()
      .prepare("INSERT OR IGNORE INTO audit VALUES (?, ?, ?)")
      .run(event.id, event.at, line);
  },
};
