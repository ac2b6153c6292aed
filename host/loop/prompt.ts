import { type Part, textPart } from "../core/content.ts";
import type { NewEntry } from "../core/entries.ts";
import type { HookInput } from "../core/policy.ts";
import { hasPrompt } from "../core/state.ts";
import { storeFiles } from "../gate/files/store.ts";
import { runHooks } from "../gate/run-hooks.ts";
import type { Run } from "./run.ts";

/** Adds the user's message to the conversation, after the entries `before`, or gives a hook's reason not to. */
export async function takePrompt(run: Run, prompt: Part[], before: NewEntry[] = []): Promise<string | undefined> {
  const { journal, session } = run;
  const hookInputs: HookInput[] = [{ event: "prompt", session, prompt }];
  if (!hasPrompt(journal.state)) hookInputs.unshift({ event: "start", session });
  const notes = [...before];
  for (const hookInput of hookInputs) {
    const { block, stop, context } = await runHooks(run, hookInput);
    if (run.signal.aborted && run.hooks.length > 0) return "The run was interrupted before the hooks had seen it.";
    if ((block ?? stop) !== undefined) return block || stop || `A ${hookInput.event} hook gave no reason.`;
    if (context) notes.push({ type: "input", source: "hook", parts: [textPart(context)] });
  }
  await journal.record(...notes, { type: "input", source: "user", parts: await storeFiles(prompt, journal.log) });
  return undefined;
}
