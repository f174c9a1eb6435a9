import { db } from "./db";
import { total } from "./money";
import { reserve } from "./stock";

export async function placeOrder(input: NewOrder): Promise<Order> {
  return db.transaction(async (tx) => {
    for (const item of input.items) await reserve(tx, item.sku, item.count);
    return tx.insert("orders", { ...input, total: total(input.items), status: "pending" });
  });
}

export async function cancelOrder(id: string): Promise<void> {
  await db.query("UPDATE orders SET status = 'cancelled' WHERE id = $1", [id]);
}

export async function ordersForDay(store: string, day: string): Promise<Order[]> {
  const orders = await db.query("SELECT * FROM orders WHERE store = $1 AND pickup_at::date = $2", [store, day]);
  for (const order of orders) order.items = await itemsOf(order.id);
  return orders;
}
