import { expect, test } from "vitest";
import { freshDatabase } from "./database";

test("an order reserves its stock", async () => {
  const shop = await freshDatabase({ stock: { baguette: 3 } });
  await shop.order({ baguette: 2 });
  expect(await shop.remaining("baguette")).toBe(1);
});
