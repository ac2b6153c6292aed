import { styleText } from "node:util";
import { escapeControls } from "../../base/escape-controls.ts";
import type { Event } from "../../core/events.ts";

export type Style = "bold" | "dim" | "italic" | "underline" | "strikethrough" | "red" | "green" | "yellow" | "cyan";

/** Whether a person can be asked: they see stderr and type on stdin. */
export function isInteractive(): boolean {
  // Making `process.stdin` is slow, and a run mostly has no use for it.
  return process.stderr.isTTY === true && process.stdin.isTTY === true;
}

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  const coloured = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return coloured ? styleText(style, text, { validateStream: false }) : text;
}

/** A line on stdout. A terminal gets it without control characters, and a pipe gets it as it is. */
export function print(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? escapeControls(text) : text}\n`);
}

/** A line on stderr. */
export function report(level: "error" | "warning" | "info", message: string): void {
  const label = { error: paint("red", "error: "), warning: paint("yellow", "warning: "), info: "" }[level];
  process.stderr.write(`${label}${escapeControls(message)}\n`);
}

/** A listener that prints warnings, and ignores all other events. */
export function reportWarnings(event: Event): void {
  if (event.type === "warning") report("warning", event.message);
}

/** One line from the person at the terminal, or `undefined` if input ends or the signal aborts first. */
export async function readLine(prompt: string, signal?: AbortSignal, isSecret = false): Promise<string | undefined> {
  if (signal?.aborted || process.stdin.readableEnded) return undefined;
  const { createInterface } = await import("node:readline");
  // The terminal's own line editing stays on, so Ctrl-C is still a signal.
  // For a secret, readline takes the terminal over, and with no output it shows nothing.
  const lines = createInterface({ input: process.stdin, terminal: isSecret, historySize: 0, signal });
  process.stderr.write(prompt);
  const line = await new Promise<string | undefined>((resolve) => {
    lines.once("close", () => resolve(undefined));
    lines.once("line", (typed) => {
      resolve(typed.trim());
      lines.close();
    });
  });
  if (isSecret) process.stderr.write("\n");
  return line;
}

export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test((await readLine(`${question} [y/N] `, signal)) ?? "");
}
