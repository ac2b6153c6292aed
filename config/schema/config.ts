import * as z from "zod/mini";
import { amount, count, duration, flag, optional, rate, required, text, texts, words } from "./parts.ts";
import { serverSchema } from "./server.ts";

const price = z.strictObject({
  input: required(rate, "Input tokens."),
  output: required(rate, "Output tokens."),
  cacheRead: optional(rate, "Tokens read from the prompt cache. Default: the input price."),
  cacheWrite: optional(rate, "Tokens written to the prompt cache. Default: the input price."),
});

const keyCommand = z.strictObject({
  command: required(text, "A shell command that prints the key, run in this file's folder."),
});

const modelMap = z.strictObject({
  name: required(text, "provider/name, such as anthropic/claude-sonnet-5-6."),
  baseUrl: optional(text, "The endpoint, in place of the provider's own."),
  api: optional(z.enum(["responses", "chat"]), "Which of OpenAI's two APIs the endpoint is spoken to in."),
  apiKey: optional(
    z.union([text, keyCommand]),
    "The key, in place of the provider's usual variable: ${VAR}, or { command }.",
  ),
  headers: optional(words, "HTTP headers to send with each request."),
  extra: optional(z.record(z.string(), z.unknown()), "Fields to add to each request's body. null removes one."),
  cache: optional(z.enum(["5m", "1h"]), "How long Claude keeps a prompt in its cache. Default: 5m."),
  effort: optional(z.enum(["low", "medium", "high", "xhigh", "max"]), "How hard the model thinks."),
  maxOutputTokens: optional(count, "The most tokens in one reply."),
  contextWindow: optional(count, "The size of the model's window, in tokens."),
  price: optional(price, "US dollars per million tokens."),
  timeout: optional(duration, "How long to wait for the model's service."),
  get fallback(): z.ZodMiniOptional<z.ZodMiniUnion<readonly [typeof text, typeof modelMap]>> {
    return optional(model, "The model to turn to when this one fails for good.");
  },
});

export const model = z.union([text, modelMap]);

const instructions = z.union([
  z.string(),
  z.strictObject({ file: required(text, "A text file, relative to this file.") }),
]);

const limits = z.strictObject({
  turns: optional(count, "The most model replies. Default for a run: 40."),
  cost: optional(amount, "The most to spend, in US dollars."),
  tokens: optional(count, "The most tokens to use."),
  time: optional(duration, "The longest to run, such as 30m."),
});

export const hookList = z.array(
  z.strictObject({
    run: required(text, "A shell command, run in this file's folder with the event as JSON on stdin."),
    match: optional(text, "A glob on the tool's name."),
    timeout: optional(duration, "How long it may run. Default: 60s."),
  }),
);

const webUrl = text.check(
  z.refine(
    (url) => /^https?:\/\/[^?#@\s]+$/.test(url) && URL.canParse(url),
    "Expected an address such as https://agent.example.com.",
  ),
);

const hooks = z.strictObject({
  start: optional(hookList, "When a session starts."),
  prompt: optional(hookList, "When the user gives a prompt."),
  beforeTool: optional(hookList, "Before a call. It may block the call or rewrite its arguments."),
  afterTool: optional(hookList, "After a call. It may block or rewrite the result."),
  question: optional(hookList, "When a run has stopped to wait for an answer."),
  stop: optional(hookList, "When the model is done. Exit 2 sends it back to work."),
});

const agent = z.strictObject({
  description: required(text, "What it is for. The model reads this to choose it."),
  instructions: optional(instructions, "Its own instructions: text, or { file }."),
  model: optional(model, "Its model. Default: its parent's."),
  tools: optional(texts, "Globs on the tools that it gets. Default: all of the run's."),
  limits: optional(limits, "Limits on one of its tasks."),
});

const context = z.strictObject({
  resultTokens: optional(count, "The most that the model sees of one result. Default: 8000."),
  compactAt: optional(count, "The prompt size, in tokens, at which history is compacted."),
  memoryFiles: optional(texts, "Files of the workspace to give the model. Default: AGENTS.md and CLAUDE.md."),
});

const { name, baseUrl, apiKey, headers, extra, timeout } = modelMap.shape;
const embeddingModel = z.strictObject({
  ...{ name, baseUrl, apiKey, headers, extra, timeout },
  price: optional(z.strictObject({ input: price.shape.input }), "US dollars per million tokens."),
});

const search = z.strictObject({
  model: optional(
    z.union([text, embeddingModel]),
    "An embedding model, to find tools by meaning too: local, local/OWNER/REPO, local/./FOLDER or provider/name.",
  ),
});

const servers = z.record(z.string(), serverSchema);

const users = z.record(z.string().check(z.regex(/^(?!owner$)\S.{0,255}$/)), text, {
  error: ({ code }) =>
    code === "invalid_key" ? 'A name has 1 to 256 characters, and "owner" is kept for MAITRE_TOKEN.' : undefined,
});

export const configSchema = z.strictObject({
  $schema: optional(z.string(), "Where editors find this schema, for a file in JSON syntax."),
  extends: optional(z.union([text, texts]), "Config files that this one is laid over, relative to this file."),
  model: optional(model, "provider/name, or a map of settings. Default: anthropic/claude-sonnet-5-6."),
  instructions: optional(instructions, "Added to the system prompt: text, or { file }."),
  servers: optional(servers, "The MCP servers, by name. The model sees a tool as server__tool."),
  mcpServers: optional(servers, "The same as servers, so that a README's snippet pastes in."),
  mode: optional(
    z.enum(["plan", "ask", "edit", "auto"]),
    "What runs unasked: only looking, what the rules allow, also edits, or also sandboxed commands. Default: ask.",
  ),
  flow: optional(
    z.enum(["auto", "strict", "off"]),
    "Ask before a call sends, once a session has read untrusted and private results. strict also overrides allow. Default: auto.",
  ),
  limits: optional(limits, "Limits on one run."),
  hooks: optional(hooks, "Commands to run at points of a run."),
  agents: optional(z.record(z.string(), agent), "Subagents that the model can hand a task to, by name."),
  skills: optional(texts, "Folders that hold skills, or that are one, relative to this file."),
  commands: optional(texts, "Folders of Markdown files that become /commands of the chat, relative to this file."),
  notify: optional(z.enum(["bell", "desktop", "never"]), "How the chat calls the user. Default: bell."),
  context: optional(context, "What the model is shown."),
  search: optional(search, "How the tools of deferred servers are found. Default: by their words."),
  checkpoints: optional(
    z.enum(["chat", "always", "never"]),
    "When to keep file checkpoints for undo. Default: always.",
  ),
  codeMode: optional(flag, "Offer run_code, with which the model calls tools from a script."),
  state: optional(text, "Where sessions are kept: a folder relative to this file, or a postgres:// URL."),
  users: optional(users, "Who may call the service: each name with its token, as ${VAR}."),
  publicUrl: optional(webUrl, "Where people reach this agent's service. Links to its sessions start with it."),
});

/** A config as a user writes it. */
export type ConfigInput = z.input<typeof configSchema>;
export type ConfigFields = z.output<typeof configSchema>;
export type ModelFields = z.output<typeof model>;
