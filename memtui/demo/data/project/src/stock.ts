export async function reserve(tx: Tx, sku: string, count: number): Promise<void> {
  const row = await tx.one("SELECT remaining FROM stock WHERE sku = $1", [sku]);
  if (row.remaining < count) throw new SoldOut(sku);
  await tx.query("UPDATE stock SET remaining = remaining - $2 WHERE sku = $1", [sku, count]);
}
