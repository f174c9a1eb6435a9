const SLOT_MINUTES = 60;
const SLOTS_PER_MEMBER = 3;

export function freeSlots(hours: Hours, taken: Set<number>): number[] {
  const slots = [];
  for (let minute = hours.opens; minute <= hours.closes; minute += SLOT_MINUTES) {
    if (!taken.has(minute)) slots.push(minute);
  }
  return slots;
}
