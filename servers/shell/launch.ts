import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { withSearchPath } from "../../host/base/search-path.ts";
import type { ServerEnvironment } from "../environment.ts";

/** Linux takes 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 120_000;

/** Nobody is there to answer a prompt, quit a pager or close an editor. `NO_COLOR` is not set, since it fails tests of colour. */
const UNATTENDED = {
  TERM: "dumb",
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
};

/** One stream for stdout and stderr keeps their order. The command gets a shell of its own, so its errors quote only it. */
const RUN = 'exec "$0" -c "$1" </dev/null 2>&1';

/**
 * Node's pipes are sockets, on which `> /dev/stderr` fails. bash can put a real pipe in between. `cat` ignores signals
 * from its very start, since a quick command's sandbox can send SIGTERM before `cat` has run at all.
 */
const THROUGH_A_PIPE =
  '[ -e /dev/fd/1 ] && command -v cat >/dev/null && { trap "" TERM INT HUP; exec > >(exec cat); trap - TERM INT HUP; }';

/** Starts a command in bash, or in sh where there is no bash. */
export function launch(host: ServerEnvironment, command: string, cwd: string): ReturnType<ServerEnvironment["spawn"]> {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Error(`The command is over ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`);
  }
  const folder = resolve(host.cwd, cwd);
  if (!existsSync(folder) || !statSync(folder).isDirectory()) throw new Error(`cwd ${folder} is not a folder.`);
  const bash = findBash(withSearchPath(host.env).PATH ?? "");
  const shell = bash ?? (process.platform === "win32" ? "sh" : "/bin/sh");
  const script = bash ? `${THROUGH_A_PIPE}; ${RUN}` : RUN;
  // With a socket for its input, bash takes itself for a remote login and reads ~/.bashrc.
  const args = [...(bash ? ["--norc"] : []), "-c", script, shell, command];
  return host.spawn(shell, args, { cwd: folder, env: { ...host.env, ...UNATTENDED } });
}

function findBash(searchPath: string): string | undefined {
  const name = process.platform === "win32" ? "bash.exe" : "bash";
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}
