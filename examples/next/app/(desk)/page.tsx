import Link from "next/link";
import type { ReactElement } from "react";
import { ORDERS } from "../../lib/orders";

export default function OrdersPage(): ReactElement {
  return (
    <>
      <h1>Orders</h1>
      <ul className="orders">
        {ORDERS.map(({ id, item, status }) => (
          <li key={id}>
            <Link href={`/orders/${id}`}>
              {id}: {item}
            </Link>
            <span>{status}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
