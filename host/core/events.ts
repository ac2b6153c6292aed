import type { JsonObject } from "../base/json.ts";
import type { FinishedEntry, StopReason } from "./entries.ts";
import type { Question } from "./question.ts";
import type { ServerStatus } from "./server.ts";
import type { Denial, Progress } from "./tool.ts";
import type { Usage } from "./usage.ts";

/** What a run reports as it goes. The library, the JSON output and the chat all read this one stream. */
export type Event =
  | { type: "session"; session: string; model: string; workspace: string }
  | { type: "text" | "thinking"; text: string }
  /** Once for each call, when it starts or is refused. `parent` is the call that made it. */
  | { type: "call"; call: string; tool: string; arguments: JsonObject; parent?: string }
  | ({ type: "progress"; call: string } & Progress)
  | CallResultEvent
  | { type: "question"; call: string; question: Question }
  /** A request failed and is made again. Discard any text that arrived since the last `usage`. */
  | { type: "retry"; attempt: number; delayMs: number; message: string; fallback?: string }
  | { type: "compaction"; tier: "stubs" | "summary" | "messages"; before: number; after: number }
  | ({ type: "server" } & ServerStatus)
  /** After each reply: the run's totals so far, and the size of the conversation in tokens. */
  | { type: "usage"; turns: number; usage: Usage; cost: number | null; contextTokens: number }
  /** For the user. The CLI prints it on stderr, in every output format. */
  | { type: "warning"; message: string }
  /** What is done before the model can answer, such as a download. A `notice` stays, and each `loading` replaces the last. */
  | { type: "notice" | "loading"; text: string }
  | RunResult;

export interface CallResultEvent {
  type: "call_result";
  call: string;
  tool: string;
  status: FinishedEntry["status"];
  isError: boolean;
  /** As the model sees it. */
  text: string;
  durationMs: number;
  parent?: string;
  /** The call has an app, which the page of `maitre serve http` shows. */
  app?: true;
}

export interface RunResult<Output = unknown> {
  type: "result";
  session: string;
  stop: StopReason;
  text: string;
  turns: number;
  usage: Usage;
  cost: number | null;
  durationMs: number;
  denied: Denial[];
  pending: { call: string; tool: string; arguments: JsonObject; question: Question }[];
  servers: Record<string, ServerStatus["status"]>;
  /** The validated value, under an output schema. */
  output?: Output;
  error?: string;
}
