// A server with as many tools as its argument says. Each gives as many bytes, in numbered lines, as it is asked for.
import { createInterface } from "node:readline";

const VERBS = ["list", "create", "update", "archive", "export"];
const tools = Array.from({ length: Number(process.argv[2]) }, (_, at) => ({
  name: `tool_${at}`,
  description: `${VERBS[at % 5]} the records of ledger${at}. ${"It says which were changed, and by whom. ".repeat(5)}`,
  inputSchema: {
    type: "object",
    properties: { id: { type: "string", description: "The record." }, bytes: { type: "integer", minimum: 0 } },
    required: ["id"],
  },
}));

function lines(id, bytes = 1000) {
  return Array.from({ length: bytes / 100 }, (_, at) => `${id} line ${at} `.padEnd(99, "text ")).join("\n");
}

const METHODS = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "load", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ arguments: { id, bytes } }) => ({ content: [{ type: "text", text: lines(id, bytes) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = METHODS[method]
    ? { result: METHODS[method](params) }
    : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
}
