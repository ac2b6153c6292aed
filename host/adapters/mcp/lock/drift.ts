import { isObject, roundNumbers } from "../../../base/json.ts";
import type { ServerManifest, ToolDefinition } from "../manifest.ts";
import { asWritten } from "./file.ts";

const MAX_DIFF_LINES = 60;

/** How a live server differs from its pin. */
export interface Drift {
  /** The tools that were changed or removed, each with a readable account. */
  broken: { tool: string; account: string }[];
  /** The differences that are safe, since only what is pinned reaches the model. Each is for `aboutServer`. */
  notes: string[];
}

export async function findDrift(pin: ServerManifest, live: ServerManifest): Promise<Drift> {
  const added = new Map(live.tools.map((tool) => [tool.name, tool]));
  const broken: Drift["broken"] = [];
  for (const pinned of pin.tools) {
    const now = added.get(pinned.name);
    added.delete(pinned.name);
    const account = now ? await changeIn(pinned, now) : `The tool "${pinned.name}" was removed.`;
    if (account) broken.push({ tool: pinned.name, account });
  }
  const pinnedSkills = new Set(pin.skills?.map(({ digest }) => digest));
  const skills = (live.skills ?? []).filter(({ digest }) => !pinnedSkills.has(digest)).map(({ name }) => name);
  const notes = [
    skills.length > 0 && `has new or changed skills, which are held back: ${skills.join(", ")}.`,
    added.size > 0 && `has new tools, which are held back: ${[...added.keys()].join(", ")}.`,
    (pin.instructions ?? "") !== (live.instructions ?? "") && "has changed its instructions. The locked ones are used.",
    String(pin.capabilities) !== String(live.capabilities) && `now offers: ${live.capabilities.join(", ")}.`,
  ];
  return { broken, notes: notes.flatMap((note) => note || []) };
}

export function withRemedy(note: string, relock: string): string {
  return `${note} To accept that, run: ${relock}`;
}

/** The message that ends a run, if a tool that could run is among the broken. It is for `aboutServer`. */
export function breach({ broken }: Drift, couldRun: (tool: string) => boolean, relock: string): string | undefined {
  const accounts = broken.filter(({ tool }) => couldRun(tool)).map(({ account }) => account);
  if (accounts.length === 0) return undefined;
  return `differs from the lock file.\n${accounts.join("\n")}\nIf you trust the change, run: ${relock}`;
}

async function changeIn(pinned: ToolDefinition, live: ToolDefinition): Promise<string | undefined> {
  const before = canonical(pinned);
  const after = canonical(live);
  if (before === after) return undefined;
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: 2000 });
  const lines = patch?.hunks.flatMap((hunk, index) => [...(index > 0 ? [" …"] : []), ...hunk.lines]) ?? [
    " (throughout)",
  ];
  const more = lines.length > MAX_DIFF_LINES ? [` … and ${lines.length - MAX_DIFF_LINES} more lines`] : [];
  return [`The tool "${pinned.name}" was changed:`, ...lines.slice(0, MAX_DIFF_LINES), ...more].join("\n");
}

/** The order of keys and of required names means nothing, and in some languages differs from run to run. */
function canonical(tool: ToolDefinition): string {
  const sorted = (key: string, value: unknown) => {
    if (key === "required" && Array.isArray(value)) return value.toSorted();
    return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  };
  return `${JSON.stringify(roundNumbers(asWritten(tool)), sorted, 2)}\n`;
}
