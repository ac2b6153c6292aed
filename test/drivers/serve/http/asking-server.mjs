// A server in the legacy protocol, whose one tool asks for a name and gives back the answer.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const requestedSchema = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
const results = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "old", version: "1" } },
  "tools/list": { tools: [{ name: "greet", inputSchema: { type: "object" } }] },
};

let call;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, result } = JSON.parse(line);
  if (method === "tools/call") {
    call = id;
    send({ id: "ask", method: "elicitation/create", params: { message: "Who are you?", requestedSchema } });
  } else if (id === "ask") send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  else if (results[method]) send({ id, result: results[method] });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
}
