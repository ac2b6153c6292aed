import { nameCaches } from "../../adapters/checkpoints/caches.ts";
import { BACKGROUND_GAP } from "../../adapters/checkpoints/call-targets.ts";
import { type GitGains, MAX_COMMITS } from "../../adapters/checkpoints/git-gains.ts";
import type { Direction } from "../../adapters/checkpoints/ledger.ts";
import type { Step } from "../../adapters/checkpoints/plan.ts";
import type { Leftover } from "../../adapters/checkpoints/shortfall.ts";
import type { UndoPlan } from "../../adapters/checkpoints/undo.ts";
import { fromByteString } from "../../base/byte-string.ts";

const MAX_TOLD = 50;

const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines] : []);

export function listOf(paths: string[]): string {
  return paths.slice(0, MAX_TOLD).map(nameOf).join(", ") + (paths.length > MAX_TOLD ? ", and more" : "");
}

export function nameOf(path: string): string {
  return path.includes("\n") ? JSON.stringify(fromByteString(path)) : fromByteString(path);
}

/** The steps to show. A folder is left out when something in it is listed. */
export function listedSteps(steps: Step[]): Step[] {
  const holders = new Set(
    steps.flatMap(({ path, source = "" }) => [path, source].map((one) => one.replace(/\/?[^/]*$/, ""))),
  );
  return steps.filter(({ path, now, target }) => !holders.has(path) || (target ?? now)?.kind !== "folder");
}

function describeStep({ action, path, source }: Step): string {
  return `  ${action.padEnd(8)}  ${source ? `${nameOf(source)} to ` : ""}${nameOf(path)}`;
}

/** A contested file still has a step if its later changes can be taken out. */
function contestedIn(leftovers: Leftover[], steps: Step[]): Record<"partly" | "alone", Leftover[]> {
  const changed = new Set(steps.map(({ path }) => path));
  const contested = leftovers.filter(({ kind }) => kind === "contested");
  return {
    partly: contested.filter(({ path }) => changed.has(path)),
    alone: contested.filter(({ path }) => !changed.has(path)),
  };
}

const startOf = ({ label, apart }: UndoPlan) => `before ${apart ? "the redo of " : ""}"${label}"`;

export function describeTrip(trip: UndoPlan, direction: Direction): string {
  const { label, steps, leftovers, gaps, caches, git, switched, isWhole } = trip;
  const moment = direction === "undo" ? startOf(trip) : `before the undo of "${label}"`;
  const listed = (unsure: boolean) =>
    listedSteps(steps)
      .filter((step) => (direction === "undo" && step.unsure === true) === unsure)
      .map(describeStep);
  const reasons = (some: Leftover[]) => some.map(({ path, why }) => `  ${nameOf(path)}: ${why}`);
  const { partly, alone } = contestedIn(leftovers, steps);
  const beyond = leftovers.filter(({ kind }) => kind !== "contested");
  return [
    steps.length > 0 ? `The files go back to how they were ${moment}:` : `No file can go back to how it was ${moment}.`,
    ...listed(false),
    ...section("These changed while a call ran, so you may have saved them yourself:", listed(true)),
    ...(switched && steps.length > 0 ? [describeSwitch(switched)] : []),
    ...(isWhole ? ["This checkpoint is from an earlier maitre, so the list includes your own edits since."] : []),
    ...section("These go back only in part:", reasons(partly)),
    ...section("These are left alone:", reasons(alone)),
    ...section("Undo cannot bring back or take back:", [...reasons(beyond), ...gaps.map((gap) => `  ${gap}`)]),
    ...(caches.length > 0 ? [`Ignored caches stay as they are: ${nameOf(nameCaches(caches))}.`] : []),
    ...describeGit(git),
  ].join("\n");
}

export function describeGit(gains: GitGains | undefined): string[] {
  const { commits = [], branches = [], staged = [] } = gains ?? {};
  return section("Undo does not change git, so these stay:", [
    ...commits.map((commit, at) => (at < MAX_COMMITS ? `  the commit ${nameOf(commit)}` : "  more commits")),
    ...branches.map((branch) => `  the branch ${nameOf(branch)}`),
    ...(staged.length > 0 ? [`  the staged changes to ${listOf(staged)}`] : []),
  ]);
}

function describeSwitch({ from, to }: NonNullable<UndoPlan["switched"]>): string {
  const named = (branch: string) => (branch ? `the branch ${nameOf(branch)}` : "no branch");
  return `Git was on ${named(from)} then. It stays on ${named(to)}, so these files change there.`;
}

export function describeShortfall({ leftovers, gaps }: UndoPlan, forced: string, made: Step[] = []): string[] {
  const names = (some: Leftover[]) => listOf(some.map(({ path }) => path));
  const { partly, alone } = contestedIn(leftovers, made);
  const lost = leftovers.filter(({ kind }) => kind === "lost");
  return [
    ...(partly.length > 0 ? [`Restored only in part: ${names(partly)}. To replace these whole: ${forced}`] : []),
    ...(alone.length > 0
      ? [`Left alone: ${names(alone)}. To restore these too, and drop any other changes in them: ${forced}`]
      : []),
    ...(lost.length > 0 ? [`Cannot bring back ${names(lost)}.`] : []),
    ...gaps.filter((gap) => gap !== BACKGROUND_GAP).map((gap) => `Cannot take back ${gap}.`),
  ];
}

export function note(direction: Direction, trip: UndoPlan, made: Step[]): string {
  const { label, git } = trip;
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
    `The user rolled the workspace's files back to how they were ${startOf(trip)}. Only this was done:`,
    ...made.slice(0, MAX_TOLD).map(describeStep),
    ...more,
    ...(describeGit(git).length > 0 ? ["Git's commits, branches and index were not rolled back."] : []),
    "Read these files again before you rely on them. Do not repeat the undone work unless you are asked to.",
  ].join("\n");
}
