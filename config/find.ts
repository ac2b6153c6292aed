import { dirname, join } from "node:path";
import { packagePath } from "./package.ts";
import { kindAt, realPath, resolvePath, userConfigFolder } from "./paths.ts";
import type { Env } from "./types.ts";

export const CONFIG_NAMES = ["agent.yaml", "agent.yml"];

export interface FoundConfig {
  file: string;
  /** Only a `folder`'s file needs consent: it may have come with a clone. */
  origin: "given" | "folder" | "user" | "package";
}

export function configIn(folder: string): string | undefined {
  return CONFIG_NAMES.map((name) => join(folder, name)).find((file) => kindAt(file) === "file");
}

/** The file of the nearest folder above that has one. It is never used, but a user in a subfolder may think that it is. */
export function configAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  return parent === folder ? undefined : (configIn(parent) ?? configAbove(parent));
}

/** The file given, else the workspace's, else the user's, else the package's. Never a parent folder's. */
export function findConfig(options: { config?: string; workspace: string; env: Env }): FoundConfig {
  const { config, workspace, env } = options;
  if (config !== undefined) return { file: resolvePath(workspace, config, env), origin: "given" };
  const local = configIn(workspace);
  if (local) {
    const isIn = (folder: string) => realPath(folder) === realPath(workspace);
    if (isIn(userConfigFolder(env))) return { file: local, origin: "user" };
    return { file: local, origin: isIn(packagePath()) ? "package" : "folder" };
  }
  const own = configIn(userConfigFolder(env));
  return own ? { file: own, origin: "user" } : { file: packagePath("agent.yaml"), origin: "package" };
}
