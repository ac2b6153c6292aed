import { join } from "node:path";
import type { Config } from "../../../config/types.ts";

/** What a suggested command must end with to reach this config, which is nothing for the workspace's own agent.yaml. */
export function configFlag({ file, workspace }: Config): string {
  if (!file || file === join(workspace, "agent.yaml")) return "";
  return ` --config ${/^[\w./-]+$/.test(file) ? file : `"${file}"`}`;
}

export function lockCommand(config: Config): string {
  return `maitre lock${configFlag(config)}`;
}
