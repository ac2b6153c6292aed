import { Command, CommanderError } from "commander";
import { UsageError } from "../../config/errors.ts";
import { didYouMean } from "../../config/nearest.ts";
import { VERSION } from "../../config/package.ts";
import { isInteractive } from "./terminal.ts";

/** Each has a module in `commands/`, which is loaded only when it is named. */
const COMMANDS: Record<string, Record<string, string>> = {
  "Run an agent:": {
    chat: "talk with the agent (the default on a terminal)",
    run: "do one task",
    resume: "carry on a session",
    approve: "answer what a waiting session asks",
    batch: "do many tasks, here or on Temporal",
    worker: "do tasks from Temporal",
  },
  "Set it up:": {
    init: "write a starter agent.yaml",
    add: "add a server to agent.yaml",
    remove: "remove a server from agent.yaml",
    import: "take the servers from another host's config",
    trust: "consent to this folder's agent.yaml",
    check: "validate agent.yaml and start each server",
    lock: "pin the servers' tools in agent.lock",
    login: "sign in to a server with OAuth",
    logout: "forget a server's tokens",
  },
  "Look at the tools:": {
    tools: "list the tools, with their verdicts and token costs",
    call: "call a tool with no model",
    explain: "say which rule decides a call",
    resources: "list or read the servers' resources",
    prompts: "list or read the servers' prompts",
  },
  "Look back:": {
    sessions: "list, show, fork or remove sessions",
    undo: "roll the workspace's files back",
    report: "write a session as an HTML page",
    test: "run test cases for the agent",
  },
  "Serve others:": {
    serve: "be an MCP server, or an editor's agent",
    server: "run a bundled server on stdio",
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
function withCommand(args: string[]): string[] {
  const [first = ""] = args;
  if (NAMES.includes(first) || ["-h", "--help", "-V", "--version"].includes(first)) return args;
  if (/^[\w:][\w:-]*$/.test(first) && (args[1] === undefined || args[1].startsWith("-") || didYouMean(first, NAMES))) {
    throw new UsageError(
      `Unknown command "${first}".${didYouMean(first, NAMES)} See maitre --help, or use it as a prompt: maitre run ${first}`,
    );
  }
  // `maitre --config FILE tools` names its command late.
  if (first === "--config" && NAMES.includes(args[2] ?? "")) return [...args.slice(2), ...args.slice(0, 2)];
  return [isInteractive() && process.stdout.isTTY ? "chat" : "run", ...args];
}

export async function runProgram(given: string[]): Promise<void> {
  const args = withCommand(given);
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
    for (const [name, description] of Object.entries(commands)) {
      const command = program.command(name).description(description).helpGroup(group);
      if (name === wanted) (await import(`./commands/${name}.ts`)).define(command);
    }
  }
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}
