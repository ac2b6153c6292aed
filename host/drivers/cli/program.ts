import { Command, CommanderError } from "commander";
import { didYouMean } from "../../base/did-you-mean.ts";
import { UsageError } from "../../base/errors.ts";
import { VERSION } from "../../base/package.ts";
import { isInteractive } from "./terminal.ts";

type Listed = [description: string, load: () => Promise<{ define(command: Command): void }>];

/** By their headings in the help. A command's module is loaded only when it is named, or for completion. */
const COMMANDS: Record<string, Record<string, Listed>> = {
  "Run an agent:": {
    chat: ["talk with the agent (the default on a terminal)", () => import("./commands/chat.ts")],
    run: ["do one task", () => import("./commands/run.ts")],
    resume: ["carry on a session", () => import("./commands/resume.ts")],
    approve: ["answer what a waiting session asks", () => import("./commands/approve.ts")],
    batch: ["do many tasks, here or on Temporal", () => import("./commands/batch.ts")],
    worker: ["do tasks from Temporal", () => import("./commands/worker.ts")],
  },
  "Set it up:": {
    init: ["write a starter agent.yaml", () => import("./commands/init.ts")],
    search: ["find servers in the registry", () => import("./commands/search.ts")],
    install: ["install a server, a bundle or a plugin", () => import("./commands/install.ts")],
    update: ["move what is installed to its newest version", () => import("./commands/update.ts")],
    add: ["add a server to agent.yaml", () => import("./commands/add.ts")],
    remove: ["remove a server or a plugin from agent.yaml", () => import("./commands/remove.ts")],
    import: ["take the servers from another host's config", () => import("./commands/import.ts")],
    trust: ["consent to this folder's agent.yaml", () => import("./commands/trust.ts")],
    check: ["validate agent.yaml and start each server", () => import("./commands/check.ts")],
    models: ["list the models, with their prices and windows", () => import("./commands/models.ts")],
    lock: ["pin the servers' tools in agent.lock", () => import("./commands/lock.ts")],
    login: ["sign in to a server with OAuth", () => import("./commands/login.ts")],
    logout: ["forget a server's tokens", () => import("./commands/logout.ts")],
    completion: ["print the completion script for bash, zsh or fish", () => import("./commands/completion.ts")],
  },
  "Look at the tools:": {
    tools: ["list the tools, with their verdicts and token costs", () => import("./commands/tools.ts")],
    call: ["call a tool with no model", () => import("./commands/call.ts")],
    explain: ["say which rule decides a call", () => import("./commands/explain.ts")],
    resources: ["list or read the servers' resources", () => import("./commands/resources.ts")],
    prompts: ["list or read the servers' prompts", () => import("./commands/prompts.ts")],
  },
  "Look back:": {
    sessions: ["list, show, fork or remove sessions", () => import("./commands/sessions.ts")],
    diff: ["show what a session has changed", () => import("./commands/diff.ts")],
    undo: ["roll the workspace's files back", () => import("./commands/undo.ts")],
    report: ["write a session as an HTML page", () => import("./commands/report.ts")],
    test: ["run test cases for the agent", () => import("./commands/test.ts")],
  },
  "Serve others:": {
    serve: ["be an MCP server, an editor's agent, or a team's service", () => import("./commands/serve.ts")],
    server: ["run a bundled server on stdio", () => import("./commands/server.ts")],
  },
};

const NAMES = [...Object.values(COMMANDS).flatMap(Object.keys), "help"];

const EXAMPLES = `
Examples:
  maitre init                              write agent.yaml
  maitre run "Summarise README.md"         do one task
  maitre explain shell__run '{"command":"git push"}'
  maitre run --help                        the options of a command`;

/** Arguments that name no command are a prompt and its flags, for the chat or for a run. */
async function withCommand(args: string[]): Promise<string[]> {
  const [first = "", second] = args;
  if (NAMES.includes(first) || ["-h", "--help", "-V", "--version"].includes(first)) return args;
  const hint = didYouMean(first, NAMES);
  if (first === "redo" && second === undefined) throw new UsageError("To take the last undo back: maitre undo --redo");
  const standsAlone = second === undefined || second.startsWith("-");
  if (/^[\w:][\w:-]*$/.test(first) && (standsAlone || hint)) {
    throw new UsageError(
      `Unknown command "${first}".${hint} See maitre --help, or use it as a prompt: maitre run ${first}`,
    );
  }
  const late = first.startsWith("-") && (await import("./late-command.ts")).findLateCommand(args, NAMES);
  if (late) return late;
  return [isInteractive() && process.stdout.isTTY ? "chat" : "run", ...args];
}

export async function runProgram(given: string[]): Promise<void> {
  const args = await withCommand(given);
  const wanted = args[0] === "help" ? args[1] : args[0];
  const program = new Command("maitre")
    .description("Runs an agent with the MCP servers that agent.yaml declares.")
    .usage("[command] [options]")
    .version(VERSION)
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the options.")
    .addHelpText("after", EXAMPLES)
    .exitOverride();
  for (const [group, commands] of Object.entries(COMMANDS)) {
    for (const [name, [description, load]] of Object.entries(commands)) {
      const command = program.command(name).description(description).helpGroup(group);
      if (name === wanted || wanted === "completion") (await load()).define(command);
    }
  }
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}
