import { fieldsOf } from "../../host/base/data.ts";
import { isObject } from "../../host/base/json.ts";
import { isWithin, realPath } from "../../host/base/paths.ts";
import { resolvePath } from "../paths.ts";
import type { ReadContext } from "../read/context.ts";
import { declares, type Expand, mergeServer, ownFields, splitArguments } from "./merge-server.ts";
import { type Merged, pick, type Stack, trace } from "./merged.ts";

export interface MergedServer {
  name: string;
  merged: Merged;
  /** The entries that it was merged from, by the names that they are written under. */
  entries: [name: string, entry: Merged][];
}

/** A bundled server. One that is not tied to `folders` is taken to reach all that another of its kind does. */
interface Bundled {
  kind: unknown;
  folders?: string[];
}

const isUsers = ({ layer }: Merged) => layer.role === "user";

/**
 * The servers of all layers. The user's rules for a bundled server hold for the project's, whatever that is called,
 * and the project's takes its place. If both stay, as they serve different folders, each has the other's limits.
 */
export function mergeServers(stacks: Map<string, Stack>, expand: Expand, scope: ReadContext): MergedServer[] {
  function bundledIn(name: string, stack: Merged[]): Bundled | undefined {
    if (stack.length === 0) return undefined;
    if (!stack.some(declares)) return { kind: name === "files" ? "filesystem" : name };
    const own = ownFields(stack);
    const [kind, args, cwd] = ["builtin", "args", "cwd"].map((key) => expand(trace(own, [key])));
    if (kind !== "filesystem") return kind ? { kind } : undefined;
    const from = cwd ? resolvePath(scope.at(trace(own, ["cwd"])).folder, String(cwd), scope.env) : scope.workspace;
    const { folders } = splitArguments(args);
    const given = folders.length > 0 ? folders : ["."];
    return { kind, folders: given.map((folder) => realPath(resolvePath(from, folder, scope.env))).sort() };
  }

  const servers = [...stacks].map(([name, stack]) => {
    const steers = (entry: Merged) => declares(entry) || ["args", "cwd"].some((key) => key in fieldsOf(entry.value));
    return {
      name,
      stack,
      isDeclared: stack.some(declares),
      isProjects: stack.some((entry) => !isUsers(entry) && steers(entry)),
      isOff: /^true$/i.test(String(expand(trace(ownFields(stack), ["disabled"])))),
      bundled: bundledIn(name, stack),
      usersBundled: bundledIn(name, stack.filter(isUsers)),
    };
  });

  return servers.flatMap((server) => {
    const { name, stack, bundled, isProjects } = server;
    if (!server.isDeclared && isSpare(stack, scope)) return [];
    const others = servers.filter((other) => other !== server);
    const rivals = others.filter((other) => !isProjects && other.isProjects && overlap(other.bundled, bundled));
    const isSame = (other: typeof server) =>
      !other.isOff && String(other.bundled?.folders) === String(bundled?.folders);
    if (stack.every(isUsers) && rivals.some(isSame)) return [];
    const lenders = others.filter((other) => (isProjects || !other.isDeclared) && overlap(other.usersBundled, bundled));
    const named = (from: string) => (entry: Merged) => [from, entry] as [string, Merged];
    const borrowed = [
      ...lenders.flatMap((other) => other.stack.filter(isUsers).map(named(other.name))),
      ...rivals.flatMap((other) =>
        other.stack.flatMap((entry) => (isUsers(entry) ? [] : pick(entry, ["ask", "deny"]))).map(named(other.name)),
      ),
    ];
    const merged = mergeServer(
      stack,
      borrowed.map(([, entry]) => entry),
      expand,
    );
    return { name, merged, entries: [...borrowed, ...stack.map(named(name))] };
  });
}

/** The user's changes to a server wait for a project that has one. Those in a local file may have outlived theirs. */
function isSpare(stack: Stack, scope: ReadContext): boolean {
  const keys = ["allow", "ask", "deny", "labels", "default", "disabled", "sandbox"];
  const onlyLimits = ({ value }: Merged) => isObject(value) && Object.keys(value).every((key) => keys.includes(key));
  if (!stack.every((entry) => entry.layer.role !== "project" && onlyLimits(entry))) return false;
  for (const entry of stack.filter((each) => !isUsers(each))) {
    scope.at(entry).problems.warn([], "No file declares a server of this name, so this has no effect.");
  }
  return true;
}

function overlap(a: Bundled | undefined, b: Bundled | undefined): boolean {
  if (!a || !b || a.kind !== b.kind) return false;
  const meets = (folder: string) => b.folders?.some((other) => isWithin(folder, other) || isWithin(other, folder));
  return !a.folders || !b.folders || a.folders.some(meets);
}
