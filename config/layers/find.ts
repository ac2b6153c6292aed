import { dirname } from "node:path";
import { fieldsOf, listOf } from "../../host/base/data.ts";
import { UsageError } from "../../host/base/errors.ts";
import { realPath } from "../../host/base/paths.ts";
import { readTextFile } from "../../host/base/text-file.ts";
import { configIn, originOf } from "../find.ts";
import { kindAt, resolvePath, stemOf, userConfigFolder } from "../paths.ts";
import { parseConfig } from "../read/parse.ts";
import { formatLocation, locate, type Source } from "../read/source.ts";
import type { Env } from "../types.ts";

const MAX_FILES = 50;

/** One of the files that a config is merged from, or a config given as an object. */
export interface Layer {
  data: unknown;
  source?: Source;
  /** A file that `extends` names has the role of the one that names it. */
  role: "user" | "project" | "local";
  /** The lock file that pins the servers that it declares. */
  lockFile?: string;
}

export type FileLayer = Layer & { file: string; text: string; source: Source };

interface LayerOptions {
  env: Env;
  /** Lay the file over the user's own config. */
  withUser?: boolean;
  /** Texts to take in place of what these files hold. */
  texts?: Record<string, string>;
}

export function localFileOf(file: string): string {
  return `${stemOf(file)}.local.yaml`;
}

export function lockFileOf(file: string): string {
  return `${stemOf(file)}.lock`;
}

/** The files of a config, lowest first. Each comes after those that it extends, and only once. */
export function findLayers(main: string, { env, withUser, texts = {} }: LayerOptions): FileLayer[] {
  const layers: FileLayer[] = [];
  const seen = new Set<string>();
  const exists = (file: string) => Object.hasOwn(texts, file) || kindAt(file) === "file";

  function add(file: string, kind: Pick<Layer, "role" | "lockFile">, above: string[]): void {
    const real = realPath(file);
    if (seen.has(real)) return;
    seen.add(real);
    const text = texts[file] ?? readTextFile(file).text;
    const { source, data } = parseConfig(text, file);
    const chain = [...above, real];
    for (const [index, name] of listOf(fieldsOf(data).extends).entries()) {
      const fault = (message: string) =>
        new UsageError(`${formatLocation(locate(source, ["extends", index]))}: extends: ${message}`);
      if (typeof name !== "string" || name === "") throw fault("Expected the path of a file, or a list of them.");
      if (/\$\{|^\w+:\/\//.test(name)) throw fault("It takes no variable and no URL. Write the path of a file.");
      const base = resolvePath(dirname(file), name, env);
      if (!exists(base)) throw fault(`There is no file ${base}. The path is relative to this file.`);
      if (chain.includes(realPath(base))) throw fault(`${base} would extend itself. Remove one link of the circle.`);
      if (seen.size >= MAX_FILES) throw fault(`A config has at most ${MAX_FILES} files. Merge some.`);
      add(base, kind, chain);
    }
    layers.push({ file, text, source, data, ...kind });
  }

  const own = withUser ? configIn(userConfigFolder(env)) : undefined;
  for (const file of own ? [own, main] : [main]) {
    const [isOwn, local] = [originOf(file, env) === "user", localFileOf(file)];
    add(file, { role: isOwn ? "user" : "project", lockFile: lockFileOf(file) }, []);
    if (exists(local)) add(local, { role: isOwn ? "user" : "local", lockFile: lockFileOf(local) }, []);
  }
  return layers;
}
