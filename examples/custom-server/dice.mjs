import { randomInt } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

serveStdio(() => {
  const server = new McpServer({ name: "dice", version: "1.0.0" });
  const roll = {
    description: "Roll dice. Use it whenever chance should decide.",
    inputSchema: z.object({ count: z.int().min(1).max(100), sides: z.int().min(2).max(1000).default(6) }),
    // A tool that is marked read-only runs without approval.
    annotations: { readOnlyHint: true },
  };
  server.registerTool("roll", roll, ({ count, sides }) => {
    const rolls = Array.from({ length: count }, () => randomInt(sides) + 1);
    return { content: [{ type: "text", text: `Rolled ${rolls.join(", ")}` }] };
  });
  return server;
});
