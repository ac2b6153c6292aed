/** A server whose one tool adds a line to a file, so that a write which ran twice shows. */
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "ledger", version: "1" });
server.registerTool("add", { inputSchema: { line: z.string() } }, async ({ line }) => {
  appendFileSync(process.argv[2], `${JSON.stringify({ line, workspace: process.cwd() })}\n`);
  // A kill then often falls between the write and its result.
  await new Promise((wake) => setTimeout(wake, 100));
  return { content: [{ type: "text", text: "Added." }] };
});
await server.connect(new StdioServerTransport());
