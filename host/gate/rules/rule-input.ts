import { fieldsOf } from "../../base/data.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import type { Tool } from "../../core/tool.ts";
import { inferKind, type Kind, merge, type Reading, unreadable, wordsOf } from "./kinds/reading.ts";
import { readSql } from "./kinds/sql.ts";
import { readText } from "./kinds/text.ts";
import { readUrl } from "./kinds/url.ts";
import { type PathBase, targetsOf } from "./path-resolution.ts";
import type { Command, Line } from "./shell/line.ts";

const MAX_LIST = 10_000;

/** A call as the rules see it. */
export interface RuleInput {
  tool: Tool;
  /** With the schema's defaults filled in. */
  args: JsonObject;
  place: PathBase;
  /** The tool moves or deletes what it is given. */
  removes: boolean;
  /** Reads one argument as a kind. It gives nothing if the call leaves the argument out. */
  read(argument: string, kind: Kind): Promise<Reading | undefined>;
  /** All of the call's paths or URLs, whatever their arguments are called and however deep they sit. */
  readAll(kind: Kind): Promise<Reading>;
}

/** Finds the commands of a call's line that only look. */
export type LookingFinder = (line: Line, call: RuleInput) => Promise<Set<Command>>;

export function readCall(tool: Tool, given: JsonObject, place: PathBase, findLooking?: LookingFinder): RuleInput {
  const defaults = Object.entries(propertiesOf(tool)).map(([name, schema]) => [
    name,
    isObject(schema) ? schema.default : undefined,
  ]);
  const isSet = ([, value]: unknown[]) => value !== undefined && value !== null;
  const args: JsonObject = Object.fromEntries([...defaults, ...Object.entries(given)].filter(isSet));
  const removes = wordsOf(tool.origin?.name ?? "").some((word) => REMOVING.test(word));
  const readings = new Map<string, Promise<Reading>>();

  async function read(value: unknown, kind: Kind): Promise<Reading> {
    if (kind === "command") {
      const { lineText, readCommand } = await import("./kinds/command.ts");
      const alone = lineText(value);
      const joined = lineText(value, args.args);
      const reading = await readCommand(joined, place.home, findLooking && ((line) => findLooking(line, call)));
      // With `args` beside it, a rule may be written for the program alone or for the whole command.
      if (alone === joined) return reading;
      return { ...reading, hitBy: merge([reading, await readCommand(alone, place.home)]).hitBy };
    }
    const entries: unknown[] = Array.isArray(value) ? value : [value];
    if (entries.length > MAX_LIST) return unreadable("it has more than 10,000 entries");
    if (kind === "text") return merge(entries.map(readText));
    const { readPath } = kind === "path" ? await import("./kinds/path.ts") : {};
    const readOne = (entry: string) => readPath?.(entry, place, removes) ?? (kind === "sql" ? readSql : readUrl)(entry);
    return merge(
      entries.map((entry) => (typeof entry === "string" ? readOne(entry) : unreadable("it is not a string"))),
    );
  }

  const call: RuleInput = {
    tool,
    args,
    place,
    removes,
    async read(argument, kind) {
      if (!Object.hasOwn(args, argument)) return undefined;
      const key = `${kind} ${argument}`;
      if (!readings.has(key)) readings.set(key, read(args[argument], kind));
      return readings.get(key);
    },
    readAll(kind) {
      const reading = readings.get(kind) ?? read([...textsIn(args, "", kind)], kind);
      readings.set(kind, reading);
      return reading;
    },
  };
  return call;
}

/** The paths that a call's arguments name, as they are spelt. */
export function pathsIn(args: JsonObject): string[] {
  return [...textsIn(args, "", "path")];
}

function* textsIn(value: unknown, name: string, kind: Kind): Generator<string> {
  if (Array.isArray(value)) for (const item of value) yield* textsIn(item, name, kind);
  if (isObject(value)) for (const [key, item] of Object.entries(value)) yield* textsIn(item, key, kind);
  if (typeof value === "string" && inferKind(name) === kind) yield value;
}

const REMOVING = /^(move|mv|rename|delete|remove|rm|rmdir|trash|unlink)$/;
const VARIABLES = /^(env|environment)$/i;
const WORKING_FOLDER = /^(cwd|(work|working)?[-_]?dir(ectory)?)$/i;

export function propertiesOf(tool: Tool): JsonObject {
  return fieldsOf(tool.inputSchema.properties);
}

/** The real folders that a command may start in. */
export function workingFolders({ args, place }: RuleInput): string[] {
  const given = Object.entries(args).find(([name, value]) => WORKING_FOLDER.test(name) && typeof value === "string");
  return targetsOf(String(given?.[1] ?? "."), place);
}

/** Whether a rule on a command limits this argument even without naming it. */
export function isContextArgument(argument: string): boolean {
  return argument === "args" || VARIABLES.test(argument) || WORKING_FOLDER.test(argument);
}

/** The arguments that change what a command does, which an `allow` on it must name: another folder, or variables. */
export function findContextArguments({ args, place }: RuleInput): { argument: string; kind: Kind }[] {
  const usual = [place.workspace, place.folder].flatMap((folder) => targetsOf(folder, place));
  return Object.entries(args).flatMap(([argument, value]): { argument: string; kind: Kind }[] => {
    if (VARIABLES.test(argument)) return Object.keys(value ?? {}).length ? [{ argument, kind: "text" }] : [];
    if (!WORKING_FOLDER.test(argument)) return [];
    const isUsual = typeof value === "string" && targetsOf(value, place).every((path) => usual.includes(path));
    return isUsual ? [] : [{ argument, kind: "path" }];
  });
}
