import { Worker } from "node:worker_threads";
import { messageOf } from "../../../config/errors.ts";
import { packagePath } from "../../../config/package.ts";
import { isObject, textOf } from "../../core/content.ts";
import { type CallContext, errorResult, type ToolResult, textResult } from "../../core/tool.ts";
import { clipLine } from "../clip.ts";
import type { CallOutcome, Script, ScriptMessage } from "./protocol.ts";

const CLOCK_INTERVAL_MS = 50;
const LISTED_CALLS = 20;

export interface ScriptLimits {
  /** The script's own time. Waiting for a tool or an approval does not count. */
  seconds: number;
  memoryMegabytes: number;
  calls: number;
}

type Ending = Exclude<ScriptMessage, { type: "call" }>;
type Call = Extract<ScriptMessage, { type: "call" }>;

/** Runs a script to its end. It returns only when the calls that the script began have ended too. */
export async function runScript(code: string, limits: ScriptLimits, context: CallContext): Promise<ToolResult> {
  context.signal.throwIfAborted();
  const workerData: Script = { code, memoryMegabytes: limits.memoryMegabytes };
  const worker = new Worker(packagePath("dist/entries/script.js"), { workerData, env: {}, execArgv: [] });
  const calls: Promise<MadeCall>[] = [];
  let clock: NodeJS.Timeout | undefined;
  const over = new AbortController();

  const ending = await new Promise<Ending>((resolve) => {
    function end(ending: Ending): void {
      over.abort();
      resolve(ending);
    }
    const fail = (text: string) => end({ type: "failed", text });

    async function serve(call: Call): Promise<MadeCall> {
      const result = await makeCall(call, context);
      if (result.halt) fail(result.halt.message);
      else worker.postMessage(outcomeOf(call.id, result));
      return {
        summary: clipLine(`${call.name} ${call.json.slice(0, 200)}`, 160),
        isError: result.isError,
        halt: result.halt,
      };
    }

    worker.on("message", (message: ScriptMessage) => {
      if (over.signal.aborted) return;
      if (message.type !== "call") end(message);
      else if (calls.length < limits.calls) calls.push(serve(message));
      else fail(`It tried to make more than ${limits.calls} calls. Split the work.`);
    });
    worker.on("error", (error) => fail(messageOf(error)));
    context.signal.addEventListener("abort", () => fail("It was interrupted."), { signal: over.signal });
    // The clock is read from outside, since a busy script never yields.
    clock = setInterval(() => {
      if (worker.performance.eventLoopUtilization().active < limits.seconds * 1000) return;
      fail(`It computed for longer than its time limit of ${limits.seconds} s. Do less in one script.`);
    }, CLOCK_INTERVAL_MS);
  });

  clearInterval(clock);
  await worker.terminate();
  return conclude(ending, await Promise.all(calls));
}

interface MadeCall extends Pick<ToolResult, "isError" | "halt"> {
  summary: string;
}

async function makeCall({ name, json }: Call, context: CallContext): Promise<ToolResult> {
  const args: unknown = json.startsWith("{") ? JSON.parse(json) : undefined;
  return isObject(args) ? context.call(name, args) : errorResult(`${name} takes one object of named arguments.`);
}

function outcomeOf(id: number, { content, structured, isError = false }: ToolResult): CallOutcome {
  return { id, isError, text: isError || structured === undefined ? textOf(content) : JSON.stringify(structured) };
}

/** A failed script may have changed things, so the model is told what it had done. */
function conclude(ending: Ending, calls: MadeCall[]): ToolResult {
  const halt = calls.find((call) => call.halt)?.halt;
  if (ending.type === "returned") {
    return textResult(ending.text || `The script returned nothing. Calls made: ${calls.length}.`);
  }
  const listed = calls
    .slice(-LISTED_CALLS)
    .map(({ summary, isError }) => `- ${summary}: ${isError ? "failed" : "done"}`);
  const last = calls.length > listed.length ? `, of which the last ${listed.length}` : "";
  const account = calls.length === 0 ? ["It made no calls."] : [`Calls made: ${calls.length}${last}:`, ...listed];
  return { ...errorResult([`The script failed. ${ending.text}`, ...account].join("\n")), ...(halt && { halt }) };
}
