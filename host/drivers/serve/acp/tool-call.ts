import { resolve } from "node:path";
import type { ToolCall, ToolCallContent, ToolCallLocation, ToolKind } from "@agentclientprotocol/sdk";
import { expandHome } from "../../../../config/paths.ts";
import type { Config } from "../../../../config/types.ts";
import type { JsonObject } from "../../../base/json.ts";
import { createMask } from "../../../base/secrets.ts";
import { inferKind, wordsOf } from "../../../gate/rules/kinds/reading.ts";
import { pathBaseOf } from "../../../gate/rules/path-resolution.ts";
import { passagesOf, serverOf } from "../../../runtime/write-guard/write-arguments.ts";
import { describeCall } from "../../describe.ts";
import type { Preview } from "../../preview/call.ts";
import { previewDiff } from "../../preview/diff.ts";

export interface EditorCall {
  tool: string;
  arguments: JsonObject;
}

const MAX_LOCATIONS = 20;

/** By the words of a tool's own name. It only picks an icon: the rules never see it. */
const KINDS: [ToolKind, RegExp][] = [
  ["delete", /^(delete|remove|forget)$/],
  ["move", /^(move|rename)$/],
  ["edit", /^(edit|write|patch)$/],
  ["search", /^(search|find|grep|glob|recall)$/],
  ["fetch", /^(fetch|download)$/],
  ["read", /^(read|list|get|view|skill)$/],
  ["execute", /^(run|exec|execute)$/],
  ["think", /^(plan|think|thinking)$/],
];

/** By the call's own arguments, which its event carries too. */
const changes = new WeakMap<JsonObject, Preview["change"]>();

/** Reads the file that a call is about to change. By the time that the call's event is heard, it may have. */
export function rememberChange(call: EditorCall, config: Config): void {
  changes.set(call.arguments, previewDiff(call, config, createMask(config.secrets))?.change);
}

/** A call as an editor draws it. Its content is its diff, if it has one. */
export function toolCallOf(toolCallId: string, call: EditorCall, config: Config): ToolCall {
  const locations = locationsOf(call, config);
  const content = diffsOf(call, locations[0]?.path);
  const words = wordsOf(call.tool.split("__").at(-1) ?? "");
  const named = KINDS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
  const kind = content.length > 0 ? "edit" : (named ?? "other");
  const shown = Object.entries(call.arguments).filter(([name]) => content.length === 0 || inferKind(name) === "path");
  const title = describeCall(call.tool, Object.fromEntries(shown));
  return { toolCallId, title, name: call.tool, kind, locations, content, rawInput: call.arguments };
}

function locationsOf(call: EditorCall, config: Config): ToolCallLocation[] {
  const server = serverOf(call, config);
  const { folder, remote } = pathBaseOf(server, config);
  if (!server || remote) return [];
  return Object.entries(call.arguments)
    .flatMap(([name, value]) => (name !== "cwd" && inferKind(name) === "path" ? value : []))
    .filter((path) => typeof path === "string")
    .slice(0, MAX_LOCATIONS)
    .map((path) => ({ path: resolve(folder, expandHome(path, config.env)) }));
}

/** Of the whole file where its old content is known, and otherwise of the passages that the call names. */
function diffsOf(call: EditorCall, path: string | undefined): ToolCallContent[] {
  if (!path) return [];
  const change = changes.get(call.arguments);
  const passages = change ? [{ old_text: change.before, new_text: change.after }] : passagesOf(call);
  // An editor draws a diff with no old text as a new file, but this one could not be read and may be overwritten.
  if (!change && changes.has(call.arguments) && passages.some(({ old_text }) => !old_text)) return [];
  return passages.map(({ old_text, new_text }) => ({
    type: "diff",
    path,
    oldText: old_text || null,
    newText: new_text,
  }));
}

/** Editors read a call's text as Markdown, and this text is a server's or a model's. */
export function verbatim(text: string): ToolCallContent {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return { type: "content", content: { type: "text", text: `${fence}\n${text.trimEnd()}\n${fence}` } };
}
