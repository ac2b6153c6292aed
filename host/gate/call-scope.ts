import type { JsonObject } from "../base/json.ts";
import type { Mask } from "../base/secrets.ts";
import type { Flags } from "../core/entries.ts";
import type { Event } from "../core/events.ts";
import type { Label } from "../core/flow.ts";
import type { Journal } from "../core/journal.ts";
import type { Hook, Rules } from "../core/policy.ts";
import type { Asker, Grant } from "../core/question.ts";
import type { Catalog, Tool } from "../core/tool.ts";

/** What a call needs of the run that it is part of. */
export interface CallScope {
  session: string;
  /** For a subagent: when the user's own session began. A file that has changed since then is news to it too. */
  rootBegan?: number;
  /** For a subagent: the scope of the run that started it. */
  delegator?: CallScope;
  journal: Journal;
  signal: AbortSignal;
  emit(event: Event): void;
  mask: Mask;
  rules: Rules;
  hooks: readonly Hook[];
  approvals: Approvals;
  /** The tools that the model was last shown. */
  catalog: Catalog;
  /** The most that the model sees of one result. */
  resultTokens: number;
  /** The same for one that outlives compaction, such as a skill, which is of little use without its middle. */
  keptTokens?: number;
}

/** Shared by a run and all of its subagents. */
export interface Approvals {
  /** When set, it answers in place of `ask`. */
  onAsk?: Flags["onAsk"];
  ask?: Asker;
  grants(): readonly Grant[];
  grant(grant: Grant, scope: "session" | "always"): Promise<void>;
}

/** A call with its tool, or with the `fault` that kept it from being resolved to one. */
export type Call = {
  id: string;
  name: string;
  args: JsonObject;
  readOnly: boolean;
  parent?: string;
  /** The change that it waits with, if someone else has since changed its file so that this cannot go in. */
  outdatedChange?: string;
} & ({ tool: Tool; fault?: undefined } | { tool?: undefined; fault: string });

/** `sandboxed` and `labels` are as its verdict has them. */
export type KnownCall = Call & { tool: Tool; sandboxed?: true; labels?: Label[] };

/** A step that did not complete: a question waits for a later answer, or the run's signal has aborted. */
export type Suspended = { kind: "waiting" } | { kind: "aborted" };
