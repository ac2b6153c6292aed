import * as z from "zod/mini";
import { parseHost } from "../../host/base/hosts.ts";
import { oauthSchema } from "./oauth.ts";
import { count, duration, flag, optional, scalar, text, texts, word, words } from "./parts.ts";

const BUILTINS = ["filesystem", "shell", "weather", "calculator", "web", "memory", "plan"] as const;

const patterns = z.union([scalar, z.array(scalar).check(z.minLength(1))]);
const hasOneKey = (fields: object) => Object.keys(fields).length === 1;

const patternsOfKind = z
  .strictObject({
    path: optional(patterns, "Match as a path: a glob on the real, normalised path."),
    command: optional(patterns, "Match as a shell command: `git status` is exact, `git diff *` takes further words."),
    url: optional(patterns, "Match as a URL: scheme, host and path separately."),
    sql: optional(patterns, "Match as SQL: a glob on each statement."),
    text: optional(patterns, "Match as text: a glob, or equality for numbers and booleans."),
  })
  .check(z.refine(hasOneKey, "State exactly one kind: path, command, url, sql or text."));

const RULE_FORM =
  'Write a rule as a tool, or as one tool with its conditions: write_file: { path: "notes/**" }, or run: { command: "npm test" }';

const CONDITION_FORM =
  "Give an argument a colon, a space and a pattern, or several patterns in brackets: { path: a.md }, or { path: [a.md, b.md] }";

const conditions = z.record(z.string(), z.union([patterns, patternsOfKind], CONDITION_FORM), RULE_FORM);
export const rules = z.array(z.union([text, z.record(z.string(), conditions).check(z.refine(hasOneKey, RULE_FORM))]));

const HOST_FORM = 'Write a host with no scheme or path: api.github.com, "*.example.com" or "127.0.0.1:5432".';
const hosts = z.array(z.string(HOST_FORM).check(z.refine((entry) => parseHost(entry) !== undefined, HOST_FORM)));

const sandbox = z.strictObject({
  write: optional(texts, "Where it may write, relative to the workspace. Default: the workspace."),
  hide: optional(texts, "What it cannot see, relative to the workspace and to this file."),
  read: optional(texts, "Credential files and folders that it may read, which are otherwise hidden."),
  network: optional(z.union([flag, hosts]), "The hosts that it may reach, or true for all. Default: false."),
});

const labels = z.strictObject({
  untrusted: optional(texts, "Globs on the tools whose results a stranger may have written."),
  private: optional(texts, "Globs on the tools whose results must not leave."),
  sends: optional(texts, "Globs on the tools whose caller chooses where data goes."),
});

export const serverSchema = z.strictObject({
  builtin: optional(z.enum(BUILTINS), "A bundled server. Give exactly one of builtin, command and url."),
  command: optional(text, "A program that speaks MCP on stdio. A path is relative to this file."),
  url: optional(text, "The HTTP endpoint of a remote server."),
  type: optional(z.enum(["stdio", "http", "sse"]), "The transport. Normally inferred."),
  args: optional(z.array(word), "Arguments. A command's that start with ./ or ../ are relative to this file."),
  env: optional(words, "Variables for the process, on top of a safe base environment."),
  cwd: optional(text, "The folder that it starts in, relative to this file. Default: the workspace."),
  headers: optional(words, "HTTP headers for a url server."),
  allow: optional(rules, "Calls that run unasked. With this list, default is deny unless set."),
  ask: optional(rules, "Calls that need approval, even where allow matches."),
  deny: optional(rules, "Calls that are refused. Nothing overrides this."),
  default: optional(
    z.enum(["allow", "ask", "deny", "auto"]),
    "The verdict where no rule matches. Under auto, tools marked read-only run and others ask.",
  ),
  labels: optional(labels, "Labels for the flow rule. Each list replaces the default for its label."),
  optional: optional(flag, "Go on with a warning if it does not start, or if one of its variables is unset."),
  disabled: optional(flag, "Neither start it nor offer its tools."),
  startTimeout: optional(duration, "How long it may take to start. Default: 60s."),
  callTimeout: optional(duration, "How long a call may go without a result or progress. Default: 2m."),
  start: optional(z.enum(["lazy", "eager"]), "Start at its first call (the default with a lock file), or at once."),
  shared: optional(flag, "Whether sessions use one process or HTTP session together. Default: if it only reads."),
  maxCopies: optional(count, "The most processes or HTTP sessions of it, where each session has its own. Default: 16."),
  defer: optional(
    z.union([flag, z.literal("auto", "Expected true, false or auto.")]),
    "Have its tools found by search instead of sent with each request. Default: auto.",
  ),
  oauth: optional(
    z.union([flag, oauthSchema]),
    "OAuth settings, which are normally discovered. false turns OAuth off.",
  ),
  sandbox: optional(
    z.union([flag, sandbox]),
    "Confine a command server or the shell. true writes only in the workspace, with no network.",
  ),
  protocol: optional(z.enum(["auto", "legacy", "modern"]), "The era of MCP to speak. Default: auto."),
  roots: optional(texts, "Folders to offer the server, relative to the workspace. Default: none."),
});

export type ServerFields = z.output<typeof serverSchema>;
