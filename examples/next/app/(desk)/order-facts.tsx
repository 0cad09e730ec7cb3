import type { ReactElement } from "react";
import type { Order } from "../../lib/orders";

export function OrderFacts({ order }: { order: Order }): ReactElement {
  return (
    <dl className="facts">
      <dt>Item</dt>
      <dd>{order.item}</dd>
      <dt>Total</dt>
      <dd>${order.total}</dd>
      <dt>Status</dt>
      <dd>{order.status}</dd>
      {order.refund && (
        <>
          <dt>Refund</dt>
          <dd>
            ${order.refund.sum}, by {order.refund.user}
          </dd>
        </>
      )}
    </dl>
  );
}
