import { maskValue } from "../base/secrets.ts";
import type { ToolSpec } from "../core/model.ts";
import type { Catalog } from "../core/tool.ts";
import type { Run } from "./run.ts";
import { systemPrompt } from "./system-prompt.ts";

interface Settings {
  system: string;
  tools: ToolSpec[];
}

/** The system prompt and the tools that a request with this catalog has. */
export function settingsOf(run: Run, catalog: Catalog): Settings | undefined {
  const { session } = run.journal.state;
  if (!session) return undefined;
  const isMoved = run.workspace !== undefined && run.workspace !== session.workspace;
  const here = { ...session, ...(isMoved && { workspace: run.workspace, startedIn: undefined }) };
  const system = run.mask(systemPrompt(here, [run.instructions, ...catalog.instructions]));
  const tools = catalog.offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return { system, tools: maskValue(tools, run.mask) };
}

export function areLogged({ journal }: Run, settings: Settings | undefined): boolean {
  const logged = journal.state.settings;
  return settings?.system === logged?.system && JSON.stringify(settings?.tools) === JSON.stringify(logged?.tools);
}

/** Takes a new catalog, and logs the system prompt and the tools if they have changed. */
export async function logSettings(run: Run, catalog: Catalog): Promise<void> {
  run.catalog = catalog;
  const settings = settingsOf(run, catalog);
  if (settings && !areLogged(run, settings)) await run.journal.record({ type: "settings", ...settings });
}
