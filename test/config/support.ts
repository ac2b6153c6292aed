import { join } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { project, ROOT } from "../support/project.ts";

export const FIXTURES = join(ROOT, "test/fixtures");

/** A config file in a folder of its own, loaded from a workspace that is another. */
export function configFile(content, { env = {}, files = {} } = {}) {
  const folder = project({ "agent.yaml": content, ...files });
  const file = join(folder.dir, "agent.yaml");
  const load = () => loadConfig(file, { workspace: folder.home, env: { HOME: "/home/me", ...env } });
  return {
    ...folder,
    file,
    workspace: folder.home,
    load,
    text: () => folder.read("agent.yaml"),
    /** The lines of the error that loading gives, without the file's name. */
    async errors() {
      const error = await load().catch((thrown) => thrown);
      if (error.name !== "UsageError") throw new Error("Expected a UsageError", { cause: error });
      return error.message.replaceAll(`${file}:`, "").split("\n");
    },
  };
}

export async function loadServer(server, options?) {
  return (await configFile({ servers: { s: server } }, options).load()).servers[0];
}

/** A server's rules by tool name alone. */
export function ruleNames({ rules }) {
  const names = (list) => list?.map((rule) => rule.tool);
  return { allow: names(rules.allow), ask: names(rules.ask), deny: names(rules.deny), default: rules.default };
}
