import { db } from "./db";
import { sendConfirmation } from "./notify";

export async function paymentWebhook(request: Request): Promise<Reply> {
  verifySignature(JSON.stringify(request.body), request.headers["x-signature"]);
  const event = request.body as PaymentEvent;
  await db.query("UPDATE orders SET status = 'paid' WHERE id = $1", [event.orderId]);
  await sendConfirmation(event.orderId);
  return { status: 200 };
}
