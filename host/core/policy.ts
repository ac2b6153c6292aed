import type { JsonObject } from "../base/json.ts";
import type { Part } from "./content.ts";
import type { Label, Sources } from "./flow.ts";
import type { Grant } from "./question.ts";
import type { Tool, ToolResult } from "./tool.ts";

/** The user's rules, as one run applies them. */
export interface Rules {
  /**
   * `grants` are the session's own approvals. They turn an `ask` into an `allow`, but never for maitre's own files.
   * With the session's `flow`, the flow rule applies too, and the verdict has the call's labels.
   */
  judge(tool: Tool, args: JsonObject, grants?: readonly Grant[], flow?: FlowView): Promise<Verdict>;
  /** A tool's labels. A single call's may differ, by its arguments. */
  labelsOf(tool: Tool): Label[];
  /** The verdict on every call to a tool, or `depends` if arguments decide. A `deny` tool is not shown to the model. */
  toolVerdict(tool: Tool): "allow" | "ask" | "deny" | "depends";
  /** Rules that match none of these tools, or that name an argument which their tool lacks. */
  warnings(tools: Iterable<Tool>): string[];
}

/** What the flow rule needs to know of a session. */
export interface FlowView {
  sources: Sources;
  /** Whether the model was given the URL with this `linkKey`. */
  knows(key: string): boolean;
}

export interface Verdict {
  verdict: "allow" | "ask" | "deny";
  /** The rule behind it, as written: `deny: run: { command: "git push *" }`, `default: auto`, `--read-only`. */
  rule: string;
  file?: string;
  line?: number;
  /** A sentence for the user and the model. For a `deny`, it says what is allowed instead. */
  reason: string;
  /** For an `ask`: what would run without approval, for a model that has nobody to ask. */
  instead?: string;
  /** For an `ask`: the narrowest useful rule that covers the call, if a grant could help. */
  grant?: Grant;
  /** For an `ask`: whether writing `grant` to the `allow` list would let the call run. */
  always?: boolean;
  /** For an `ask`: a wider grant, for the commands that start as this one does, or for its tool within the workspace. */
  prefix?: Grant;
  /** For an `ask`: the mode in which the call would need no approval. */
  unaskedIn?: "edit";
  /** For an `allow`: it holds only if the command runs in `auto` mode's sandbox. */
  sandboxed?: true;
  labels?: Label[];
  /** From `explain` alone: the call would need approval in a session that has read untrusted and private results. */
  askedByFlow?: true;
}

/** Code that is consulted at fixed points of a run: the user's hook commands, checkpoints, the output schema. */
export interface Hook {
  /** Its promise never rejects: a hook that breaks says so in its outcome. */
  consult(hookInput: HookInput, signal: AbortSignal): Promise<HookOutcome | undefined>;
}

export type HookInput = { session: string } & (
  | { event: "start" }
  | { event: "prompt"; prompt: Part[] }
  | { event: "beforeTool"; tool: Tool; arguments: JsonObject }
  /** A call that is not read-only has passed the gate, and is about to run. */
  | { event: "beforeWrite"; call: { id: string; tool: Tool; args: JsonObject } }
  /** That call and its hooks are over, however it ended. */
  | { event: "afterWrite"; call: { id: string } }
  | { event: "afterTool"; tool: Tool; arguments: JsonObject; result: ToolResult }
  /** The run has stopped to wait for an answer. */
  | { event: "question"; details: JsonObject }
  /** `blocked` is how often hook commands have sent the model back since the user's last message. */
  | { event: "stop"; text: string; blocked: number }
);

export interface HookOutcome {
  /** The reason to refuse the prompt or call, to withhold the result, or to send the model back to work. */
  block?: string;
  /** The command that gave `block`, at a `stop`. */
  stopHook?: string;
  arguments?: JsonObject;
  result?: ToolResult;
  /** A note for the model. */
  context?: string;
  /** The reason to end the run. */
  stop?: string;
  /** The reason to end the run as a failure. */
  error?: string;
  /** For the user alone. */
  warning?: string;
}
