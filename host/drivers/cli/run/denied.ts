import type { Config, ServerConfig } from "../../../../config/types.ts";
import { packagePath } from "../../../base/package.ts";
import { pathWithin } from "../../../base/paths.ts";
import { count } from "../../../base/units.ts";
import type { RunResult } from "../../../core/events.ts";

/** Which calls were refused, and the rules that would allow them. */
export function describeDenied({ denied, session }: RunResult, config: Config): string {
  const tools = [...new Set(denied.map(({ tool }) => tool))];
  const remedies = [...new Set(denied.flatMap(({ remedy }) => remedy ?? []))];
  const summary = `${count(denied.length, "call")} ${denied.length === 1 ? "was" : "were"} refused: ${tools.join(", ")}.`;
  const why = `${summary} To see why: maitre sessions show ${session}`;
  const lines = config.servers.flatMap((server) => remedyLines(server, remedies));
  if (lines.length === 0) return why;
  const { file = "agent.yaml", workspace } = config;
  const edit =
    file === packagePath("agent.yaml")
      ? "run `maitre init` and add this to its agent.yaml"
      : `add this to ${pathWithin(workspace, file) ?? file}`;
  return [why, `To allow what needed approval, pass --yes or ${edit}:`, "servers:", ...lines].join("\n");
}

/** The remedies that are for one server, as the YAML to put in its entry. */
function remedyLines({ name, rules }: ServerConfig, remedies: string[]): string[] {
  const prefix = `servers.${name}.allow: `;
  const own = remedies.filter((remedy) => remedy.startsWith(prefix));
  if (own.length === 0) return [];
  return [
    `  ${name}:`,
    "    allow:",
    ...own.map((remedy) => `      - ${remedy.slice(prefix.length)}`),
    ...(rules.allow || rules.default ? [] : ["    default: auto # without this, an allow list denies all else"]),
  ];
}
