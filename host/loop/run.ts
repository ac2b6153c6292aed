import type { Limits } from "../../config/types.ts";
import type { Part } from "../core/content.ts";
import type { Ending, InputEntry } from "../core/entries.ts";
import type { Mode } from "../core/mode.ts";
import type { Model } from "../core/model.ts";
import type { Catalog } from "../core/tool.ts";
import type { CallScope } from "../gate/call-scope.ts";
import type { EventQueue } from "./event-queue.ts";

/** Everything that the loop is given. It knows the features of the host only through these. */
export interface Run extends CallScope {
  delegator?: Run;
  events: EventQueue;
  /** The model, and then its fallbacks. */
  models: [Model, ...Model[]];
  limits: Limits;
  context: { resultTokens: number; compactAt?: number };
  /** The workspace to name in place of the session's own. A service's worker may have it at another path. */
  workspace?: string;
  /** The user's addition to the system prompt. */
  instructions?: string;
  /** The tools as they are now, or why the run cannot go on. It waits for servers that are starting. */
  listTools(): Promise<Catalog | Ending>;
  /** The same without that wait, if a server is still starting whose tools are remembered. They cannot be called. */
  rememberedTools(): Promise<Catalog | Ending> | undefined;
  /** The mode as it is now. The user may change it at any moment. */
  mode(): Mode;
  /** The mode that the user has chosen for the session, as against the config's. */
  chosenMode?(): Mode | undefined;
  /** A message on the mode and what is allowed, unless the last one that the model was `told` still holds. */
  permissionsUpdate(told: string | undefined): Promise<string | undefined>;
  /** Warns the user, unless this session has had that warning, or one on that topic. */
  warnOnce(message: string, topic?: string): void;
  /** Takes the messages that the user has sent since the run began. */
  inbox?(): Part[][];
  /** The memory files of the folders that the last calls touched, if the model lacks them. */
  folderNotes?(): Promise<InputEntry[]>;
  /** For a subagent: the ending, if a run above it has reached a spending limit. */
  overspent?(): Ending | undefined;
}

export function currentModel({ models, journal }: Run): Model {
  return models[journal.state.run.fallbacks] ?? models[0];
}
