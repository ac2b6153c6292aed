import { existsSync } from "node:fs";
import { BACKGROUND_GAP } from "../../adapters/checkpoints/call-targets.ts";
import { checkpointRepoOf } from "../../adapters/checkpoints/index.ts";
import { checkpointFolder, type Direction, readLedger } from "../../adapters/checkpoints/ledger.ts";
import type { Moment } from "../../adapters/checkpoints/net-changes.ts";
import type { CheckpointRepo } from "../../adapters/checkpoints/paths.ts";
import type { Step } from "../../adapters/checkpoints/plan.ts";
import { planUndo, planUndoSince, type UndoPlan } from "../../adapters/checkpoints/undo.ts";
import { createSystem } from "../../adapters/system/index.ts";
import { fromByteString } from "../../base/byte-string.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { count } from "../../base/units.ts";
import { textPart } from "../../core/content.ts";
import { openJournal } from "../../core/journal.ts";
import { SessionError, type Store } from "../../core/log.ts";
import { batchOf } from "../../core/session-id.ts";
import type { State } from "../../core/state.ts";

const MAX_TOLD = 50;

export interface UndoRequest {
  store: Store;
  stateFolder: string;
  /** Says whether the session last ran somewhere that keeps its own checkpoints. */
  ranElsewhere?(state: State): boolean;
  session: string;
  direction: Direction;
  /** Goes back to before this message, and not just one. */
  since?: Moment;
  /** Also restores the files that someone else has changed too. */
  force?: boolean;
  /** How the user asks for each direction, here. */
  spelling: Record<Direction, string>;
  /** What to add when there is nothing to take back. */
  adviceIfNothing?: string;
  /** Shows what will change, and says whether to go on. */
  agree(plan: string): Promise<boolean>;
}

/** Takes a session's changes back, or an undo of them, and tells its model. It gives what to tell the user. */
export async function undo(request: UndoRequest): Promise<{ message: string; outcome: "info" | "done" | "error" }> {
  const { store, stateFolder, session, direction, spelling, since, force = false } = request;
  const log = await store.own(session).catch((error: unknown) => explainInUse(request, error));
  const system = createSystem(process.env);
  try {
    const journal = await openJournal(log, { emit() {} });
    const { workspace = process.cwd() } = journal.state.session ?? {};
    const batch = batchOf(session);
    const owner = batch && existsSync(checkpointFolder(stateFolder, batch)) ? batch : session;
    const site = checkpointRepoOf({ workspace, stateFolder, env: process.env }, owner, system.spawn);
    if (!existsSync(site.folder) && request.ranElsewhere?.(journal.state)) {
      throw new UsageError(
        `Session ${session} ran on another machine or under another HOME, and its checkpoints stay there. ` +
          `Run this there, as the account that ran it: ${spelling[direction]}`,
      );
    }
    const trip = await (since ? planUndoSince(site, since) : planUndo(site, direction, force)).catch(
      (error: unknown) => {
        throw new UsageError(`Cannot ${direction} in ${workspace}: ${messageOf(error)}.`);
      },
    );
    if (!trip) {
      const message = [whyNothing(site, request), request.adviceIfNothing ?? []].flat().join("\n");
      return { message, outcome: "info" };
    }
    const hookInput = direction === "undo" ? `before "${trip.label}"` : `before the undo of "${trip.label}"`;
    if (!(await request.agree(describeTrip(trip, hookInput))))
      return { message: "Nothing was changed.", outcome: "info" };

    const failures = await trip.take();
    const made = listedSteps(trip.steps).filter((step) => !failures.has(step));
    if (made.length > 0)
      await journal.record({ type: "input", source: "note", parts: [textPart(note(direction, trip.label, made))] });
    const faults = [
      ...[...failures].map(([{ action, path }, why]) => `Could not ${action} ${nameOf(path)}: ${why}.`),
      ...describeShortfall(trip, `${spelling[direction]} --force`),
    ];
    const back = made.length > 0 ? ` To take this back: ${spelling[direction === "undo" ? "redo" : "undo"]}` : "";
    const message = [...faults, `Restored ${count(made.length, "file")}.${back}`].join("\n");
    return { message, outcome: faults.length > 0 ? "error" : "done" };
  } finally {
    await Promise.all([log.close(), system.close()]);
  }
}

/** The process that holds a service's session is the whole team's, so nobody should be told to stop it. */
async function explainInUse({ store, session }: UndoRequest, error: unknown): Promise<never> {
  if (!(error instanceof SessionError && error.code === "in_use")) throw error;
  const { user, direct } = (await store.list(session)).find(({ id }) => id === session) ?? {};
  if (user === undefined) throw error;
  const advice = direct
    ? "Wait until its client's connection ends or expires."
    : "If the service is running it, wait for the run to stop, or cancel it on the service's page.";
  throw new SessionError("in_use", `Session ${session}, which ${user} began, is in use. ${advice}`);
}

function nameOf(path: string): string {
  return path.includes("\n") ? JSON.stringify(fromByteString(path)) : fromByteString(path);
}

/** The steps to show. A folder is left out when something in it is listed. */
function listedSteps(steps: Step[]): Step[] {
  const holders = new Set(
    steps.flatMap(({ path, source = "" }) => [path, source].map((one) => one.replace(/\/?[^/]*$/, ""))),
  );
  return steps.filter(({ path, now, target }) => !holders.has(path) || (target ?? now)?.kind !== "folder");
}

function describeStep({ action, path, source }: Step): string {
  return `  ${action.padEnd(8)}  ${source ? `${nameOf(source)} to ` : ""}${nameOf(path)}`;
}

function describeTrip({ steps, leftovers, gaps, switched, isWhole }: UndoPlan, hookInput: string): string {
  const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines] : []);
  const left = (contested: boolean) =>
    leftovers.flatMap(({ kind, path, why }) =>
      (kind === "contested") === contested ? `  ${nameOf(path)}: ${why}` : [],
    );
  return [
    steps.length > 0
      ? `The files go back to how they were ${hookInput}:`
      : `No file can go back to how it was ${hookInput}.`,
    ...listedSteps(steps).map(describeStep),
    ...(switched && steps.length > 0 ? [describeSwitch(switched)] : []),
    ...(isWhole ? ["This checkpoint is from an earlier maitre, so the list includes your own edits since."] : []),
    ...section("These are left alone:", left(true)),
    ...section("Undo cannot bring back or take back:", [...left(false), ...gaps.map((gap) => `  ${gap}`)]),
  ].join("\n");
}

function describeSwitch({ from, to }: NonNullable<UndoPlan["switched"]>): string {
  const named = (branch: string) => (branch ? `the branch ${nameOf(branch)}` : "no branch");
  return `Git was on ${named(from)} then. It stays on ${named(to)}, so these files change there.`;
}

function describeShortfall({ leftovers, gaps }: UndoPlan, forced: string): string[] {
  const names = (wanted: string) => leftovers.flatMap(({ kind, path }) => (kind === wanted ? nameOf(path) : []));
  const list = (all: string[]) => all.slice(0, MAX_TOLD).join(", ") + (all.length > MAX_TOLD ? ", and more" : "");
  const [contested, lost] = [names("contested"), names("lost")];
  return [
    ...(contested.length > 0 ? [`Left alone: ${list(contested)}. To restore these too: ${forced}`] : []),
    ...(lost.length > 0 ? [`Cannot bring back ${list(lost)}.`] : []),
    ...gaps.filter((gap) => gap !== BACKGROUND_GAP).map((gap) => `Cannot take back ${gap}.`),
  ];
}

function note(direction: Direction, label: string, made: Step[]): string {
  const more = made.length > MAX_TOLD ? [`  and ${made.length - MAX_TOLD} more`] : [];
  if (direction === "redo") {
    return [
      `The user took back their undo of "${label}": that work is in the workspace's files again. These changed:`,
      ...made.slice(0, MAX_TOLD).map(({ path }) => `  ${nameOf(path)}`),
      ...more,
      "Read these files again before you rely on them.",
    ].join("\n");
  }
  return [
    `The user rolled the workspace's files back to how they were before "${label}". Only this was done:`,
    ...made.slice(0, MAX_TOLD).map(describeStep),
    ...more,
    "Read these files again before you rely on them. Do not repeat the undone work unless you are asked to.",
  ].join("\n");
}

function whyNothing(site: CheckpointRepo, { direction, spelling }: UndoRequest): string {
  const { undo, redo } = readLedger(site.folder);
  if (direction === "redo") return "There is no undo to take back.";
  if (undo.some(({ told }) => told))
    return `There is nothing more to undo, but for the files that were left alone: ${spelling.undo} --force`;
  if (redo.length > 0) return `There is nothing more to undo. To take the last undo back: ${spelling.redo}`;
  if (undo.length > 0) return "There is nothing to undo: this session's changes are gone already.";
  return "There is nothing to undo: no change to the workspace's files is recorded for this session.";
}
