import { isObject } from "../../base/json.ts";
import { pathWithin, realPath } from "../../base/paths.ts";
import { compileGlob } from "./glob.ts";
import { inferKind, kindOf, wordsOf } from "./kinds/reading.ts";
import { entryOf, fold, isFolder, MAX_PATH, reachOf } from "./path-resolution.ts";
import { type RuleInput, workingFolders } from "./rule-input.ts";
import type { NamedPath } from "./shell/files.ts";
import { builtinOf, type ToolPolicy } from "./tool-policy.ts";

const MAX_MENTIONS = 20_000;
/** Names that rules take for text, but that often hold a path. */
const PATH_LIKE = /^(target|output|from|to)$/;

/** Why a call needs approval for touching the files that steer maitre, if it does. */
export async function touchesOwnFiles(
  call: RuleInput,
  policy: ToolPolicy,
  ownFiles: string[],
): Promise<string | undefined> {
  const { place, tool } = call;
  if (place.remote || ownFiles.length === 0 || (tool.readOnly && builtinOf(policy.server))) return undefined;
  let own: { file: string; paths: string[] }[] | undefined;
  let count = 0;
  for await (const { spelling, folder, whole, only = "*" } of mentionsIn(call, policy)) {
    if (++count > MAX_MENTIONS) return "It names too many files to check that none is one of maitre's own.";
    own ??= ownFiles.map((file) => ({ file, paths: [file, realPath(file), entryOf(file, place)].map(fold) }));
    const reach = reachOf(spelling, { ...place, folder }).map(fold);
    for (const { file, paths } of own) {
      const shown = pathWithin(place.workspace, file) || file;
      if (reach.some((path) => paths.some((ownPath) => isAtOrUnder(ownPath, path)))) {
        return `It touches ${shown}, which is one of maitre's own files.`;
      }
      if (whole && reach.some((path) => paths.some((ownPath) => takesAlong(path, only, ownPath)))) {
        return `It moves or deletes a folder that holds ${shown}, which is one of maitre's own files.`;
      }
    }
  }
  return undefined;
}

/** Whether removing all that is named like `glob` in a folder would take a path, or something in it. */
function takesAlong(folder: string, glob: string, path: string): boolean {
  return isAtOrUnder(folder, path) && (isFolder(path) || path.split(/[/\\]/).some(compileGlob(fold(glob))));
}

function isAtOrUnder(folder: string, path: string): boolean {
  return path.startsWith(folder) && pathWithin(folder, path) !== undefined;
}

/** All that a call may mean as a path. */
export async function* mentionsIn(call: RuleInput, policy: ToolPolicy): AsyncGenerator<NamedPath> {
  const conditions = [...policy.allow, ...policy.ask, ...policy.deny].flatMap((rule) => rule.conditions);
  for (const [name, value] of Object.entries(call.args)) {
    const kinds = [inferKind(name), ...conditions.filter(({ argument }) => argument === name).map(kindOf)];
    yield* pathsIn(value, kinds.includes("path") ? "path" : name, call);
    if (!kinds.includes("command")) continue;
    const [{ lineText }, { parseLine }, { filesNamed }] = await Promise.all([
      import("./kinds/command.ts"),
      import("./shell/line.ts"),
      import("./shell/files.ts"),
    ]);
    const line = parseLine(lineText(value, call.args.args) ?? lineText(value) ?? "", call.place.home);
    yield* filesNamed(line, workingFolders(call), call.place);
  }
}

/** Paths may sit deep in an argument, as in `edits: [{ path }]`. */
function* pathsIn(value: unknown, name: string, call: RuleInput): Generator<NamedPath> {
  if (Array.isArray(value)) for (const item of value) yield* pathsIn(item, name, call);
  if (isObject(value)) for (const [key, item] of Object.entries(value)) yield* pathsIn(item, key, call);
  if (typeof value !== "string" || value.length > MAX_PATH) return;
  const kind = inferKind(name);
  const isPath = kind === "path" || PATH_LIKE.test(wordsOf(name).at(-1) ?? "");
  if (isPath || (kind === "url" && /^file:/i.test(value))) {
    yield { spelling: value, folder: call.place.folder, whole: call.removes };
  }
}
