import fc from "fast-check";
import { eventsOf } from "../../drivers/serve/http/support.ts";

/**
 * Follows a session to its result. It hangs up after every one to four events, and comes back with `Last-Event-ID` to
 * any server that is up.
 */
export async function followFitfully(session, servers, seed) {
  const dice = fc.sample(fc.nat(), { seed, numRuns: 1000, unbiased: true });
  const messages = [];
  for (let connections = 0; ; connections++) {
    const roll = dice[connections % dice.length];
    const up = servers.filter(({ child }) => !child.killed);
    const { client, child } = up[(roll >> 2) % up.length];
    const last = messages.at(-1);
    let left = 1 + (roll % 4);
    try {
      const response = await client.request(
        `/v1/sessions/${session}/events`,
        undefined,
        last && { "Last-Event-ID": last.id },
      );
      if (!response.ok) throw new Error(await response.text());
      for await (const message of eventsOf(response)) {
        if (message.event.type === "error") throw new Error(message.event.message);
        if (!message.id) continue;
        messages.push(message);
        if (message.event.type === "result") return { messages, reconnections: connections };
        if (--left === 0) break;
      }
    } catch (error) {
      if (!child.killed) throw error;
    }
  }
}
