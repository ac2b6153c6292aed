import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isIgnoredCache } from "../../adapters/checkpoints/caches.ts";
import { changedNames } from "../../adapters/checkpoints/changed-files.ts";
import { checkpointRepoOf } from "../../adapters/checkpoints/index.ts";
import { checkpointFolder, type Direction, readLedger, readLines } from "../../adapters/checkpoints/ledger.ts";
import type { Moment } from "../../adapters/checkpoints/net-changes.ts";
import type { CheckpointRepo } from "../../adapters/checkpoints/paths.ts";
import type { Step } from "../../adapters/checkpoints/plan.ts";
import { gitGainsOfSession, planUndo, planUndoSince, type UndoPlan } from "../../adapters/checkpoints/undo.ts";
import { createSystem } from "../../adapters/system/index.ts";
import { fromByteString } from "../../base/byte-string.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { count } from "../../base/units.ts";
import { textPart } from "../../core/content.ts";
import { openJournal } from "../../core/journal.ts";
import { SessionError, type Store } from "../../core/log.ts";
import { batchOf } from "../../core/session-id.ts";
import type { State } from "../../core/state.ts";
import { quote } from "../../gate/rules/shell/word.ts";
import { describeGit, describeShortfall, describeTrip, listedSteps, listOf, nameOf, note } from "./undo-text.ts";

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
  /** Files and folders whose changes are the user's own. */
  keep?: string[];
  /** The only files and folders to restore: each as it was typed, and the absolute paths that it may mean, if not a shell's. */
  only?: { name: string; meanings?: string[] }[];
  /** What the user types before such a path, here. */
  onlyFlag?: string;
  /** How the user asks for this same undo, if `spelling` alone would be another. */
  again?: string;
  /** How the user asks for each direction, here. */
  spelling: Record<Direction, string>;
  /** What to add when there is nothing to take back. */
  adviceIfNothing?: string;
  /** Shows what will change, and says whether to go on. */
  agree(plan: string, question: string): Promise<boolean>;
  /** In place of `agree`, where someone can say which changes are theirs. It gives a choice's key, if one is made. */
  choose?(plan: string, question: string, choices: { key: string; label: string }[]): Promise<string | undefined>;
}

/** Takes a session's changes back, or an undo of them, and tells its model. It gives what to tell the user. */
export async function undo(request: UndoRequest): Promise<{ message: string; outcome: "info" | "done" | "error" }> {
  const {
    store,
    stateFolder,
    session,
    direction,
    spelling,
    since,
    force = false,
    again = spelling[direction],
  } = request;
  const log = await store.own(session).catch((error: unknown) => explainInUse(request, error));
  const system = createSystem(process.env);
  try {
    const journal = await openJournal(log, { emit() {} });
    const { workspace = process.cwd() } = journal.state.session ?? {};
    const owner = checkpointOwner(stateFolder, session);
    const site = checkpointRepoOf({ workspace, stateFolder, env: process.env }, owner, system.spawn);
    if (!existsSync(site.folder) && request.ranElsewhere?.(journal.state)) {
      throw new UsageError(
        `Session ${session} ran on another machine or under another HOME, and its checkpoints stay there. ` +
          `Run this there, as the account that ran it: ${again}`,
      );
    }
    const only = (request.only ?? []).map((path) => locateTyped(site, path.name, path.meanings));
    const isWanted = only.length > 0 ? (path: string) => only.some(({ holds }) => holds(path)) : undefined;
    const whole = await (since ? planUndoSince(site, since) : planUndo(site, direction, force, isWanted)).catch(
      (error: unknown) => {
        throw new UsageError(`Cannot ${direction} in ${workspace}: ${messageOf(error)}.`);
      },
    );
    const planned = [...(whole?.steps ?? []), ...(whole?.leftovers ?? [])].map(({ path }) => path);
    const sources = whole?.steps.flatMap(({ source }) => source ?? []) ?? [];
    const missed = only.find(({ holds }) => !planned.some(holds) && !sources.some(holds));
    if (missed) {
      const where = whole ? `in "${whole.label}". To look further back, name it alone` : "in this session";
      throw new UsageError(`Nothing was changed: ${missed.name} has nothing to ${direction} ${where}.`);
    }
    if (!whole) {
      const message = [await whyNothing(site, request), request.adviceIfNothing ?? []].flat().join("\n");
      return { message, outcome: "info" };
    }
    if (isWanted && whole.steps.length === 0) {
      const why = [describeTrip(whole, direction), ...describeShortfall(whole, `${again} --force`)];
      return { message: why.join("\n"), outcome: "error" };
    }
    const given = pathsToKeep(whole, site, request.keep ?? []);
    const shown = given.length > 0 ? await whole.keeping(given) : whole;
    const unsureIn = (steps: Step[]) =>
      steps.flatMap(({ path, unsure }) => (unsure && direction === "undo" ? path : []));
    const chosen = await askWhatToKeep(request, shown, unsureIn(shown.steps));
    if (!chosen) return { message: "Nothing was changed.", outcome: "info" };

    const trip = chosen.length > 0 ? await shown.keeping(chosen) : shown;
    const failures = await trip.take();
    const made = listedSteps(trip.steps).filter((step) => !failures.has(step));
    if (made.length > 0)
      await journal.record({ type: "input", source: "note", parts: [textPart(note(direction, trip, made))] });
    // Once one name of a moved file is restored, only its other name leads to what is left of it.
    const left = trip.leftovers.flatMap(({ kind, path }) => (kind === "lost" ? [] : path));
    const named = left.flatMap((path) => [request.onlyFlag ?? [], quote(join(workspace, fromByteString(path)))].flat());
    const rest = isWanted && !left.every(isWanted) ? [spelling[direction], ...named].join(" ") : again;
    const faults = [
      ...[...failures].map(([{ action, path }, why]) => `Could not ${action} ${nameOf(path)}: ${why}.`),
      ...(failures.size > 0 ? [`To try again: ${again}`] : []),
      ...describeShortfall(trip, `${rest} --force`, made),
    ];
    const kept = [...given, ...chosen];
    const unasked = request.choose ? [] : unsureIn(made);
    const paths = trip.rejoins ? [request.onlyFlag ?? [], "PATH"].flat() : [];
    const wayBack = [spelling[direction === "undo" ? "redo" : "undo"], ...paths].join(" ");
    const back = made.length > 0 ? ` To take this back: ${wayBack}` : "";
    const message = [
      ...faults,
      ...(kept.length > 0
        ? [`Kept your changes to ${listOf(kept)}. Any of the agent's that could not be told from yours stay too.`]
        : []),
      `Restored ${count(made.length, "file")}.${back}`,
      ...(unasked.length > 0
        ? [
            `If you saved any of these while a call ran, your edit was taken back too: ${listOf(unasked)}.`,
            `To get it back: ${spelling.redo}, and then ${again} --keep PATH`,
          ]
        : []),
    ].join("\n");
    return { message, outcome: faults.length > 0 ? "error" : "done" };
  } finally {
    await Promise.all([log.close(), system.close()]);
  }
}

/** A batch's tasks share their checkpoints. */
export function checkpointOwner(stateFolder: string, session: string): string {
  const batch = batchOf(session);
  return batch && existsSync(checkpointFolder(stateFolder, batch)) ? batch : session;
}

/** A link is meant itself, so only its folder is resolved. */
const locateNamed = (name: string) => join(realPath(dirname(resolve(name))), basename(resolve(name)));

/** A shell's path starts at the current folder, but undo and diff list files from the workspace. */
export function shellMeanings(name: string, workspace: string): string[] {
  return /^\.\.?([\\/]|$)/.test(name) ? [resolve(name)] : [resolve(name), resolve(workspace, name)];
}

/**
 * Takes the first meaning that exists or that the session has changed. It gives a test for what lies at or below it,
 * and its name from the workspace, since a list may hold another file under the name that was typed.
 */
function locateTyped({ workspace, folder }: CheckpointRepo, name: string, meanings = shellMeanings(name, workspace)) {
  const tests = meanings.map(locateNamed).map((file) => ({
    file,
    holds: (path: string) => isWithin(file, join(workspace, fromByteString(path))),
  }));
  const changed = readLines(folder).flatMap(({ changes }) => changes.map(({ path }) => path));
  const found = tests.find(({ file, holds }) => existsSync(file) || changed.some(holds));
  if (!found) return { name, holds: (_path: string) => false };
  return { name: (isWithin(workspace, found.file) && relative(workspace, found.file)) || name, holds: found.holds };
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

/** The paths of the steps that lie at or below these files and folders. */
function pathsToKeep({ steps }: UndoPlan, site: CheckpointRepo, given: string[]): string[] {
  return given.flatMap((typed) => {
    const { name, holds } = locateTyped(site, typed);
    const found = steps.filter(({ path, source }) => !source && holds(path));
    if (found.length > 0) return found.map(({ path }) => path);
    throw new UsageError(`Nothing was changed: ${name} is not among the files to restore, which --dry-run lists.`);
  });
}

/** Asks once, unless the user wants to go through the unsure files. It gives those to keep, or nothing for a no. */
async function askWhatToKeep({ agree, choose, direction }: UndoRequest, trip: UndoPlan, unsure: string[]) {
  const plan = describeTrip(trip, direction);
  const question =
    trip.steps.length > 0 ? "Restore these files?" : `Pass over it, so that the next ${direction} goes further?`;
  if (unsure.length === 0 || !choose) return (await agree(plan, question)) ? [] : undefined;
  const answer = await choose(plan, "What about the files that you may have saved?", [
    { key: "k", label: `Keep ${unsure.length > 1 ? "them" : "it"}, and restore the rest` },
    { key: "r", label: "Restore everything" },
    ...(unsure.length > 1 ? [{ key: "e", label: "Ask about each" }] : []),
    { key: "c", label: "Cancel" },
  ]);
  if (answer !== "e") return answer === "k" ? unsure : answer === "r" ? [] : undefined;
  const kept: string[] = [];
  for (const path of unsure) {
    const choice = await choose("", nameOf(path), [
      { key: "k", label: "Keep it" },
      { key: "r", label: "Restore it" },
    ]);
    if (!choice) return undefined;
    if (choice === "k") kept.push(path);
  }
  return kept;
}

async function whyNothing(site: CheckpointRepo, { direction, spelling }: UndoRequest): Promise<string[]> {
  if (direction === "redo") return ["There is no undo to take back."];
  const ledger = readLedger(site.folder);
  const [undo = [], redo = []] = [ledger.undo, ledger.redo].map((all) =>
    all.filter(({ changes, snapshot }) => snapshot || changedNames(changes).length > 0),
  );
  if (undo.some(({ told }) => told))
    return [`There is nothing more to undo, but for the files that were left alone: ${spelling.undo} --force`];
  if (redo.length > 0) return [`There is nothing more to undo. To take the last undo back: ${spelling.redo}`];
  const caches = ledger.undo.some(({ changes }) => changes.some(isIgnoredCache)) ? ", but for ignored caches" : "";
  const why =
    undo.length > 0
      ? "this session's changes are gone already"
      : `no change to the workspace's files is recorded for this session${caches}`;
  return [`There is nothing to undo: ${why}.`, ...describeGit(await gitGainsOfSession(site))];
}
