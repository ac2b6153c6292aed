import { fieldsOf, listOf, withoutEmpty } from "../../host/base/data.ts";
import { isObject, type JsonObject } from "../../host/base/json.ts";
import { kindAt, resolvePath } from "../paths.ts";
import { type ServerFields, serverSchema } from "../schema/server.ts";
import type { SandboxConfig, ServerConfig } from "../types.ts";
import { folderAt, type ReadContext } from "./context.ts";
import { readRules } from "./rules.ts";
import { checkTransport, checkValues, readTransport } from "./transport.ts";
import { validate } from "./validate.ts";
import { describeUnset, expandLayered, reportUnset, type Unset } from "./variables.ts";

const isTrue = (value: unknown) => String(value).toLowerCase() === "true";

/** The error for a key that lists rules, when it stands outside any server. */
export function misplacedRules(key: string): string | undefined {
  if (!["allow", "ask", "deny"].includes(key)) return undefined;
  return `Rules belong to a server. Move \`${key}\` under one, indented as far as its \`command\`, \`url\` or \`builtin\`.`;
}

/** An `allow:` with nothing after it is still an allow list, and allows nothing. */
function fillEmpty(fields: JsonObject): JsonObject {
  return withoutEmpty(fields.allow === null ? { ...fields, allow: [] } : fields);
}

/** A server that will not start is still validated, but for the values that cannot be known. */
function withoutUnknown(fields: JsonObject, unset: Unset[]): JsonObject {
  const unknown = new Set(unset.map(({ path }) => path[0]));
  return Object.fromEntries(
    Object.entries(fields).filter(([key]) => !unknown.has(key) || key === "command" || key === "url"),
  );
}

function readSandbox({ sandbox }: ServerFields, scope: ReadContext): SandboxConfig | undefined {
  if (!sandbox) return undefined;
  const [{ workspace, env }, folder] = [scope, folderAt(scope, "sandbox")];
  const { write = ["."], hide = [], read = [], network = false } = sandbox === true ? {} : sandbox;
  const absolute = (path: string) => resolvePath(workspace, path, env);
  // A `hide` path may be meant from the workspace or from the config's folder, so both are hidden.
  const hidden = new Set([...hide.map(absolute), ...hide.map((path) => resolvePath(folder, path, env))]);
  return { write: write.map(absolute), hide: [...hidden], read: read.map(absolute), network };
}

function asWritten({ command, args, url }: JsonObject): ServerConfig["written"] {
  return withoutEmpty({ command, args: args && listOf(args).map(String), url });
}

/** Gives nothing for a server that is disabled, or whose faults have been reported. */
export function readServer(name: string, scope: ReadContext): ServerConfig | undefined {
  const { problems, workspace } = scope;
  const { value: written } = scope.trace([]);
  const misplaced = Array.isArray(written) && misplacedRules(name);
  if (misplaced) return void problems.error([], misplaced);
  const { value, unset } = expandLayered(isObject(written) ? fillEmpty(written) : written, [], scope);
  const fields = fieldsOf(value);
  const dispensable = isTrue(fields.optional) || isTrue(fields.disabled);
  if (!dispensable) reportUnset(unset, [], scope);
  const server = validate(serverSchema, dispensable ? withoutUnknown(fields, unset) : value, [], problems);
  if (!server) return undefined;
  checkTransport(server, problems);
  if (server.disabled) return undefined;

  let skipped = unset.length > 0 ? describeUnset(unset) : undefined;
  if (!skipped) checkValues(server, problems);
  const transport = readTransport(server, scope);
  if (!skipped && server.cwd && "cwd" in transport && kindAt(transport.cwd) !== "folder") {
    skipped = `Its cwd, ${transport.cwd}, is not a folder that exists. Create it, or correct the path.`;
    if (!server.optional) problems.error(["cwd"], skipped);
  }
  // The keys that `transport` and `rules` stand for are left out. Every other passes through.
  const { builtin, command, url, type, args, env, cwd, headers, oauth, ...others } = server;
  const { allow, ask, deny, default: _, disabled, ...settings } = others;
  return {
    ...settings,
    name,
    transport,
    written: asWritten(fieldsOf(written)),
    rules: readRules(name, server, scope),
    lockFile: scope.trace(server.args && !builtin ? ["args"] : []).layer.lockFile,
    optional: server.optional ?? false,
    skipped,
    startTimeout: server.startTimeout ?? 60_000,
    callTimeout: server.callTimeout ?? 120_000,
    defer: server.defer ?? "auto",
    sandbox: readSandbox(server, scope),
    protocol: server.protocol ?? "auto",
    roots: (server.roots ?? []).map((root) => resolvePath(workspace, root, scope.env)),
  };
}
