import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { UsageError } from "../../../base/errors.ts";
import { reload } from "../reload.ts";
import { safeLine } from "../screen/text.ts";
import type { Chat } from "../state.ts";
import { table } from "../view/blocks.ts";
import { listServers, showContext, showCost, showTools } from "./inspect.ts";
import { listPrompts, runPrompt } from "./prompts.ts";
import { carryOn, clear, compact, resume, switchModel } from "./session.ts";

interface Command {
  run(chat: Chat, argument: string, signal: AbortSignal): Promise<void> | void;
  /** With this argument it changes nothing, so it need not wait for a run to end. */
  isReadOnly?(argument: string): boolean;
}

const always = () => true;

const COMMANDS: Record<string, Command & { usage?: string; about: string }> = {
  help: { about: "commands and keys", run: help, isReadOnly: always },
  tools: { usage: "[TEXT]", about: "tools and their verdicts", run: showTools, isReadOnly: always },
  servers: {
    usage: "[restart] [NAME]",
    about: "status, stderr, restart",
    run: listServers,
    isReadOnly: (argument) => !argument.includes("restart"),
  },
  model: { usage: "[NAME]", about: "pick or name another model", run: switchModel },
  context: { about: "what fills the window", run: showContext, isReadOnly: always },
  cost: { about: "tokens and cost so far", run: showCost, isReadOnly: always },
  compact: { usage: "[WORDS]", about: "summarise the history, as WORDS ask", run: compact },
  clear: { about: "start a new session", run: clear },
  resume: { usage: "[ID]", about: "take up a past session", run: resume },
  continue: { about: "carry on a stopped run", run: carryOn },
  back: {
    usage: "[N]",
    about: "go back to a message, and edit it",
    run: async (chat, number, signal) => (await import("./back.ts")).goBack(chat, number, signal),
  },
  diff: {
    usage: "[PATH]",
    about: "what this session has changed",
    run: async (chat, path) => (await import("./diff.ts")).showDiff(chat, path),
    isReadOnly: always,
  },
  undo: {
    usage: "[PATH…] [--force]",
    about: "roll the files back, or only some",
    run: async (chat, typed, signal) => (await import("./undo.ts")).undoOrRedo(chat, "undo", typed, signal),
  },
  redo: {
    usage: "[PATH…] [--force]",
    about: "take the last undo back",
    run: async (chat, typed, signal) => (await import("./undo.ts")).undoOrRedo(chat, "redo", typed, signal),
  },
  reload: { about: "apply the config file", run: (chat, _, signal) => reload(chat, signal, "now") },
  exit: { about: "leave", run: (chat) => chat.closing.abort(), isReadOnly: always },
};

const KEYS = [
  ["enter", "send; during a run, queue"],
  ["ctrl+j, \\ enter", "new line"],
  ["↑ ↓", "earlier messages"],
  ["ctrl+r", "search them"],
  ["ctrl+g", "write in $EDITOR"],
  ["@", "attach a file, its lines, a folder or a resource"],
  ["ctrl+v", "attach the clipboard's image"],
  ["!", "run a command in your shell"],
  ["shift+tab", "next mode: ask, edit, auto, plan"],
  ["esc", "interrupt; twice, go back"],
  ["ctrl+o", "unfold the last call, then older ones"],
  ["ctrl+d", "leave"],
];

const ALIASES = new Map([
  ["quit", "exit"],
  ["rewind", "back"],
]);

/** Any name that is not ours is taken for a command's file, a skill, or else a server's prompt. */
export function findCommand(typed: string): Command {
  const name = ALIASES.get(typed) ?? typed.normalize();
  const own = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!own) return { run: (chat, argument, signal) => runOther(chat, name, argument, signal) };
  // Words after a command that only shows something, or leaves, cannot have been meant to change what it does.
  if (own.usage || own.isReadOnly) return own;
  return {
    run(chat, argument, signal) {
      if (argument) throw new UsageError(`/${name} takes nothing after it, so nothing was done. Send it alone.`);
      return own.run(chat, argument, signal);
    },
  };
}

async function runOther(chat: Chat, name: string, argument: string, signal: AbortSignal): Promise<void> {
  const custom = await customCommands(chat);
  const found = custom.find((command) => command.name === name);
  if (found) return (await import("./custom.ts")).runCustom(chat, found, argument, signal);
  const others = [...Object.keys(COMMANDS), ...custom.map((command) => command.name)];
  await runPrompt(chat, { name, argument, others }, signal);
}

async function customCommands(chat: Chat) {
  return (await import("./custom.ts")).listCustom(chat, [...Object.keys(COMMANDS), ...ALIASES.keys()]);
}

async function allCommands(chat: Chat, typed = ""): Promise<{ name: string; usage?: string; about: string }[]> {
  const own = Object.entries(COMMANDS).map(([name, command]) => ({ name, ...command }));
  return [...own, ...(await customCommands(chat)), ...(await listPrompts(chat.host, typed))];
}

export async function completeCommand(chat: Chat, word: string): Promise<AutocompleteItem[]> {
  const typed = word.slice(1);
  const rank = (name: string) => (name === typed ? 0 : name.startsWith(typed) ? 1 : 2);
  return (await allCommands(chat, typed))
    .filter(({ name }) => name === safeLine(name) && (name.startsWith(typed) || name.includes(`:${typed}`)))
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, about }) => ({ value: `/${name} `, label: `/${name}`, description: safeLine(about) }));
}

async function help(chat: Chat): Promise<void> {
  const commands = (await allCommands(chat)).map(({ name, usage = "", about }) => [`/${name} ${usage}`, about]);
  chat.print(table(commands));
  chat.print(table(KEYS));
}
