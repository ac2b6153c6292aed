import { visibleWidth } from "@earendil-works/pi-tui";
import { oneLine } from "../../../base/clip.ts";
import { type JsonObject, stringifyJson } from "../../../base/json.ts";
import { count } from "../../../base/units.ts";
import type { CallResultEvent } from "../../../core/events.ts";
import type { Progress } from "../../../core/tool.ts";
import { formatSeconds } from "../../describe.ts";
import type { Preview } from "../../preview/call.ts";
import { bold, cut, dim, green, hang, red, safe, safeLine, spinner, yellow } from "../screen/text.ts";
import { planLines, previewLines } from "./blocks.ts";

const RESULT_LINES = 3;
/** The end of an error usually says most. */
const ERROR_END_LINES = 5;
const DIFF_LINES = 30;
const CHANGED_FILES = 8;
const LIVE_CHILDREN = 3;
const MAIN_ARGUMENT = /^(agent|command|cmd|pattern|query|url|uri|expression|path|file_?path|prompt|code)$/i;

/** One call as the chat shows it. A subagent's or a script's calls are its children. */
export interface CallView {
  tool: string;
  arguments: JsonObject;
  began: number;
  children: CallView[];
  progress?: Progress;
  /** What it does to a file. */
  diff?: Preview;
  /** Its approval has shown the diff already. */
  previewed?: boolean;
  /** The files that changed while it ran, where no diff says so. The user may have saved some of them. */
  changed?: string[];
  result?: CallResultEvent;
}

export const isPlan = (tool: string) => tool.endsWith("__update_plan");

export function runningLines(call: CallView, width: number): string[] {
  const running = call.children.filter(({ result }) => !result);
  const latest = running.length >= LIVE_CHILDREN ? running : call.children.slice(-LIVE_CHILDREN);
  const children = call.result ? [] : latest.flatMap((child) => runningLines(child, width - 2));
  return [headline(call, width), ...children.map((line) => `  ${line}`)];
}

/** A finished call. What is long is folded, unless it is wanted `whole`. */
export function finishedLines(call: CallView, width: number, whole = false): string[] {
  const { changed = [], diff } = call;
  const lines = resultLines(call, width, whole);
  if (diff || changed.length === 0) return lines;
  const names = whole ? changed : changed.slice(0, CHANGED_FILES);
  const more = changed.length > names.length ? `, and ${changed.length - names.length} more (/diff)` : "";
  return [...lines, ...hang("  ", yellow(`Changed while it ran: ${names.map(safeLine).join(", ")}${more}`), width)];
}

function resultLines(call: CallView, width: number, whole: boolean): string[] {
  function fold(lines: string[], first: number, last = 0): string[] {
    const hidden = lines.length - first - last;
    if (whole || hidden <= 1) return lines;
    return lines.toSpliced(first, hidden, dim(`  … ${hidden} more lines (ctrl+o)`));
  }
  const { result, diff, previewed, tool } = call;
  const children = call.children.filter((child) => whole || hasEdits(child));
  const lines = [
    headline(call, width),
    ...children.flatMap((child) => finishedLines(child, width - 2, whole).map((line) => `  ${line}`)),
  ];
  const text = safe(result?.text ?? "").trimEnd();
  if (result?.isError) return [...lines, ...fold(hang("  ", text, width), RESULT_LINES, ERROR_END_LINES)];
  if (isPlan(tool))
    return text.startsWith("[") && !/^\[[ >]\]/m.test(text) ? [...lines, ...planLines(text, width)] : lines;
  if (diff) {
    const hunks = { ...diff, text: diff.text.split("\n").slice(2).join("\n") };
    return previewed && !whole ? lines : [...lines, ...fold(previewLines(hunks, width), DIFF_LINES)];
  }
  const rows = text === "" ? [] : text.split("\n");
  const wraps = whole || rows.length <= RESULT_LINES;
  const body = wraps
    ? rows.flatMap((row) => hang("  ", dim(row), width))
    : rows.map((row) => dim(cut(`  ${row}`, width)));
  return [...lines, ...fold(body, RESULT_LINES)];
}

function hasEdits({ diff, previewed, result, children }: CallView): boolean {
  return (diff !== undefined && !previewed && !result?.isError) || children.some(hasEdits);
}

function headline(call: CallView, width: number): string {
  const { tool, result, children, began } = call;
  const ms = result?.durationMs ?? Date.now() - began;
  const facts = [
    result ? outcome(call, result) : cut(describeProgress(call.progress), width / 3),
    children.length > 0 && count(children.length, "call"),
    ms >= 100 && formatSeconds(ms),
  ].filter(Boolean);
  const tail = facts.map((fact) => dim(` · ${fact}`)).join("");
  const head = `${mark(result)} ${bold(safeLine(tool))} ${isPlan(tool) ? "" : describeArguments(call)}`.trimEnd();
  return cut(head, width - visibleWidth(tail)) + tail;
}

function mark(result: CallResultEvent | undefined): string {
  if (!result) return spinner();
  if (!result.isError) return green("✓");
  return result.status === "error" || result.status === "invalid" ? red("✗") : yellow("⊘");
}

function outcome({ diff }: CallView, { status }: CallResultEvent): string {
  if (status !== "ok") return status.replace("_", " ");
  const lines = diff?.text.split("\n").slice(2);
  const changed = (sign: string) => sign + lines?.filter((line) => line.startsWith(sign)).length;
  return lines ? `${changed("+")} ${changed("-")}` : "";
}

function describeProgress({ message = "", progress, total }: Progress = {}): string {
  const share = progress !== undefined && total ? `${Math.round((100 * progress) / total)}%` : "";
  return safeLine(`${share} ${oneLine(message, 200)}`);
}

/** The arguments that say what a call is about stand bare. An edit's text is left to its diff. */
function describeArguments({ arguments: args, diff }: CallView): string {
  const shown = Object.entries(args).flatMap(([name, value]) => {
    if (typeof value === "string" && MAIN_ARGUMENT.test(name)) return [safeLine(oneLine(value, 400))];
    return diff ? [] : [dim(safeLine(`${name}=${oneLine(stringifyJson(value), 200)}`))];
  });
  return shown.join(" ");
}
