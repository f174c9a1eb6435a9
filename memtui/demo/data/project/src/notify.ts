import { log } from "./log";
import { sms } from "./sms";

export async function sendConfirmation(orderId: string): Promise<void> {
  const order = await loadOrder(orderId);
  await sms.send(order.phone, `주문이 확정되었습니다. 픽업: ${order.pickupLabel}`);
}
