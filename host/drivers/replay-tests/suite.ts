import { UsageError } from "../../base/errors.ts";
import type { Case } from "./case-file.ts";
import type { Recording } from "./recording.ts";
import { readRecordings, recordingFor, writeRecordings } from "./recording-file.ts";
import { runLive, runReplay, type Setup, type Trial } from "./run-case.ts";

export interface Plan extends Setup {
  mode: "replay" | "record" | "live";
  repeat: number;
  /** Whether a case is to run. */
  chosen(test: Case): boolean;
}

export interface Outcome {
  test: Case;
  trials: Trial[];
  ms: number;
}

export function hasPassed({ trials }: Outcome): boolean {
  return trials.every(({ failures }) => failures.length === 0);
}

/** Runs one file's cases in order. Each is recorded as soon as it ends, so that an interrupt loses only one. */
export async function* runFile(file: string, cases: Case[], plan: Plan): AsyncGenerator<Outcome> {
  const stored = recordingFor(file);
  const { recordings, fault } = plan.mode === "live" ? { recordings: [] } : readRecordings(stored);
  if (fault && plan.mode === "record" && cases.some(plan.chosen) && !cases.every(plan.chosen)) {
    throw new UsageError(`${fault} Recording only some cases would drop the rest. Mend it, or leave out --filter.`);
  }
  const kept = cases.map((_, index) => findRecording(recordings, cases, index));

  async function runOnce(test: Case, index: number): Promise<Trial> {
    if (plan.mode !== "replay") return runLive(test, plan, plan.mode === "record");
    const recording = kept[index];
    if (recording) return runReplay(test, plan, recording);
    return { failures: [fault ?? `There is no recording of this case in ${stored}.`], notes: [], stale: true };
  }

  for (const [index, test] of cases.entries()) {
    if (!plan.chosen(test)) continue;
    const began = Date.now();
    const trials: Trial[] = [];
    while (trials.length < plan.repeat && !plan.signal.aborted) trials.push(await runOnce(test, index));
    if (plan.signal.aborted) return;
    if (trials[0]?.recording) {
      kept[index] = trials[0].recording;
      const recorded = kept.filter((recording) => recording !== undefined);
      writeRecordings(stored, recorded);
    }
    yield { test, trials, ms: Date.now() - began };
  }
}

/** By name, or else by position: a case that was renamed still replays, and one with a new prompt shows the change. */
function findRecording(recordings: Recording[], cases: Case[], index: number): Recording | undefined {
  const named = recordings.find(({ name }) => name === cases[index]?.name);
  const placed = recordings[index];
  return named ?? (cases.some(({ name }) => name === placed?.name) ? undefined : placed);
}
