import { leavesThePlan, listOf, parseCursor, type PlanEntry, type SessionUpdate } from "#protocol";

/** A session's plans. A step that was under way stops with the work that it was part of. */
export class Plan {
  /** By plan id, as steps or as Markdown. */
  readonly #plans = new Map<string, PlanEntry[] | string>();
  /** Places in the journal, because a page of history comes after the plan that it precedes. */
  #setAt = 0;
  #leftAt = 0;

  get steps(): PlanEntry[] {
    const steps = [...this.#plans.values()].flatMap((plan) => (Array.isArray(plan) ? plan : []));
    if (this.#leftAt <= this.#setAt) return steps;
    return steps.map((step) =>
      step.status === "in_progress" ? { ...step, status: "cancelled" } : step,
    );
  }

  get text(): string | null {
    return (
      [...this.#plans.values()].filter((plan) => typeof plan === "string").join("\n\n") || null
    );
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "plan_update" && update.plan) {
      const { planId, entries } = update.plan;
      // The type is that of a tantra server's plan, which is never Markdown.
      const { type, content } = update.plan as { type: string; content?: unknown };
      const isText = type === "markdown" && typeof content === "string";
      this.#plans.set(planId, isText ? content : listOf(entries));
      this.#setAt = seqOf(update) ?? this.#leftAt;
    } else if (update.sessionUpdate === "plan_removed") {
      this.#plans.delete(update.planId);
    } else if (leavesThePlan(update)) {
      this.#leftAt = Math.max(this.#leftAt, seqOf(update) ?? 0);
    }
  }
}

function seqOf({ _meta }: SessionUpdate): number | undefined {
  return parseCursor(_meta?.tantra?.cursor ?? "")?.seq;
}
