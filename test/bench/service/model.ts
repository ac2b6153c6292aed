/** What each session does: two turns that read a file and add a line to the ledger, and then an answer. */
import { setTimeout as sleep } from "node:timers/promises";
import { calls, latch, textIn } from "../../support/agent.ts";
import { fakeAnthropic } from "../../support/fake-anthropic.ts";

export const TURNS = [1, 2, 3];
export const NOTES = "A line of notes, which every session reads.\n".repeat(500);

/** No two pieces are alike, so one that is lost, repeated or sent to another session shows. */
export const piecesOf = (task, turn) => Array.from({ length: 40 }, (_, at) => `${task}.${turn}.${at} `);

/** In each turn, no reply gets past its first words until all `count` sessions have got that far. */
export function startModel(count) {
  const gates = TURNS.map(() => ({ ...latch(), arrived: new Set() }));
  function reply({ messages }) {
    const task = /TASK (\d+)/.exec(textIn(messages[0]))[1];
    const turn = messages.filter(({ role }) => role === "assistant").length + 1;
    const { arrived, open, opened } = gates[turn - 1];
    async function hold() {
      if (arrived.add(task).size === count) open();
      await opened;
      // They go on over two seconds, so that a kill finds some in a reply and others in a call.
      await sleep((Number(task) / count) * 2000);
    }
    const work = calls(["files__read_file", { path: "notes.txt" }], ["ledger__add", { line: `${task}/${turn}` }]);
    return { text: piecesOf(task, turn), hold, holdAt: "text", ...(turn < TURNS.length && work) };
  }
  return fakeAnthropic(reply, { retain: false });
}
