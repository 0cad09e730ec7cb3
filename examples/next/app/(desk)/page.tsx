import Link from "next/link";
import type { ReactElement } from "react";
import { database } from "../../lib/database";
import { findOrder, ORDERS } from "../../lib/orders";
import { requireUser } from "../../lib/signed-in";

export default async function OrdersPage(): Promise<ReactElement> {
  await requireUser();
  return (
    <>
      <h1>Orders</h1>
      <ul className="orders">
        {ORDERS.map(({ id, item, status }) => (
          <li key={id}>
            <Link href={`/orders/${id}`}>
              {id}: {item}
            </Link>
            <span>{findOrder(database(), id)?.refund ? "Refunded" : status}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
