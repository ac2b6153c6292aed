// A server whose one tool gives as many made-up customers as its argument says.
import { createInterface } from "node:readline";

const customers = Array.from({ length: Number(process.argv[2]) }, (_, id) => ({
  id,
  email: `customer${id}@example.test`,
  address: `Door-${id}, Long Street, Town ${id % 40}`,
  isActive: id % 3 === 0,
}));
const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "customers", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "list", inputSchema: { type: "object" } }] }),
  "tools/call": () => ({
    content: [{ type: "text", text: JSON.stringify(customers, null, 1) }],
    structuredContent: { customers },
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
