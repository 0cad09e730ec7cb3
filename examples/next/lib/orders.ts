export interface Order {
  id: string;
  item: string;
  total: number;
  status: string;
}

export const ORDERS: Order[] = [
  { id: "A-17", item: "Standing desk", total: 420, status: "Held at customs for 6 days" },
  { id: "A-18", item: "Desk lamp", total: 50, status: "Arrived damaged" },
  { id: "A-19", item: "Monitor arm", total: 85, status: "Delivered" },
];

export function findOrder(id: string): Order | undefined {
  return ORDERS.find((order) => order.id === id);
}
