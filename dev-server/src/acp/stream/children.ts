import type { SessionHeader } from "../../runtime/index.js";

/** How a connection learns of a root's descendants. */
export interface Children {
  /** Whether the client has the child's transcript. */
  has(childId: string): boolean;
  /** Sends what goes before the resume response. */
  replay(signal: AbortSignal): Promise<void>;
  /** The frames that describe the children after the resume response. */
  snapshot(children: SessionHeader[]): Promise<string[]>;
  /** Brings the client up to date with the children that changed, given parents first. */
  advance(children: SessionHeader[]): Promise<void>;
  close(): void;
}
