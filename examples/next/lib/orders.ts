import type { Database } from "./database";

export interface Refund {
  sum: number;
  user: string;
}

export interface Order {
  id: string;
  item: string;
  total: number;
  status: string;
  refund?: Refund;
}

export const ORDERS: Order[] = [
  { id: "A-17", item: "Standing desk", total: 420, status: "Held at customs for 6 days" },
  { id: "A-18", item: "Desk lamp", total: 50, status: "Arrived damaged" },
  { id: "A-19", item: "Monitor arm", total: 85, status: "Delivered" },
];

export function findOrder(db: Database, id: string): Order | undefined {
  const order = ORDERS.find((each) => each.id === id);
  const [refund] = db.prepare("SELECT sum, user FROM refunds WHERE order_id = ?").all(id);
  return order && { ...order, refund: refund as Refund | undefined };
}

/** False if the order has a refund already. The table's key decides, so two at once cannot both win. */
export function addRefund(db: Database, orderId: string, { sum, user }: Refund): boolean {
  const insert = db.prepare("INSERT INTO refunds VALUES (?, ?, ?) ON CONFLICT DO NOTHING");
  return insert.run(orderId, sum, user).changes === 1;
}
