export function total(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}

export function formatWon(amount: number): string {
  return `${amount}원`;
}
