import { cache } from "./cache";
import { db } from "./db";

const LOAN_DAYS = 14;

export function dueDate(from: Day): Day {
  return from.plus(LOAN_DAYS);
}

export async function returnCopy(copy: Copy): Promise<void> {
  await db.query("UPDATE loans SET returned = now() WHERE copy = $1 AND returned IS NULL", [copy.id]);
}

export async function emptyBookDrop(copies: Copy[]): Promise<void> {
  await db.query("UPDATE loans SET returned = now() WHERE copy = ANY($1)", [copies.map((copy) => copy.id)]);
}

export async function loansOf(member: string): Promise<Loan[]> {
  const loans = await db.query("SELECT * FROM loans WHERE member = $1", [member]);
  for (const loan of loans) loan.book = await bookOf(loan.copy);
  return loans;
}
