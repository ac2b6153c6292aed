import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttpTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { CLI, ROOT } from "../../support/project.ts";

export const RAW = { command: process.execPath, args: [`${ROOT}/test/adapters/mcp/servers/raw.mjs`] };
export const CURRENT = { command: process.execPath, args: [`${ROOT}/test/adapters/mcp/servers/current.mjs`] };
export const LIBRARY = { command: process.execPath, args: [`${ROOT}/test/drivers/serve/library-server.mjs`] };
export const ERAS = ["1.x", "2.x modern"];

export const textOf = (result) => result.content.map((block) => block.text).join("\n");

/** A real client on the built `maitre serve mcp`. With `answer`, it has elicitation. */
export function connect(era, { dir, env }, flags, answer?) {
  const params = { command: process.execPath, args: [CLI, "serve", "mcp", ...flags], cwd: dir, env, stderr: "pipe" };
  return openClient(era, era === "1.x" ? new OldTransport(params) : new StdioClientTransport(params), answer);
}

/** The same, on a service's `/mcp`. */
export function connectOverHttp(era, url, token, answer?) {
  const Transport = era === "1.x" ? OldHttpTransport : StreamableHTTPClientTransport;
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  return openClient(era, new Transport(new URL("/mcp", url), { requestInit }), answer);
}

async function openClient(era, transport, answer) {
  const info = { name: "test", version: "1" };
  const capabilities = answer ? { elicitation: { form: {}, url: {} } } : {};
  const seen = { questions: [], changes: 0, notices: [], stderr: "" };
  const elicit = ({ params }) => seen.questions.push(params) && answer(params);
  const onChanged = () => void seen.changes++;

  const old = era === "1.x";
  const versionNegotiation = era === "2.x modern" ? { mode: { pin: "2026-07-28" } } : undefined;
  const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged } };
  const client = old
    ? new OldClient(info, { capabilities })
    : new Client(info, { capabilities, versionNegotiation, listChanged });
  if (answer) client.setRequestHandler(old ? ElicitRequestSchema : "elicitation/create", elicit);
  if (old) client.setNotificationHandler(ToolListChangedNotificationSchema, onChanged);
  client.fallbackNotificationHandler = async (notice) => void seen.notices.push(notice);
  transport.stderr?.on("data", (text) => (seen.stderr += text));
  onTestFinished(() => client.close());
  await client.connect(transport);
  if (!old) expect(client.getNegotiatedProtocolVersion() === "2026-07-28").toBe(era === "2.x modern");

  const call = (name, args = {}, options = {}) =>
    old
      ? client.callTool({ name, arguments: args }, undefined, options)
      : client.callTool({ name, arguments: args }, options);
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, call, names, seen, transport };
}
