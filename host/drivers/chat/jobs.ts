import type { Config } from "../../../config/types.ts";
import { MissingKeyError } from "../../adapters/models/credentials.ts";
import { childController } from "../../base/abort.ts";
import { messageOf } from "../../base/errors.ts";
import { packagePath } from "../../base/package.ts";
import type { Chat, Job } from "./state.ts";
import { notice } from "./view/blocks.ts";

/** The shipped config has no `.env` of the user's beside it. */
function adviseOnKey({ file }: Config): string {
  return file === packagePath("agent.yaml")
    ? "\nThere is no agent.yaml here, so for a .env, leave and run `maitre init`. Or type /model NAME to use another model."
    : "\nIn this chat, type /reload after you edit .env, or /model NAME to use another model.";
}

export function tellFailure({ host, print }: Chat, error: unknown): void {
  print(
    notice("error", host.mask(messageOf(error)) + (error instanceof MissingKeyError ? adviseOnKey(host.config) : "")),
  );
}

/** Does the queue's jobs one at a time, until the chat closes. `wake` is for after a job is added. */
export function serveQueue(chat: Chat): { wake(): void; done: Promise<void> } {
  const { signal: closing } = chat.closing;
  let wake = () => {};
  closing.addEventListener("abort", () => wake());

  async function perform(job: Job): Promise<void> {
    const controller = childController(closing);
    chat.work = { began: Date.now(), controller };
    try {
      await job.perform(controller.signal);
    } catch (error) {
      tellFailure(chat, error);
    }
    controller.release();
    chat.work = undefined;
    chat.redraw();
  }

  async function serve(): Promise<void> {
    while (!closing.aborted) {
      const job = chat.priorityJob ?? chat.queue.shift();
      chat.priorityJob = undefined;
      await (job ? perform(job) : new Promise<void>((resolve) => (wake = resolve)));
    }
  }
  return { wake: () => wake(), done: serve() };
}
