import { childController } from "../base/abort.ts";
import type { Block, CallBlock } from "../core/model.ts";
import { judgeCall } from "./authorize.ts";
import type { CallScope, KnownCall } from "./call-scope.ts";
import { maySend } from "./flow/intake.ts";
import { passGate } from "./gate.ts";
import { resolveBlock } from "./resolve.ts";
import { createSchedule, settleAll } from "./schedule.ts";

/** The calls of a reply that is still streaming. */
export interface EarlyCalls {
  begun(name: string): void;
  /** Starts the call if it only reads, needs no approval, and has no write before it. */
  whole(block: CallBlock): void;
  /** The reply's blocks, with a new id for any call whose own is already taken in the session. */
  identify(blocks: Block[]): Block[];
  /** Waits for those that started. If the reply is `lost`, they are interrupted first. */
  settle(lost: boolean): Promise<void>;
}

export function watchCalls(parent: CallScope): EarlyCalls {
  const controller = childController(parent.signal);
  const scope = { ...parent, signal: controller.signal };
  const schedule = createSchedule();
  const running: Promise<void>[] = [];
  const ids: string[] = [];
  let begun = 0;
  let onlyReads = true;

  function idAt(index: number, wanted: string): string {
    ids[index] ??= freeId(wanted);
    return ids[index];
  }

  function freeId(wanted: string): string {
    const { calls, past, seq } = scope.journal.state;
    let id = wanted;
    for (let suffix = seq; calls.has(id) || past.results.has(id) || ids.includes(id); suffix++)
      id = `${wanted}_${suffix}`;
    return id;
  }

  async function runIfAllowed(call: KnownCall): Promise<void> {
    const judged = await judgeCall(scope, call);
    if (judged.kind === "judged" && judged.verdict.verdict === "allow") await passGate(scope, call);
  }

  return {
    begun(name) {
      begun += 1;
      const tool = scope.catalog.tools.get(name);
      if (tool && scope.rules.toolVerdict(tool) !== "deny") tool.prepare?.();
    },
    whole(block) {
      // A call that began and never came whole is of unknown kind, so it counts as a write.
      onlyReads &&= begun === ids.length + 1;
      if (!onlyReads) return;
      const call = resolveBlock(scope, { ...block, id: idAt(ids.length, block.id) });
      onlyReads = call.readOnly;
      if (!call.readOnly || !call.tool || call.tool.resumable) return;
      const run = schedule(true, () => runIfAllowed(call), maySend(scope, call));
      run.catch(() => {}); // `settle` throws it.
      running.push(run);
    },
    identify(blocks) {
      let index = 0;
      return blocks.map((block) => (block.type === "call" ? { ...block, id: idAt(index++, block.id) } : block));
    },
    async settle(lost) {
      if (lost) controller.abort();
      await settleAll(running).finally(controller.release);
    },
  };
}
