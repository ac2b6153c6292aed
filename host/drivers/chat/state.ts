import { basename } from "node:path";
import { formatModel } from "../../../config/model.ts";
import type { ModelConfig } from "../../../config/types.ts";
import type { Part } from "../../core/content.ts";
import type { Flags } from "../../core/entries.ts";
import type { State } from "../../core/state.ts";
import type { Host } from "../../runtime/api.ts";
import { chooseModel } from "../../runtime/run-settings.ts";
import { SCRIPTED } from "../describe.ts";
import type { Dialogs } from "./input/dialogs.ts";
import type { MessageEditor } from "./input/editor.ts";
import type { Block } from "./screen/display.ts";
import { notice } from "./view/blocks.ts";
import type { Transcript } from "./view/transcript.ts";

/** All that one chat knows. The screen is drawn from it. */
export interface Chat {
  readonly host: Host;
  readonly editor: MessageEditor;
  readonly dialogs: Dialogs;
  readonly transcript: Transcript;
  /** The messages and commands that wait their turn. */
  readonly queue: Job[];
  /** What the user's `!` commands have printed since their last message. */
  readonly shellOutput: Part[];
  /** The chat's own job, which goes before the queue. */
  priorityJob?: Job;
  flags: Flags;
  /** Those of `flags` that came with the session that was last resumed. */
  resumedFlags: Flags;
  model: { name: string; window?: number };
  /** The fold of its session's log. */
  state: State;
  /** The job that is being done: a command, or a message and its run. */
  work?: { began: number; controller: AbortController };
  /** Withdraws the offer to carry out a plan, or a list to pick from, while that is open. */
  offer?: AbortController;
  /** Stands in place of the status line until the next key. */
  hint?: string;
  /** The config file as it was applied, and as the user last saw it. */
  readonly configText: { applied: string; seen: string };
  readonly closing: AbortController;
  print(block: Block): void;
  /** Tells a warning once, though both the host and a run's stream may bring it. */
  warn(event: { message: string }): void;
  redraw(): void;
}

/** A message or a command, with the `text` that was typed. A message has `parts` once its attachments are read. */
export interface Job {
  text: string;
  parts?: Part[];
  /** Shows a message as sent, with what is attached to it. */
  echo?(): void;
  perform(signal: AbortSignal): Promise<void> | void;
}

export function sessionOf({ state }: Chat): string | undefined {
  return state.session?.id;
}

function modelName(model: ModelConfig): string {
  return model.provider === "script" ? `script/${basename(model.name)}` : formatModel(model);
}

/** Opens the model that the next run will use, so that what is wrong with it is known before a message is sent. */
export async function checkModel(chat: Chat): Promise<void> {
  const chosen = chooseModel(chat.host.config, chat.flags);
  const shown: Chat["model"] = { name: modelName(chosen) };
  const isNew = shown.name !== chat.model.name;
  chat.model = shown;
  if (isNew && chosen.provider === "script") chat.print(notice("info", SCRIPTED));
  const model = await chat.host.model(chat.flags);
  // A local server is asked for its window, and may be slow to say.
  void model.window().then((window) => {
    shown.window = Number.isFinite(window) ? window : undefined;
    chat.redraw();
  });
}
