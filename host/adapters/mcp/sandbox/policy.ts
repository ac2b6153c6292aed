import { existsSync, mkdirSync } from "node:fs";
import { delimiter, dirname, isAbsolute } from "node:path";
import { toolCacheFolder } from "../../../../config/paths.ts";
import type { Config, SandboxConfig, ServerConfig } from "../../../../config/types.ts";
import { attempt, UsageError } from "../../../base/errors.ts";
import { isWithin } from "../../../base/paths.ts";
import type { Spawn } from "../../../core/system.ts";
import { credentialPaths } from "./credentials.ts";
import { findGitControls } from "./git.ts";
import type { Filter } from "./network/filter.ts";
import { parentsOf, realPathSoFar } from "./paths.ts";
import { privateTemp } from "./temp.ts";

export interface Area {
  /** With no symbolic link in it. */
  path: string;
  access: "write" | "read" | "none";
}

/** What a sandbox allows, in terms that fit any platform. Whatever no area covers can be read. */
export interface Policy {
  /** Outer ones first. The last area that holds a path decides. */
  areas: Area[];
  /** maitre's own files and what git runs, where they lie in a writable area. They may not exist yet. */
  guarded: string[];
  /** Whether it has the machine's whole network. */
  network: boolean;
  /** Its way to the hosts that it may reach, if they are listed. */
  filter?: Filter;
  /** Makes the server's own temporary folder. */
  temp(): string;
  /** Where the server is started from. These stay readable even in a folder that the sandbox replaces, such as /tmp. */
  needed: string[];
  /** The folders of the user's PATH. */
  programs: string[];
  stateFolder: string;
}

export function policyOf(spawn: Spawn, { transport }: ServerConfig, sandbox: SandboxConfig, config: Config): Policy {
  if (sandbox.write.includes("/")) {
    throw new UsageError(`its sandbox cannot write in /. List the folders that it needs in sandbox.write.`);
  }
  const pattern = [...sandbox.write, ...sandbox.read, ...sandbox.hide].find(
    (path) => path.includes("*") && !existsSync(path),
  );
  if (pattern)
    throw new UsageError(`its sandbox takes paths, not patterns. Name the files or their folder: ${pattern}`);
  // Only what exists can be opened up or covered.
  for (const path of sandbox.write) if (!existsSync(path)) mkdirSync(path, { recursive: true });
  mkdirSync(config.stateFolder, { recursive: true, mode: 0o700 });
  const toolCache = toolCacheFolder(config.userEnv);
  attempt(() => mkdirSync(toolCache, { recursive: true, mode: 0o700 }));

  const secrets = [config.stateFolder, toolCache, ...config.envFiles];
  const writable = areasAt(sandbox.write, "write");
  const hidden = areasAt([...sandbox.hide, ...secrets], "none");
  const programs = (config.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const started =
    "url" in transport ? [] : [transport.cwd, ...transport.args, "command" in transport ? transport.command : ""];
  const credentials = areasAt(credentialPaths(config.env), "none").filter(
    ({ path }) => existsSync(path) && !path.startsWith("/dev/"),
  );
  // A credential that the server is given by its path, as `--key=PATH` or in `env`, is meant for it.
  const given = [...started, ...("env" in transport ? Object.values(transport.env) : [])]
    .map((word) => word.replace(/^-[\w-]+=/, ""))
    .filter(isAbsolute);
  const meant = areasAt(given, "read").filter(
    ({ path }) => accessAt(path, ordered(credentials, writable)) === "none" && accessAt(path, hidden) !== "none",
  );
  const named = ordered(credentials, meant, areasAt(sandbox.read, "read"), writable, hidden);
  const gitControls = findGitControls([config.workspace, ...sandbox.write], config.env.HOME);
  // git replaces its config by a rename, which a mount would prevent, so one that is named gets no area of its own.
  const areas = named.filter(
    ({ path, access }) =>
      !(access === "write" && gitControls.includes(path) && accessAt(dirname(path), named) === "write"),
  );

  const inWritable = (path: string) => [path, dirname(path)].some((each) => accessAt(each, areas) === "write");
  const runByGit = gitControls.filter(
    (path) => accessAt(path, areas) === "write" && !writable.some((area) => area.path === path),
  );
  const guarded = [...config.ownFiles.map(realPathSoFar).filter(inWritable), ...runByGit];
  return {
    areas: ordered(areas, areasAt(guarded, "read"), hidden),
    guarded,
    network: sandbox.network === true,
    temp: () => privateTemp(spawn, config.env.TMPDIR || "/tmp"),
    needed: [config.workspace, config.folder, config.env.HOME ?? "", ...programs, ...started, ...sandbox.read]
      .concat(Array.isArray(sandbox.network) ? process.execPath : [])
      .filter(isAbsolute),
    programs,
    stateFolder: config.stateFolder,
  };
}

/** The same policy, but that nothing in the workspace can be written. */
export function withoutWorkspace(policy: Policy, workspace: string): Policy {
  const folder = realPathSoFar(workspace);
  const opened = policy.areas.filter(({ path, access }) => access === "write" && isWithin(folder, path));
  const paths = [...opened.map(({ path }) => path), ...(accessAt(folder, policy.areas) === "write" ? [folder] : [])];
  return {
    ...policy,
    areas: ordered(policy.areas, areasAt(paths, "read")),
    guarded: policy.guarded.filter((path) => !isWithin(folder, path)),
  };
}

export function accessAt(path: string, areas: Area[]): Area["access"] {
  return areas.findLast((area) => isWithin(area.path, path))?.access ?? "read";
}

/** The writable folders above an area. Were one renamed, the next sandbox would find something else at the area's path. */
export function pinnedFolders(areas: Area[]): string[] {
  const above = new Set(areas.flatMap(({ path }) => parentsOf(path)));
  return [...above].filter((folder) => accessAt(folder, areas) === "write");
}

/** Outer areas first. Of two at one path, the one from the later list is kept. */
export function ordered(...lists: Area[][]): Area[] {
  const byPath = new Map(lists.flat().map((area) => [area.path, area]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

export function areasAt(paths: string[], access: Area["access"]): Area[] {
  return paths.map((path) => ({ path: realPathSoFar(path), access }));
}
