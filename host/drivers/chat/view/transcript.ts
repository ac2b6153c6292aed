import type { JsonObject } from "../../../base/json.ts";
import type { Event } from "../../../core/events.ts";
import { describeCompaction, describeRetry } from "../../describe.ts";
import type { Preview } from "../../preview/call.ts";
import type { Block } from "../screen/display.ts";
import { dim, hang, italic, safe } from "../screen/text.ts";
import { notice } from "./blocks.ts";
import { type CallView, finishedLines, runningLines } from "./call.ts";
import { markdownLines, splitSettled, visibleEnd } from "./markdown.ts";

const THINKING_CHARACTERS = 600;
const THINKING_LINES = 3;
/** A long block would otherwise be parsed again for each of its lines. */
const SPLIT_MS = 50;
const UNFOLDABLE_CALLS = 50;

/** Turns a run's events into finished blocks, and keeps what is still going on. */
export interface Transcript {
  tell(event: Event): void;
  /** The run is over, however it ended. */
  close(): void;
  /** The reply that is streaming, and the calls that are running. */
  live: Block;
  /** Prints the newest call whole, and an older one each time after that. */
  unfold(): void;
  /** The diff of each edit, by its arguments. */
  diffs: WeakMap<JsonObject, Preview>;
  /** The calls whose approvals have shown what they do. */
  previewed: Set<string>;
  /** The files that changed while each call ran, by its id. */
  changed: Map<string, string[]>;
}

export function createTranscript(print: (block: Block) => void): Transcript {
  const calls = new Map<string, CallView>();
  const running = new Set<CallView>();
  const diffs = new WeakMap<JsonObject, Preview>();
  const previewed = new Set<string>();
  const changed = new Map<string, string[]>();
  let finished: CallView[] = [];
  let text = "";
  let thinking = "";
  let loading = "";
  let splitAt = 0;

  function settle(settled: string, open = ""): void {
    if (settled.trim()) print((width) => markdownLines(settled, width));
    text = open;
    thinking = "";
  }

  function stream(delta: string): void {
    text += delta;
    thinking = "";
    if (!delta.includes("\n") || Date.now() - splitAt < SPLIT_MS) return;
    settle(...splitSettled(text.replaceAll("\r\n", "\n")));
    splitAt = Date.now();
  }

  function begin({ call: id, tool, arguments: args, parent = "" }: Extract<Event, { type: "call" }>): void {
    const known = { diff: diffs.get(args), previewed: previewed.delete(id.split("/").at(-1) ?? id) };
    const call: CallView = { tool, arguments: args, began: Date.now(), children: [], ...known };
    calls.set(id, call);
    const above = calls.get(parent);
    if (above) above.children.push(call);
    else running.add(call);
  }

  function end(call: CallView): void {
    if (!running.delete(call)) return;
    finished = [...finished.slice(1 - UNFOLDABLE_CALLS), call];
    print((width) => ["", ...finishedLines(call, width)]);
  }

  function tell(event: Event): void {
    const call = "call" in event ? calls.get(event.call) : undefined;
    loading = event.type === "loading" ? event.text : "";
    switch (event.type) {
      case "notice":
        print(notice("info", event.text));
        break;
      case "thinking":
        thinking = (thinking + event.text).slice(-THINKING_CHARACTERS);
        break;
      case "text":
        stream(event.text);
        break;
      case "call":
        settle(text);
        begin(event);
        break;
      case "progress":
        if (call) call.progress = event;
        break;
      case "call_result":
        if (call) end(Object.assign(call, { result: event, changed: changed.get(event.call) }));
        break;
      case "retry":
        settle("");
        print(notice("warning", describeRetry(event)));
        break;
      case "compaction":
        print(notice("done", describeCompaction(event)));
        break;
      case "usage":
        settle(text);
        break;
      default:
        event.type satisfies "session" | "question" | "server" | "warning" | "loading" | "result";
    }
  }

  return {
    tell,
    diffs,
    previewed,
    changed,
    close() {
      settle(text);
      loading = "";
      for (const each of [calls, running, previewed, changed]) each.clear();
    },
    live(width) {
      if (loading) return ["", ...hang("  ", dim(safe(loading)), width)];
      const thought = thinking.trim()
        ? ["", ...hang("  ", dim(italic(safe(thinking.trim()))), width).slice(-THINKING_LINES)]
        : [];
      const work = [...running].flatMap((call) => runningLines(call, width));
      return [...thought, ...markdownLines(visibleEnd(text), width), ...(work.length > 0 ? ["", ...work] : [])];
    },
    unfold() {
      const call = finished.pop();
      print(
        call ? (width) => ["", ...finishedLines(call, width, true)] : notice("info", "There is no call to unfold."),
      );
    },
  };
}
