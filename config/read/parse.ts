import { isPair, isScalar, isSeq, visit } from "yaml";
import { UsageError } from "../../host/base/errors.ts";
import { mapExactNumbers } from "../../host/base/json.ts";
import { dataOf, formatLocation, keyOf, parseSource, type Source } from "./source.ts";

const ADVICE = "If you pasted a server's snippet, take it out and pipe it to `maitre import -`, which merges it.";

/** Undoes YAML's type guessing in a program's input: `1.10` is not `1.1`, and a bare `~` is the home folder. */
export function keepSpellings({ document }: Source): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      if (role === "key" || !isScalar(node) || typeof node.value === "string") return;
      const keys = ancestors.filter(isPair).map(keyOf);
      const inRule = keys.slice(2).some((key) => key === "allow" || key === "ask" || key === "deny");
      const inList = isSeq(ancestors.at(-1));
      const holder = keys.length < 3 && keys[0] !== "model" ? undefined : keys.at(inList ? -1 : -2);
      const isWord =
        !inRule && (inList ? ["args", "command"] : ["env", "environment", "headers"]).includes(holder ?? "");
      if (isWord && (inList || keys.length > 3 || keys[0] === "model")) node.value = node.source;
      else if (node.source === "~" && (inList || inRule || keys.at(-1) === "cwd")) node.value = "~";
    },
  });
}

/** YAML reads `{ cost:1 }`, and the `b` of `{ deny: a, b }`, as a key with no value, which would count as left out. */
function refuseBareKeys({ document, locateOffset }: Source): void {
  const faults: string[] = [];
  visit(document, {
    Pair(_role, { key, value }) {
      if (value !== null || !isScalar(key)) return undefined;
      const advice = String(key.value).includes(":")
        ? "Put a space after the colon, as in { turns: 40 }."
        : "This has no value. Write key: value, and put a list in brackets, as in { path: [a.md, b.md] }.";
      faults.push(`${formatLocation(locateOffset(key.range?.[0] ?? 0))}: ${advice}`);
      return faults.length < 10 ? undefined : visit.BREAK;
    },
  });
  if (faults.length > 0) throw new UsageError(faults.join("\n"));
}

export function parseConfig(text: string, file: string): { source: Source; data: unknown } {
  const source = parseSource(text, file, ADVICE);
  refuseBareKeys(source);
  keepSpellings(source);
  // A long id is matched and passed on as its text.
  return { source, data: mapExactNumbers(dataOf(source), String) };
}
