import { relative } from "node:path";
import type { Condition, Config, Rule } from "../../../config/types.ts";
import { withSlashes } from "../../base/paths.ts";
import { standInTool } from "./could-run.ts";
import { readPath } from "./kinds/path.ts";
import { kindOf } from "./kinds/reading.ts";
import { readText } from "./kinds/text.ts";
import { GENERAL, hitsReading } from "./match.ts";
import { pathBaseOf } from "./path-resolution.ts";
import { createNameMatcher, policyFor } from "./tool-policy.ts";

/**
 * The test for the files whose lines a filesystem server's `grep` must not show: those that a rule on the path keeps
 * from `read_file`, or denies to `grep` itself. There is none if no rule names a path.
 */
export function findUnsearchable(config: Config, server: string): ((file: string) => boolean) | undefined {
  const policyOf = (name: string) => policyFor(standInTool(server, name), config, createNameMatcher());
  const reading = policyOf("read_file");
  const onPath = ({ conditions }: Rule) => conditions.filter(({ argument }) => GENERAL.test(argument));
  const isOnlyOnPath = (rule: Rule) => onPath(rule).length === rule.conditions.length;
  const rules = [...new Set([...reading.deny, ...reading.ask, ...policyOf("grep").deny.filter(isOnlyOnPath)])]
    .map(onPath)
    .filter((conditions) => conditions.length > 0);
  if (rules.length === 0) return undefined;
  const place = pathBaseOf(reading.server, config);
  return (file) => {
    const asPath = readPath(file, place, false);
    const asTexts = [file, withSlashes(relative(place.folder, file))].map(readText);
    const hits = (condition: Condition) =>
      (kindOf(condition) === "path" ? [asPath] : asTexts).some((one) => hitsReading(condition, one) !== "no");
    return rules.some((conditions) => conditions.every(hits));
  };
}
