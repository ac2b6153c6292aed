import { fieldsOf } from "../../base/data.ts";

/** What a server's tools say of MCP Apps. None of it reaches a model, so a lock file does not pin it. */
export interface AppsManifest<Definition> {
  /** The tools that only an app may call. */
  tools: Definition[];
  /** The names of the tools that no app may call. */
  modelOnly: string[];
  /** For each tool that has an app, the URI of its HTML. */
  resources: { tool: string; uri: string }[];
}

export function isVisibleTo(audience: "model" | "app", tool: unknown): boolean {
  const { visibility } = fieldsOf(fieldsOf(fieldsOf(tool)._meta).ui);
  return [visibility ?? audience].flat().includes(audience);
}

/** Gives nothing for a server that says nothing of apps. */
export function readApps<Definition>(
  listed: unknown[],
  define: (tools: unknown[]) => Definition[],
): AppsManifest<Definition> | undefined {
  const nameOf = (tool: unknown) => String(fieldsOf(tool).name);
  const forModel = listed.filter((tool) => isVisibleTo("model", tool));
  const taken = new Set(forModel.map(nameOf));
  const apps = {
    tools: define(listed.filter((tool) => isVisibleTo("app", tool) && !taken.has(nameOf(tool)))),
    modelOnly: forModel.filter((tool) => !isVisibleTo("app", tool)).map(nameOf),
    resources: forModel.flatMap((tool) => {
      const meta = fieldsOf(fieldsOf(tool)._meta);
      // The flat key is the extension's older spelling.
      const uri = fieldsOf(meta.ui).resourceUri ?? meta["ui/resourceUri"];
      return typeof uri === "string" && uri.startsWith("ui://") ? { tool: nameOf(tool), uri } : [];
    }),
  };
  return Object.values(apps).some((list) => list.length > 0) ? apps : undefined;
}
