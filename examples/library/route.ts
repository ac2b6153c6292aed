// Routing: one run picks the agent, and only that agent has the tool. Run it with: npx tsx route.ts
import { createAgent, tool } from "maitre";
import { z } from "zod";
import { model } from "./model.js";

const ticket = "I was charged twice for order 1042: 35 dollars each time.";

const refund = tool({
  description: "Pays money back for an order.",
  input: z.object({ order: z.int(), dollars: z.number().positive() }),
  run: ({ order, dollars }) => `Refunded $${dollars} for order ${order}.`,
});

const router = await createAgent({ config: { model: model("classify") } });
const desks = {
  billing: await createAgent({
    config: { model: model("billing"), instructions: "You settle billing faults." },
    tools: { refund },
    approve: (call) => Number(call.arguments.dollars) <= 50,
  }),
  other: await createAgent({ config: { model: model("answer"), instructions: "You answer questions." } }),
};

try {
  const routed = await router.run(`Which desk is this for? ${ticket}`, {
    output: z.object({ desk: z.enum(["billing", "other"]) }),
  });
  for await (const event of desks[routed.output?.desk ?? "other"].stream(ticket)) {
    if (event.type === "call_result" || event.type === "result") console.log(event.text);
  }
} finally {
  await Promise.all([router, ...Object.values(desks)].map((agent) => agent.close()));
}
