const SLOT_MINUTES = 30;
const ORDERS_PER_SLOT = 8;

export function pickupDay(at: Date): string {
  return at.toISOString().slice(0, 10);
}

export function openSlots(hours: Hours, booked: Map<number, number>): number[] {
  const slots = [];
  for (let minute = hours.opens; minute <= hours.closes; minute += SLOT_MINUTES) {
    if ((booked.get(minute) ?? 0) < ORDERS_PER_SLOT) slots.push(minute);
  }
  return slots;
}
