import { db } from "./db";

export async function nextInQueue(bookId: string): Promise<Hold | undefined> {
  return db.first("SELECT * FROM holds WHERE book = $1 AND status = 'waiting' ORDER BY updated", [bookId]);
}

export async function cancelHold(hold: Hold): Promise<void> {
  await db.query("UPDATE holds SET status = 'cancelled' WHERE id = $1", [hold.id]);
}
