// The smallest stdio server: one tool, which is not marked read-only. Its argument is how many ms it takes to start.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const inputSchema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const METHODS = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "s", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "echo", description: "Echoes a text.", inputSchema }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: `echoed ${params.arguments.text}` }] }),
};

await sleep(Number(process.argv[2]));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = METHODS[method]
    ? { result: METHODS[method](params) }
    : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
}
