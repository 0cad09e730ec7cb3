import type * as acp from "@agentclientprotocol/sdk";

/** An agent need not remove a plan that is finished, so the oldest are forgotten. */
const MAX_PLANS = 16;

/** A session's checklists. The page has room for one, and shows the last that changed. */
export class Plans {
  /** By id, in the order of their last change. The `plan` update has no id. */
  readonly #checklists = new Map<string | undefined, acp.PlanEntry[]>();

  get shown(): acp.PlanEntry[] {
    return [...this.#checklists.values()].at(-1) ?? [];
  }

  replace(planId: string | undefined, entries: acp.PlanEntry[]): void {
    this.#checklists.delete(planId);
    this.#checklists.set(planId, entries);
    const [oldest] = this.#checklists.keys();
    if (this.#checklists.size > MAX_PLANS) this.#checklists.delete(oldest);
  }

  /** Whether it was the one that is shown. */
  remove(planId: string): boolean {
    const wasShown = [...this.#checklists.keys()].at(-1) === planId;
    this.#checklists.delete(planId);
    return wasShown;
  }
}
