import { leavesThePlan, listOf, parseCursor, type PlanEntry, type SessionUpdate } from "#protocol";

/** A session's plan. A step that was under way stops with the work that it was part of. */
export class Plan {
  #id: string | undefined;
  #steps: PlanEntry[] = [];
  /** Places in the journal, because a page of history comes after the plan that it precedes. */
  #setAt = 0;
  #leftAt = 0;

  get steps(): PlanEntry[] {
    if (this.#leftAt <= this.#setAt) return this.#steps;
    return this.#steps.map((step) =>
      step.status === "in_progress" ? { ...step, status: "cancelled" } : step,
    );
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "plan_update" && Array.isArray(update.plan?.entries)) {
      this.#id = update.plan.planId;
      this.#steps = listOf(update.plan.entries);
      this.#setAt = seqOf(update) ?? this.#leftAt;
    } else if (update.sessionUpdate === "plan_removed" && update.planId === this.#id) {
      this.#steps = [];
    } else if (leavesThePlan(update)) {
      this.#leftAt = Math.max(this.#leftAt, seqOf(update) ?? 0);
    }
  }
}

function seqOf({ _meta }: SessionUpdate): number | undefined {
  return parseCursor(_meta?.tantra?.cursor ?? "")?.seq;
}
