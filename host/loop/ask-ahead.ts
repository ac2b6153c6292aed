import { childController, unlessAborted } from "../base/abort.ts";
import { atMost } from "../base/timer.ts";
import type { Ending } from "../core/entries.ts";
import type { Delta, Failure, Reply, ToolSpec } from "../core/model.ts";
import type { Spend } from "../core/usage.ts";
import type { Run } from "./run.ts";
import { areLogged, settingsOf } from "./settings.ts";

/** The request has the processor to itself for this long, since starting servers would hold it up. */
const HEAD_START_MS = 40;
const ASKED_AGAIN = "The servers' tools have changed since they last ran, so the model is asked again.";

/** A request whose outcome nobody is shown. `ending` is set if a required server has failed. */
interface Dropped {
  type: "dropped";
  spend?: Spend;
  ending?: Ending;
}

/**
 * Makes a request with remembered tools, while their servers start. Nothing of the reply is shown, logged or run
 * before the live tools are known, and then only if it does not rest on something that has changed.
 */
export async function askAhead(
  run: Run,
  ask: (listen: (delta: Delta) => void, signal: AbortSignal) => Promise<Reply | Failure>,
  listen: (delta: Delta) => void,
): Promise<Reply | Failure | Dropped> {
  const controller = childController(run.signal);
  let held: Delta[] | undefined = [];
  const isOfReply = ({ type }: Delta) => type !== "notice" && type !== "loading" && type !== "warning";
  const asked = ask((delta) => (held && isOfReply(delta) ? held.push(delta) : listen(delta)), controller.signal);
  try {
    await atMost(HEAD_START_MS, asked);
    const live = await unlessAborted(run.listTools(), run.signal);
    if (!live || "reason" in live) {
      controller.abort();
      return { type: "dropped", spend: spendOf(await asked), ending: live };
    }
    const [sent, now] = [run.journal.state.settings, settingsOf(run, live)];
    if (areLogged(run, now)) {
      // The rules go by the live annotations, which the model is not sent.
      run.catalog = live;
      for (const delta of held) listen(delta);
      held = undefined;
      return await asked;
    }
    if (sent?.system !== now?.system) controller.abort();
    const outcome = await asked;
    if (!controller.signal.aborted && outcome.type === "reply" && callsHold(outcome, sent?.tools, now?.tools)) {
      // Its calls wait for the next step, which has the live catalog.
      for (const delta of held) if (delta.type === "text" || delta.type === "thinking") listen(delta);
      return outcome;
    }
    if (!run.signal.aborted) run.emit({ type: "notice", text: ASKED_AGAIN });
    return { type: "dropped", spend: spendOf(outcome) };
  } finally {
    controller.abort();
    controller.release();
  }
}

/** A reply with calls is followed by a request with the live tools. A call to a tool that is gone is refused as usual. */
function callsHold({ blocks }: Reply, sent: ToolSpec[] = [], live: ToolSpec[] = []): boolean {
  const find = (tools: ToolSpec[], name: string) => JSON.stringify(tools.find((tool) => tool.name === name));
  const holds = (name: string) => find(sent, name) && [undefined, find(sent, name)].includes(find(live, name));
  const calls = blocks.filter((block) => block.type === "call");
  return calls.length > 0 && calls.every(({ name }) => holds(name));
}

function spendOf(outcome: Reply | Failure): Spend | undefined {
  return outcome.type === "reply" ? { usage: outcome.usage, cost: outcome.cost } : outcome.spend;
}
