import { resolve } from "node:path";
import { mapValues } from "../../host/base/data.ts";
import { resolveCredentialFiles } from "../oauth.ts";
import { expandHome, resolvePath } from "../paths.ts";
import type { ServerFields } from "../schema/server.ts";
import type { Transport } from "../types.ts";
import { folderAt, type ReadContext } from "./context.ts";
import { checkHeaders, checkUrl } from "./http.ts";
import type { Problems } from "./problems.ts";
import { HOW_TO_HIDE } from "./validate.ts";

const KINDS = ["builtin", "command", "url"] as const;

/** The keys that mean nothing to each kind of server. */
const UNUSED = {
  builtin: ["headers", "oauth"],
  command: ["headers", "oauth"],
  url: ["args", "env", "cwd"],
} as const;

const HIDE_RULE = '`deny: ["*": { path: secrets }]`, which refuses the calls that name the path.';
const IN_PLACE_OF_HIDE = {
  builtin: HOW_TO_HIDE,
  command: `Give the server \`sandbox: { hide: [secrets] }\`, or ${HIDE_RULE} If the program has a --hide of its own, write --hide=VALUE.`,
  url: `Write ${HIDE_RULE}`,
};

/** Whether `--hide GLOB` is given to a server other than the bundled one, which `maitre server filesystem` also starts. */
function cannotHide({ builtin, args = [] }: ServerFields): boolean {
  const line = ` ${args.join(" ")}`;
  return builtin !== "filesystem" && / --hide [^-]/.test(line) && !/ server filesystem /.test(line);
}

/** Reports keys that do not go together. */
export function checkTransport(server: ServerFields, problems: Problems): void {
  const [kind, second] = KINDS.filter((key) => server[key] !== undefined);
  if (!kind || second) {
    const fault = second ? `It has both ${kind} and ${second}` : "Nothing says how to reach this server";
    problems.error(second ? [second] : [], `${fault}. Give exactly one of builtin, command and url.`);
    return;
  }
  if (server.type && (server.type === "stdio") === (kind === "url")) {
    problems.error(["type"], `A ${kind} server cannot be of type ${server.type}. Remove the type.`);
  }
  if (server.sandbox && kind !== "command" && server.builtin !== "shell") {
    const advice = server.builtin === "filesystem" ? ` ${HOW_TO_HIDE}` : "";
    problems.error(["sandbox"], `Only a command server or the bundled shell can be sandboxed. Remove it.${advice}`);
  }
  if (!server.disabled && cannotHide(server)) {
    const fault = "Only the bundled filesystem server knows --hide, so it would hide nothing here. Remove it.";
    problems.error(["args"], `${fault} ${IN_PLACE_OF_HIDE[kind]}`);
  }
  for (const key of UNUSED[kind].filter((key) => Object.keys(server[key] ?? {}).length > 0)) {
    problems.warn([key], `A ${kind} server has no use for this, so it is ignored.`);
  }
}

/** Reports values that could not be sent, or given to a process. */
export function checkValues(server: ServerFields, problems: Problems): void {
  if (server.url) checkUrl(server.url, ["url"], problems);
  checkHeaders(server.headers ?? {}, ["headers"], problems);
  for (const key of ["command", "args", "env", "cwd"] as const) {
    const texts = typeof server[key] === "object" ? Object.values(server[key]) : [server[key]];
    if (!texts.join().includes("\0")) continue;
    problems.error([key], "A process cannot be given a NUL character. Remove it.");
  }
}

export function readTransport(server: ServerFields, scope: ReadContext): Transport {
  const { folder, workspace, env } = scope;
  const { builtin, command = "", url, type, headers = {}, oauth = true } = server;
  if (url !== undefined) {
    const locate = (file: string) => resolvePath(folderAt(scope, "oauth"), file, env);
    const settings = oauth && resolveCredentialFiles(oauth === true ? {} : oauth, locate);
    return { type: type === "http" || type === "sse" ? type : "url", url, headers, oauth: settings };
  }
  const args = (server.args ?? []).map((arg) => expandHome(arg, env));
  const setting = {
    env: mapValues(server.env ?? {}, (value) => expandHome(value, env)),
    cwd: server.cwd === undefined ? workspace : resolvePath(folderAt(scope, "cwd"), server.cwd, env),
  };
  if (builtin) return { type: "builtin", builtin, args, ...setting };
  // A whole line such as `npx -y @scope/name` has a slash too, but not in its first word.
  const isPath = /^\S*[\\/]/.test(command);
  return {
    type: "stdio",
    command: isPath ? resolvePath(folder, command, env) : command,
    args: args.map((arg) => (/^\.\.?[\\/]/.test(arg) ? resolve(folderAt(scope, "args"), arg) : arg)),
    ...setting,
  };
}
