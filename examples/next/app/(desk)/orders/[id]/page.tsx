import { notFound } from "next/navigation";
import type { ReactElement } from "react";
import { database } from "../../../../lib/database";
import { findOrder } from "../../../../lib/orders";
import { requireUser } from "../../../../lib/signed-in";
import { OrderFacts } from "../../order-facts";

export default async function OrderPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactElement> {
  await requireUser();
  const order = findOrder(database(), (await params).id) ?? notFound();
  return (
    <>
      <h1>Order {order.id}</h1>
      <OrderFacts order={order} />
      <p>Ask the copilot “Why is this late?”, “Refund this” or “Open A-18”.</p>
    </>
  );
}
