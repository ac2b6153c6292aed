import { lstatSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { fieldsOf, listOf, mapValues, type Path } from "../../host/base/data.ts";
import { encodeText } from "../../host/base/decode.ts";
import { didYouMean } from "../../host/base/did-you-mean.ts";
import { UsageError } from "../../host/base/errors.ts";
import { isObject, type JsonObject } from "../../host/base/json.ts";
import { packagePath } from "../../host/base/package.ts";
import { realPath } from "../../host/base/paths.ts";
import { EMPTY_FOLDER, isEmptyFolder, updateFile } from "../../host/base/replace-file.ts";
import { readTextFile } from "../../host/base/text-file.ts";
import { translateServer } from "../import/server.ts";
import { localFileOf } from "../layers/find.ts";
import { looksLikeServer, nameFault, serverBlocks, valueAt } from "../read/outline.ts";
import { parseConfig } from "../read/parse.ts";
import { consentToEdit, giveConsent } from "../trust/index.ts";
import { findPowers } from "../trust/powers.ts";
import type { Rule } from "../types.ts";
import { keepOutOfGit } from "./git-exclude.ts";
import { formatRule, ruleData } from "./rule-text.ts";
import { addAt, removeAt, wrapInMergeKey } from "./splice/splice.ts";
import { schemaLine } from "./starter.ts";

const LOCAL_HEADING = "# Your own settings for this folder, laid over those that everyone shares.\n";

/** An edit: what the file should then say, and the ways to try of making its text say so. */
interface Edit {
  expected: unknown;
  ways: ((text: string) => string)[];
}

type Plan = (data: JsonObject) => Edit;

/** A copy in which the value at a path is replaced, or with `undefined` removed. */
export function withValue(data: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const changed = Object.entries({ ...fieldsOf(data), [key]: withValue(fieldsOf(data)[key], rest, value) });
  return Object.fromEntries(changed.filter(([, item]) => item !== undefined));
}

/** A block whose last server was removed reads as nothing, and means an empty map. */
function comparable(data: unknown): unknown {
  return isObject(data) ? mapValues(data, comparable) : (data ?? {});
}

interface EditOptions {
  /** Keeps the file's inode, to which a running sandbox's guard is tied. */
  inPlace?: boolean;
  /** Makes the file if there is none. */
  create?: boolean;
  /** The config, if the file is its local layer. */
  main?: string;
}

/** Edits the file as it is under its lock, and says whether it had to create it. */
export async function applyEdit(file: string, task: string, plan: Plan, options: EditOptions = {}) {
  const { inPlace, create, main = file } = options;
  if (realPath(main) === realPath(packagePath("agent.yaml"))) {
    throw new UsageError(
      `Cannot ${task}: ${main} ships with maitre. Run \`maitre init\` in your project for one of your own.`,
    );
  }
  if (isEmptyFolder(file)) throw new UsageError(`Cannot edit ${file}: ${EMPTY_FOLDER}`);
  let created = false;
  async function change(current: Buffer | null): Promise<Buffer> {
    created = create === true && !current && !lstatSync(file, { throwIfNoEntry: false });
    const before = created ? { text: main === file ? schemaLine(file) : LOCAL_HEADING } : readTextFile(file);
    const text = editedText(before.text, file, task, plan);
    // Consent comes first, so that no run finds the new text without it.
    if (created && main === file) await giveConsent(file, await findPowers(file, { [file]: text }), process.env);
    else await consentToEdit(main, { layer: file, before: before.text, after: text }, process.env);
    return encodeText({ ...before, text });
  }
  await updateFile(file, change, { inPlace });
  return { created };
}

/** Gives only a text that has been read back, and found to differ in the intended way and no other. */
function editedText(before: string, file: string, task: string, plan: Plan): string {
  const { data } = parseConfig(before, file);
  if (!isObject(data ?? {})) throw new UsageError(`${file}:1:1: Expected a map with keys such as model and servers.`);
  const { expected, ways } = plan(fieldsOf(data));
  for (const way of ways) {
    try {
      const text = way(before);
      if (isDeepStrictEqual(comparable(parseConfig(text, file).data), comparable(expected))) return text;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
  }
  throw new UsageError(`Cannot ${task} without changing more of ${file}, as through a YAML anchor. Edit it by hand.`);
}

export function serverPaths(data: JsonObject): Map<string, Path> {
  const inBlock = (block: Path) =>
    Object.keys(fieldsOf(valueAt(data, block))).map((name): [string, Path] => [name, [...block, name]]);
  return new Map(serverBlocks(data).flatMap(inBlock));
}

function pathOf(data: JsonObject, name: string, file: string): Path {
  const paths = serverPaths(data);
  const path = paths.get(name);
  if (path) return path;
  const hint = didYouMean(name, paths.keys()) || (paths.size > 0 ? ` It has ${[...paths.keys()].join(", ")}.` : "");
  throw new UsageError(`${file} has no server "${name}".${hint}`);
}

/** The servers of a file by name, as written. */
export function serversIn(file: string): Map<string, unknown> {
  const data = fieldsOf(parseConfig(readTextFile(file).text, file).data);
  return new Map([...serverPaths(data)].map(([name, path]) => [name, valueAt(data, path)]));
}

/** Adds servers, written as given, after the last one: all of them or none. A missing file is created, and trusted. */
export function addServers(file: string, servers: [name: string, server: JsonObject][]): Promise<{ created: boolean }> {
  const plan: Plan = (data) => {
    for (const [name] of servers) {
      const taken =
        serverPaths(data).has(name) && `${file} already has a server "${name}". Remove it, or use another name.`;
      const fault = taken || nameFault(name);
      if (fault) throw new UsageError(fault);
    }
    const [block = ["servers"]] = serverBlocks(data);
    return {
      expected: withValue(data, block, { ...fieldsOf(valueAt(data, block)), ...Object.fromEntries(servers) }),
      ways: [(text) => servers.reduce((grown, [name, server]) => addAt(grown, block, { [name]: server }), text)],
    };
  };
  return applyEdit(file, "add a server", plan, { create: true });
}

export async function removeServer(file: string, name: string): Promise<void> {
  await applyEdit(file, `remove "${name}"`, (data) => {
    const path = pathOf(data, name, file);
    return { expected: withValue(data, path, undefined), ways: [(text) => removeAt(text, path)] };
  });
}

/**
 * Appends to a server's `allow` in a config's local file. If that file declares the server, a first `allow` would
 * make the default `deny`, so the one that held is written too.
 */
export async function addAllowRule(
  main: string,
  server: string,
  rule: Rule,
  how?: { inPlace: boolean },
): Promise<void> {
  const [file, item] = [localFileOf(main), ruleData(rule)];
  const plan: Plan = (data) => {
    const path = serverPaths(data).get(server);
    if (!path) {
      const [block = ["servers"]] = serverBlocks(data);
      const entry = { allow: [item] };
      return {
        expected: withValue(data, [...block, server], entry),
        ways: [(text) => addAt(text, block, { [server]: entry })],
      };
    }
    const written = fieldsOf(valueAt(data, path));
    if (listOf(written.allow).some((other) => isDeepStrictEqual(other, item)))
      return { expected: data, ways: [String] };
    const allow = [...listOf(written.allow), item];
    const held =
      "allow" in written || written.default || !looksLikeServer(written)
        ? undefined
        : (translateServer(written).fields.default ?? "auto");
    const keepDefault = (text: string) => (held ? addAt(text, path, { default: held }) : text);
    return {
      expected: withValue(data, path, { ...written, allow, ...(held ? { default: held } : {}) }),
      ways: [
        (text) => keepDefault(addAt(text, [...path, "allow"], [item])),
        // The list belongs to another server, so this one gets a copy.
        (text) => keepDefault(addAt(removeAt(text, [...path, "allow"]), path, { allow })),
        // Other servers refer to this one, or it is itself an alias.
        (text) => keepDefault(addAt(wrapInMergeKey(text, path), path, { allow })),
      ],
    };
  };
  await applyEdit(file, `add \`${formatRule(rule)}\` to the allow list of "${server}"`, plan, {
    ...how,
    create: true,
    main,
  });
  await keepOutOfGit(file);
}
