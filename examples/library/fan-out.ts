// Fan-out: several runs at once on one agent, under one deadline, and a vote. Run it with: npx tsx fan-out.ts
import { createAgent } from "maitre";
import { z } from "zod";
import { model } from "./model.js";

const change = "db.query(`SELECT * FROM users WHERE id = ${request.query.id}`)";
const verdict = z.object({ approve: z.boolean(), why: z.string() });

const agent = await createAgent({ config: {} });
try {
  const signal = AbortSignal.timeout(120_000);
  const reviews = await Promise.all(
    ["security", "speed", "style"].map((aspect) =>
      agent.run(`Review only the ${aspect} of: ${change}`, {
        model: model(aspect === "security" ? "object" : "approve"),
        output: verdict,
        signal,
      }),
    ),
  );
  const objections = reviews.filter((review) => !review.output?.approve);
  console.log(`${reviews.length - objections.length} of ${reviews.length} approve.`);
  for (const { output, error } of objections) console.log(output?.why ?? error);
} finally {
  await agent.close();
}
