import type { ReactElement } from "react";
import type { PartProps } from "tantra-acp/ui";

interface Order {
  id: string;
  steps: string[];
  /** How many of the steps are behind it. */
  done: number;
}

/** Renders the JSON part of the demo's `card`, as an app would render its own. */
export function OrderCard({ data }: PartProps<Order>): ReactElement {
  return (
    <div className="pg-order">
      <strong>Order {data.id}</strong>
      <ol>
        {data.steps.map((step, index) => (
          <li
            key={step}
            data-done={index < data.done}
            aria-current={index === data.done - 1 && "step"}
          >
            {step}
          </li>
        ))}
      </ol>
    </div>
  );
}
