import { basename, dirname, isAbsolute, join } from "node:path";
import { CONFIG_NAMES } from "./find.ts";
import { localFileOf } from "./layers/find.ts";
import {
  defaultStateFolder,
  INSTALLED_FOLDER,
  installRecordOf,
  kindAt,
  resolvePath,
  toolCacheFolder,
  userConfigFolder,
} from "./paths.ts";
import type { Config, Env, HookConfig, Transport } from "./types.ts";

const SCRIPT = /\.([cm]?[jt]s|tsx|py|sh|bash|zsh|rb|pl|php|lua|go|jar|ps1|jq|awk)$/i;
const INTERPRETER = /^(node|tsx|python[\d.]*|(ba|z|da)?sh|ruby|perl|php|exec|source|\.)$/;

/** The words of a command that are code. A file that is only its data, such as a log or a database, is not. */
function scriptsIn(words: string[], folder: string, env: Env): string[] {
  return words.flatMap((word, index) => {
    const path = resolvePath(folder, word, env);
    if (index === 0) return /[\\/]/.test(word) ? [path] : [];
    const isCode = SCRIPT.test(word) || INTERPRETER.test(basename(words[index - 1] ?? ""));
    const kind = isCode ? kindAt(path) : "folder";
    return kind === "file" || (!kind && SCRIPT.test(word) && (isAbsolute(word) || word.startsWith("."))) ? [path] : [];
  });
}

/** The scripts that a shell line names. It may find too many, which only costs an approval. */
function scriptsOfLine(line: string, folder: string, env: Env): string[] {
  const expanded = line.replace(/\$\{?(\w+)\}?/g, (whole, name) => (env[name] ? `"${env[name]}"` : whole));
  const commands: string[][] = [[]];
  for (const [word] of expanded.matchAll(/(?:"+[^"]*"+|'[^']*'|[^\s"';&|()<>])+|[;&|(\n]/g)) {
    if (/^[;&|(\n]$/.test(word)) commands.push([]);
    else if (!/^\w+=/.test(word)) commands.at(-1)?.push(word.replace(/["']/g, ""));
  }
  return commands.flatMap((words) => scriptsIn(words, folder, env));
}

function serverScripts(transport: Transport, env: Env): string[] {
  if (transport.type !== "stdio") return [];
  const { command, args, cwd } = transport;
  const lines = args.filter((_, index) => /sh$/.test(command) && /^-\w*c$/.test(args[index - 1] ?? ""));
  const words = [command, ...args.filter((arg) => !lines.includes(arg))];
  return [...scriptsIn(words, cwd, env), ...lines.flatMap((line) => scriptsOfLine(line, cwd, env))];
}

/** What `maitre install` keeps for a config, if it has been used there. */
function installedFiles(file: string): string[] {
  const record = installRecordOf(file);
  return kindAt(record) ? [record, join(dirname(file), INSTALLED_FOLDER)] : [];
}

/** The files that steer this run, and those that would steer the next one if they were written. */
export function findOwnFiles(
  config: Omit<Config, "ownFiles" | "secrets" | "warnings">,
  instructions: string[],
): string[] {
  const { file, workspace, env } = config;
  const hookScripts = ({ run, cwd }: HookConfig) =>
    scriptsOfLine(run, cwd, { ...env, MAITRE_WORKSPACE: workspace, PWD: cwd });
  const files = [
    ...config.layers,
    file && localFileOf(file),
    config.lockFile,
    ...config.servers.map(({ lockFile }) => lockFile),
    ...config.envFiles,
    ...config.layers.flatMap(installedFiles),
    ...CONFIG_NAMES.map((name) => join(workspace, name)),
    userConfigFolder(env),
    ...instructions,
    ...Object.values(config.hooks).flatMap((hooks) => hooks.flatMap(hookScripts)),
    ...config.servers.flatMap(({ transport }) => serverScripts(transport, env)),
    config.stateFolder,
    defaultStateFolder(env, workspace),
    toolCacheFolder(config.userEnv),
  ];
  return [...new Set(files.filter((path) => path !== undefined))];
}
