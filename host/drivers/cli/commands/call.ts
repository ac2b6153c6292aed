import type { Command } from "commander";
import { type JsonObject, stringifyJson } from "../../../base/json.ts";
import { textOf } from "../../../core/content.ts";
import type { Asker } from "../../../core/question.ts";
import type { Tool } from "../../../core/tool.ts";
import { validateArguments } from "../../../gate/validate.ts";
import { ARGUMENTS_HELP, fitArguments, parseCallArguments, usageOf } from "../call-arguments.ts";
import { commandLine } from "../command-line.ts";
import { EXIT_CODES } from "../run/ending.ts";
import { addConfigFlag } from "../run/flags.ts";
import { isInteractive, print, report, reportWarnings } from "../terminal.ts";
import { verboseOption } from "../verbose.ts";
import { withTools } from "../with-host.ts";

type Options = { config?: string; workspace?: string; readOnly?: boolean; json?: boolean };

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("<tool>", "its name, such as files__read_file")
    .argument("[arguments...]", ARGUMENTS_HELP)
    .option("--read-only", "refuse a tool that is not marked read-only")
    .option("--json", "print the result as JSON")
    .addOption(verboseOption())
    .addHelpText("after", "\nTyping the call is your approval of it. A deny rule and the hooks still hold.")
    .action((name: string, words: string[], options: Options) => {
      const typed = parseCallArguments(words);
      return withTools(options, async (host, signal) => {
        const ask: Asker = async (question) => (await import("../ask.ts")).askOnTerminal(question, host.config, signal);
        const how = {
          signal,
          onEvent: reportWarnings,
          readOnly: options.readOnly,
          // A mode is about the model's calls, and this one is the user's own.
          mode: "ask" as const,
          ask: isInteractive() ? ask : undefined,
        };
        const tool = (await host.catalog({ readOnly: how.readOnly, mode: how.mode })).tools.get(name);
        const args = fitArguments(typed, tool);
        const { content, isError = false, structured, halt } = await host.call(name, args, { ...how, onAsk: "allow" });
        if (options.json) print(stringifyJson({ content, isError, structured }));
        else if (isError && halt?.reason === "server_failed") report("error", halt.message);
        else if (isError) report("error", host.mask(await forTerminal(textOf(content), tool, args, options)));
        else print(textOf(content).replace(/\n$/, ""));
        if (isError) process.exitCode = halt?.reason === "server_failed" ? EXIT_CODES.server_failed : 1;
      });
    });
}

/** The gate answers unfit arguments with the tool's JSON Schema, which is for a model. A person gets a line of usage. */
async function forTerminal(error: string, tool: Tool | undefined, args: JsonObject, options: Options): Promise<string> {
  if (!tool || error !== (await validateArguments(tool.inputSchema, args))) return error;
  const { config, workspace } = options;
  const schema = commandLine(["tools", tool.name, "--json"], { config, workspace });
  return `${error.split("\n", 1)[0]}\nUsage: ${usageOf(tool)}\nFor the whole schema, run: ${schema}`;
}
