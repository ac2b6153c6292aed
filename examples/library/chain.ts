// Chaining: the typed output of one run is checked in code, and feeds the next. Run it with: npx tsx chain.ts
import { createAgent } from "maitre";
import { z } from "zod";
import { model } from "./model.js";

const agent = await createAgent({ config: { servers: { calculator: { builtin: "calculator" } } } });
try {
  const order = await agent.run("Extract the order: 'Three crates please, at the usual 17.50.'", {
    model: model("extract"),
    output: z.object({ quantity: z.int().positive(), unitPrice: z.number() }),
  });
  if (!order.output) throw new Error(`The order was not read: ${order.error}`);

  const { quantity, unitPrice } = order.output;
  const reply = await agent.run(`Confirm an order of ${quantity} at ${unitPrice} each, with its total.`, {
    model: model("confirm"),
  });
  console.log(order.output, reply.text);
} finally {
  await agent.close();
}
