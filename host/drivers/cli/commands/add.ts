import { dirname } from "node:path";
import type { Command } from "commander";
import { entryFault } from "../../../../config/edit/check-entry.ts";
import { rebaseServer } from "../../../../config/edit/rebase.ts";
import { replaceTokens } from "../../../../config/import/tokens.ts";
import { splitCommand } from "../../../../config/import/transport.ts";
import { withoutEmpty } from "../../../base/data.ts";
import { UsageError } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/json.ts";
import { commandLine } from "../command-line.ts";
import { addToConfig, fileToEdit } from "../edit-config.ts";
import { collect } from "../run/flags.ts";
import { print, report } from "../terminal.ts";

interface Options {
  config?: string;
  builtin?: string;
  env?: string[];
  header?: string[];
  optional?: boolean;
}

const EXAMPLES = `
Examples:
  maitre add browser -- npx -y @playwright/mcp
  maitre add github https://api.githubcopilot.com/mcp/ -H 'Authorization: Bearer \${GITHUB_TOKEN}'
  maitre add web --builtin web`;

function parsePairs(items: string[] | undefined, form: RegExp, advice: string): JsonObject | undefined {
  const pairs = items?.map((item) => {
    const [, name, value] = form.exec(item) ?? [];
    if (!name) throw new UsageError(advice);
    return [name, value ?? `\${${name}}`];
  });
  return pairs && Object.fromEntries(pairs);
}

function readTarget(words: string[], { builtin, env, header }: Options): JsonObject {
  const [first, ...rest] = words;
  const isUrl = !builtin && /^\w+:\/\//.test(first ?? "");
  if (isUrl ? env : header) throw new UsageError("--header is for a server with a URL, and --env for any other.");
  if (builtin) return { builtin, args: first === undefined ? undefined : words };
  if (first === undefined)
    throw new UsageError("Say how to reach it: maitre add NAME URL, or maitre add NAME -- COMMAND…");
  if (/^(localhost|[\w-]+(\.[\w-]+)+)(:\d+(\/|$)|\/(mcp|sse)\/?$)/.test(first))
    throw new UsageError(`A URL needs its scheme: write https://${first} or http://${first}.`);
  if (isUrl && rest.length > 0) throw new UsageError("A URL takes no further arguments. For a header, use --header.");
  if (isUrl) return { url: first };
  const [command, ...args] = rest.length === 0 ? splitCommand(first) : words;
  return { command, args: args.length > 0 ? args : undefined };
}

async function add(name: string, words: string[], options: Options): Promise<void> {
  const file = fileToEdit(options.config);
  const given = withoutEmpty({
    ...readTarget(words, options),
    env: parsePairs(options.env, /^(\w+)(?:=(.*))?$/s, "Write --env as NAME=VALUE, or as NAME to pass yours on."),
    headers: parsePairs(options.header, /^([^:=]+)[:=]\s*(.*)$/s, 'Write --header as "Name: value".'),
    optional: options.optional,
  });
  const server = rebaseServer(given, process.cwd(), dirname(file));
  const fault = entryFault(name, server);
  if (fault) throw new UsageError(`Cannot add "${name}". ${fault}`);
  await addToConfig(file, [[name, server]]);
  print(`Added "${name}" to ${file}. Try it with \`${commandLine(["check"], { config: options.config })}\`.`);
  const tokens = new Map<string, string>();
  replaceTokens(name, { fields: server, notes: [] }, tokens);
  if (tokens.size > 0)
    report("warning", "The entry seems to hold a credential. Move it to .env, and write ${VAR} in its place.");
}

export function define(command: Command): void {
  command
    .usage("[options] <name> (<url> | -- <command...>)")
    .argument("<name>", "the server's name, which its tools start with")
    .argument("[target...]", "a URL, or after -- a command")
    .option("--builtin <name>", "a bundled server, in place of a URL or a command")
    .option("-e, --env <name=value>", "a variable for the command (repeatable)", collect)
    .option("-H, --header <header>", 'a header for the URL, as "Name: value" (repeatable)', collect)
    .option("--optional", "go on without the server if it does not start")
    .option("--config <file>", "the file to edit")
    .showHelpAfterError("A command goes after --, as in: maitre add browser -- npx -y @playwright/mcp")
    .addHelpText("after", EXAMPLES)
    .action(add);
}
