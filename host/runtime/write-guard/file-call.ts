import { lstatSync } from "node:fs";
import type { Config, ServerConfig } from "../../../config/types.ts";
import { taken } from "../../../servers/filesystem/change.ts";
import { isBinary, missing } from "../../../servers/filesystem/inspect.ts";
import { attempt, messageOf } from "../../base/errors.ts";
import { withLock } from "../../base/file-lock.ts";
import { readFileState } from "../../base/file-version.ts";
import type { JsonObject } from "../../base/json.ts";
import { textOf } from "../../core/content.ts";
import { type CallContext, errorResult, type Seen, type Tool } from "../../core/tool.ts";
import { wordsOf } from "../../gate/rules/kinds/reading.ts";
import { builtinOf } from "../../gate/rules/tool-policy.ts";
import { recordListing } from "./folder-changes.ts";
import { allowedRootsOf, locate } from "./locate-file.ts";
import { recordCutPage, recordPage } from "./paged-read.ts";
import {
  isApproved,
  isKnown,
  type Plan,
  planDelete,
  planEdit,
  planMove,
  planWrite,
  recordChange,
  recordGone,
  type Target,
} from "./planned-change.ts";
import { nameOf, PATH_ARGUMENT, writeIn } from "./write-arguments.ts";

/** A call that reads or changes files on this machine. */
export interface FileCall {
  /** It puts secrets back where its arguments have them masked. */
  unmasks?: boolean;
  /** Gives a digest of the change that it would make now, or throws the reason why it cannot be made. */
  check(seen: () => Seen): string | undefined;
  run(tool: Tool, seen: () => Seen, context: CallContext): ReturnType<Tool["call"]>;
}

/** Tools are known by their names and arguments, so that other servers for files are covered too. */
export function toFileCall(origin: Tool["origin"], args: JsonObject, config: Config): FileCall | undefined {
  const server = config.servers.find(({ name }) => name === origin?.server);
  const name = origin?.name ?? "";
  // Such a name comes from another maitre, which guards its own tools, and would wait for our lock.
  if (!server || name.includes("__")) return undefined;
  const find = (given: unknown) =>
    typeof given === "string" ? attempt(() => locate(given, server, config)) : undefined;
  const does = (verbs: RegExp) => wordsOf(name).some((word) => verbs.test(word));
  const pathName = nameOf(args, PATH_ARGUMENT) ?? "source";
  const bundled = builtinOf(server) === "filesystem";
  const write = writeIn({ tool: name, arguments: args });
  if (!write && (does(/^(read|view|cat)$/) || args.command === "view")) {
    return reading(
      args,
      [args[pathName], args.paths].flat().flatMap((given) => find(given) ?? []),
      bundled,
    );
  }

  const path = find(args[pathName]);
  if (path && !write && does(/^list$/) && !readFileState(path)) return listing(args, path);
  // With further arguments, such as a repository, the path may well lead somewhere else.
  const understood = [pathName, ...(write?.shown ?? []), "destination", "replace_all", "dryRun", "mode", "command"];
  if (!path || Object.keys(args).some((key) => !understood.includes(key))) return undefined;
  const target: Target = { path, name: String(args[pathName]), args, bundled, secrets: config.secrets };
  if (write) {
    const plan = (seen: Seen) =>
      "content" in write ? planWrite(target, write.content, seen) : planEdit(target, write.edits, seen);
    return { ...changing(target, plan), unmasks: bundled };
  }
  const withFault = (plan: Plan) => ({ ...plan, fault: findEntryFault(target, server, config) });
  if (does(/^(delete|remove)$/))
    return changing(target, (seen) => withFault(planDelete(target, seen, (inner) => find(inner) !== undefined)));
  const destination = does(/^(move|rename)$/) && find(args.destination);
  if (!destination) return undefined;
  return changing(target, (seen) => withFault(planMove(target, destination, seen)), destination);
}

/** Why the bundled server will refuse a delete or a move. It acts on a link itself, even one that leads nowhere. */
function findEntryFault({ name, args }: Target, server: ServerConfig, config: Config): string | undefined {
  const roots = allowedRootsOf(server, config);
  if (!roots) return undefined;
  const entryAt = (given: string) => attempt(() => lstatSync(roots.entry(given)));
  const entry = entryAt(name);
  if (!entry) return attempt(() => roots.entry(name)) && missing(name).message;
  const inTheWay = typeof args.destination === "string" ? entryAt(args.destination) : undefined;
  // Where case is ignored, a new spelling of its name leads to the file itself.
  return inTheWay && inTheWay.ino !== entry.ino ? taken(String(args.destination)).message : undefined;
}

function reading(args: JsonObject, paths: string[], bundled: boolean): FileCall {
  return {
    check: () => undefined,
    async run(tool, seen, context) {
      // Before the read: a change in between then costs another read, and is never taken as seen.
      const before = paths.map((path) => ({ path, file: readFileState(path) }));
      const absent = before.flatMap(({ path, file }) => (file ? [] : path));
      const gone = absent.length > 0 ? Object.entries(recordGone(absent, seen())) : [];
      const result = await tool.call(args, context);
      if ("question" in result) return result;
      const shown = before.flatMap(({ path, file }) => {
        // To learn that a file is binary is to see all there is to see of it.
        if (!file || (result.isError && file.bytes && !isBinary(file.bytes))) return [];
        const known = seen();
        if (isKnown(path, file, known)) return [{ path, whole: file.version, cut: file.version }];
        const last = known.files.get(path);
        const whole = recordPage(file, last, args, textOf(result.content));
        return whole ? [{ path, whole, cut: recordCutPage(file, last, bundled) }] : [];
      });
      if (gone.length + shown.length === 0) return result;
      const recordsIf = (seenAs: "whole" | "cut") =>
        Object.fromEntries([...gone, ...shown.map((record) => [record.path, record[seenAs]])]);
      return { ...result, files: recordsIf("whole"), filesIfCut: recordsIf("cut") };
    },
  };
}

function listing(args: JsonObject, folder: string): FileCall {
  return {
    check: () => undefined,
    async run(tool, _, context) {
      const files = { [folder]: recordListing() };
      const result = await tool.call(args, context);
      return "question" in result || result.isError ? result : { ...result, files };
    },
  };
}

function changing({ path, name }: Target, plan: (seen: Seen) => Plan, destination = path): FileCall {
  async function run(tool: Tool, seen: () => Seen, context: CallContext): ReturnType<Tool["call"]> {
    let planned: Plan;
    try {
      planned = plan(seen());
    } catch (error) {
      return errorResult(messageOf(error));
    }
    if (context.approved !== undefined && !isApproved(context.approved, planned, path, seen())) {
      return errorResult(
        `${name} has changed since the user was shown this change, so it was not made. Read the file again first.`,
      );
    }
    const result = await tool.call(planned.args, context);
    return "question" in result || result.isError ? result : { ...result, files: recordChange(path, planned, seen()) };
  }
  return {
    check(seen) {
      const { change, fault } = plan(seen());
      if (fault) throw new Error(fault);
      return change;
    },
    // No other maitre comes between the look and the write. The bundled server takes the path's own lock inside this one.
    run: (tool, seen, context) => withFileLocks([path, destination], () => run(tool, seen, context), context.signal),
  };
}

/** Everyone takes them in the same order, so two opposite moves cannot wait for each other. */
function withFileLocks<Value>(paths: string[], work: () => Promise<Value>, signal: AbortSignal): Promise<Value> {
  // A lock's name ignores case and Unicode spelling, and a move may change only those.
  const [first, ...rest] = [...new Set(paths.map((path) => path.normalize("NFC").toLowerCase()))].sort();
  return first === undefined ? work() : withLock(`the file ${first}`, () => withFileLocks(rest, work, signal), signal);
}
