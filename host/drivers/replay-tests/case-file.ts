import { dirname } from "node:path";
import { isPair, visit } from "yaml";
import { kindAt, resolvePath } from "../../../config/paths.ts";
import { collectProblems, type Problems } from "../../../config/read/problems.ts";
import { dataOf, keyOf, locate, parseSource, type Source } from "../../../config/read/source.ts";
import { validate } from "../../../config/read/validate.ts";
import type { Config, Location } from "../../../config/types.ts";
import { oneLine } from "../../base/clip.ts";
import type { Path } from "../../base/data.ts";
import { UsageError } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { readTextFile } from "../../base/text-file.ts";
import { chooseAgent } from "../../runtime/run-settings.ts";
import { type CaseFields, caseSchema } from "./case-schema.ts";

const MAX_CASES = 1000;
const TEXT_KEYS = ["name", "prompt", "setup", "text", "notText", "matches"];

/** `files`, where it names a folder, is absolute. */
export interface Case extends CaseFields {
  /** Unique in its file. By default, the start of the prompt. */
  name: string;
  at: Location;
}

/** Reads one case, a list of them, or several documents of either. Throws all that is wrong as one `UsageError`. */
export function readCases(file: string, config: Config): Case[] {
  const cases: Case[] = [];
  const documents = documentsOf(readTextFile(file).text, file);
  gatherErrors(documents, (document) => {
    const source = parseSource(document, file);
    keepSpellings(source);
    const problems = collectProblems(source);
    for (const [path, value] of itemsOf(dataOf(source))) {
      const fields = validate(caseSchema, value, path, problems);
      if (!fields) continue;
      const name = nameFor(fields, cases);
      if (fields.name && name !== fields.name) problems.error([...path, "name"], "An earlier case has this name.");
      cases.push({
        ...fields,
        ...checkNamed(fields, path, { file, config, problems }),
        name,
        at: locate(source, path),
      });
      if (cases.length > MAX_CASES) throw tooMany(file);
    }
    problems.settle();
  });
  if (cases.length > 0) return cases;
  throw new UsageError(`${file}:1:1: There is no case here. One is: { prompt: "2 + 2?", expect: { text: "4" } }`);
}

/** Goes on past a `UsageError`, so that the user hears of them all at once. */
export function gatherErrors<Item, Value>(items: Item[], read: (item: Item) => Value): Value[] {
  const errors: string[] = [];
  const values = items.flatMap((item) => {
    try {
      return [read(item)];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      errors.push(error.message);
      return [];
    }
  });
  if (errors.length > 0) throw new UsageError([...new Set(errors)].join("\n"));
  return values;
}

function tooMany(file: string): UsageError {
  return new UsageError(`${file} has more than ${MAX_CASES} cases. Split it.`);
}

/** Each document, after as many blank lines as keep it on its own lines. */
function documentsOf(text: string, file: string): string[] {
  const pieces = text.replace(/\r\n?/g, "\n").split(/^(?=---(?:\s|$))/m);
  if (pieces.length > MAX_CASES + 1) throw tooMany(file);
  let lines = 0;
  return pieces.map((piece) => {
    const document = "\n".repeat(lines) + piece.replace(/^%YAML .*/m, "");
    lines += piece.split("\n").length - 1;
    return document;
  });
}

function itemsOf(data: unknown, path: Path = []): [Path, unknown][] {
  if (data === null || data === undefined) return [];
  if (Array.isArray(data)) return data.map((item, index) => [[...path, index], item]);
  const wraps = isObject(data) && Object.keys(data).join() === "cases";
  return wraps ? itemsOf(data.cases, ["cases"]) : [[path, data]];
}

/** Undoes YAML's type guessing where text is meant: `text: 1.10` looks for "1.10". */
function keepSpellings({ document }: Source): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      const keys = ancestors.filter(isPair).map(keyOf);
      const [first = "", second = ""] = keys[0] === "cases" ? keys.slice(1) : keys;
      const isContent = first === "files" && second !== "";
      const isSought = second === "files" && typeof node.value === "number";
      const isText = TEXT_KEYS.includes(first === "expect" ? second : first) || isContent || isSought;
      if (role !== "key" && isText && typeof node.value !== "string") node.value = node.source;
    },
  });
}

function nameFor({ name, prompt }: CaseFields, earlier: Case[]): string {
  const wanted = name ?? oneLine(prompt, 80);
  const taken = new Set(earlier.map((other) => other.name));
  let free = wanted;
  for (let copy = 2; taken.has(free); copy++) free = `${wanted} (${copy})`;
  return free;
}

/** Checks that the agent and the folder which a case names exist, and gives the folder's whole path. */
function checkNamed(
  { agent, files }: CaseFields,
  path: Path,
  { file, config, problems }: { file: string; config: Config; problems: Problems },
): Pick<Case, "files"> {
  try {
    chooseAgent(config, agent);
  } catch (error) {
    problems.error([...path, "agent"], (error as UsageError).message);
  }
  if (typeof files !== "string") return { files };
  const folder = resolvePath(dirname(file), files, config.env);
  if (kindAt(folder) !== "folder") {
    problems.error([...path, "files"], `${folder} is not a folder. Name one, or give a map of names to contents.`);
  }
  return { files: folder };
}
