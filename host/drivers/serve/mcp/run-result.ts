import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Event, RunResult } from "../../../core/events.ts";
import { costLine, describeCall, describeRetry } from "../../describe.ts";
import { describeStop } from "../describe-stop.ts";
import type { Caller } from "./service.ts";

/** Well within the minute after which most clients give up on a silent call. */
const HEARTBEAT_MS = 10_000;

type Untold = "text" | "thinking" | "call_result" | "question" | "compaction" | "server" | "notice" | "loading";

/** Tells the client of a run's progress, until `stop` is called. */
export function reportProgress(caller: Caller, warn: (text: string) => void) {
  let message = "Starting";
  const say = (text = message) => {
    message = text;
    caller.progress({ message });
  };
  const heartbeat = setInterval(say, HEARTBEAT_MS);
  function onEvent(event: Event): void {
    if (event.type === "session") say(`Session ${event.session}, with ${event.model}`);
    else if (event.type === "call") say(describeCall(event.tool, event.arguments));
    else if (event.type === "progress") say(event.message);
    else if (event.type === "usage") say(`Turn ${event.turns}`);
    else if (event.type === "retry") say(describeRetry(event));
    else if (event.type === "warning") warn(event.message);
    else event.type satisfies Untold | "result";
  }
  return { onEvent, stop: () => clearInterval(heartbeat) };
}

/** The session is in the text too, as many clients show their model nothing else. */
export function toolResultOf(result: RunResult, link?: string): CallToolResult {
  const { text, session, stop, output, denied, error } = result;
  const refused = [...new Set(denied.map(({ tool }) => tool))];
  const notes = [
    stop !== "completed" && describeStop(result, link),
    refused.length > 0 && `Calls to these tools were refused: ${refused.join(", ")}.`,
    `[${stop} · ${costLine(result)}]`,
  ];
  const texts = [text, notes.filter(Boolean).join("\n")].filter(Boolean);
  return {
    content: texts.map((text) => ({ type: "text", text })),
    structuredContent: { text, session, stop, output, error },
    isError: stop !== "completed",
  };
}
