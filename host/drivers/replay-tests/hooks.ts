import type { Config } from "../../../config/types.ts";
import { textPart } from "../../core/content.ts";
import type { Hook, HookInput } from "../../core/policy.ts";
import type { Translator } from "./portable.ts";
import type { RecordingDraft } from "./recording.ts";

/** Gives each input of one hook a key that is the same from one run to the next. */
function createInputKeys({ steady }: Translator) {
  const seen = new Map<string, number>();
  return (hookInput: HookInput) => {
    const about = "tool" in hookInput ? `${hookInput.tool.name} ${JSON.stringify(steady(hookInput.arguments))}` : "";
    const nth = (seen.get(hookInput.event + about) ?? 0) + 1;
    seen.set(hookInput.event + about, nth);
    return { event: hookInput.event, about, nth };
  };
}

export function recordHooks(hooks: Hook[], heard: RecordingDraft, translator: Translator): Hook[] {
  return hooks.map((real, hook) => {
    const placeOf = createInputKeys(translator);
    return {
      async consult(hookInput, signal) {
        const place = placeOf(hookInput);
        const said = await real.consult(hookInput, signal);
        const { warning: _, ...outcome } = said ?? {};
        // What a hook keeps from the model is kept from the recording too.
        const call =
          hookInput.event === "afterTool" && heard.calls.findLast((made) => made.arguments === hookInput.arguments);
        const shown = outcome.block === undefined ? outcome.result : { content: [textPart("(withheld)")] };
        if (call && shown) {
          call.content = shown.content;
          if ("isError" in shown) call.isError = shown.isError;
          outcome.result = undefined;
        }
        if (Object.values(outcome).some((value) => value !== undefined)) heard.hooks.push({ hook, ...place, outcome });
        return said;
      },
    };
  });
}

/** Stands in for the hook commands with their recorded outcomes, without which the requests could not match. */
export function replayHooks(recorded: RecordingDraft["hooks"], config: Config, translator: Translator): Hook[] {
  const events = Object.entries(config.hooks).flatMap(([event, hooks]) => (hooks.length > 0 ? event : []));
  const kept = recorded.filter(({ event }) => events.includes(event));
  const numbers = [...new Set(kept.map(({ hook }) => hook))].sort((a, b) => a - b);
  return numbers.map((hook) => {
    const own = kept.filter((one) => one.hook === hook);
    const placeOf = createInputKeys(translator);
    return {
      async consult(hookInput) {
        const { event, about, nth } = placeOf(hookInput);
        const said = own.find((one) => one.event === event && one.about === about && one.nth === nth);
        return translator.local(said?.outcome);
      },
    };
  });
}
