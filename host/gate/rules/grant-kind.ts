import type { Grant } from "../../core/question.ts";
import { kindOf } from "./kinds/reading.ts";

/** Whether a grant gives a tool any path in the workspace. The only other wide grant is a command's prefix. */
export function isWorkspaceGrant({ isPrefix, rule }: Grant): boolean {
  return isPrefix === true && !rule.conditions.some((condition) => kindOf(condition) === "command");
}

/** How the verdict of such a grant begins its `rule`. */
export const WORKSPACE_GRANT = "session, in the workspace: ";
