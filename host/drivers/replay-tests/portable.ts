import { homedir, tmpdir } from "node:os";
import { dirname } from "node:path";
import { KNOWN_TOKEN } from "../../../config/credentials.ts";
import type { Config } from "../../../config/types.ts";
import { isObject } from "../../base/json.ts";
import { realPath } from "../../base/paths.ts";
import { createMask } from "../../base/secrets.ts";

/** Takes values between this machine and a recording. */
export interface Translator {
  /** Without secrets, and with names in place of this machine's folders. */
  portable<Value>(value: Value): Value;
  /** With today's folders in place of the names. */
  local<Value>(value: Value): Value;
  /** Portable, and also without what differs from run to run: the form in which requests are compared. */
  steady<Value>(value: Value): Value;
}

const UNSTEADY: [RegExp, string][] = [
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "<id>"],
  [/\b\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?(?!\d)/g, "<date>"],
  [/\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (\w{3} \d\d|\d\d \w{3}) \d{4}( [\d:]{8} GMT([+-]\d{4}( \(.*?\))?)?)?/g, "<date>"],
  [/\b[12]\d{12}\b/g, "<date>"],
  [/(<maitre:tmp>|(?<![\w.>/-])\/tmp)\/[\w.-]+/g, "<temporary>"],
  [/(?<=The workspace is <maitre:workspace> \()\w+/g, "<platform>"],
  // A case's `setup` may make a repository, and a replay does not run it.
  [/\n\nWhen it began, git was .*/g, ""],
];

export function createTranslator({ workspace, folder, env, secrets }: Config): Translator {
  const mask = createMask(secrets);
  const places = { workspace, config: folder, home: env.HOME || env.USERPROFILE || homedir(), tmp: tmpdir() };
  const names = new Map<string, string>();
  for (const [name, path] of Object.entries(places)) {
    // These two are the same on any machine.
    if (path === "/tmp" || path === dirname(path)) continue;
    for (const spelling of [path, realPath(path), encodeURI(path)]) {
      if (!names.has(spelling)) names.set(spelling, `<maitre:${name}>`);
    }
  }
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((path) => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  // In JSON, a path may follow the `n` of a line break.
  const paths = new RegExp(`(?<=^|[^\\w.>-]|\\\\[nt])(?:${escaped.join("|")})(?![\\w-])`, "g");

  const portable = (text: string) =>
    mask(text)
      .replace(KNOWN_TOKEN, "[secret]")
      .replace(paths, (path) => names.get(path) ?? path);
  const local = (text: string) =>
    text.replace(/<maitre:(workspace|config|home|tmp)>/g, (_, name: keyof typeof places) => places[name]);
  const steady = (text: string) => UNSTEADY.reduce((rest, [form, name]) => rest.replace(form, name), portable(text));
  return {
    portable: (value) => rewrite(value, portable),
    local: (value) => rewrite(value, local),
    steady: (value) => rewrite(value, steady),
  };
}

/** A copy in which every text has been changed, also the keys. */
function rewrite<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value) as Value;
  if (Array.isArray(value)) return value.map((item) => rewrite(item, change)) as Value;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), rewrite(item, change)])) as Value;
}
