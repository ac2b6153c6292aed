import type { Rule } from "../../../../config/types.ts";
import { covering } from "../match.ts";
import type { RuleInput } from "../rule-input.ts";
import { type Command, parseLine } from "./line.ts";
import { plainWords } from "./looking.ts";
import { quoteCommand } from "./word.ts";

const SCRIPT = "[\\w.][\\w./-]*";
const NAME = "[a-z][\\w:.-]*";
/** Programs that have one job, whatever their further words. */
const SINGLE_PURPOSE =
  "pytest|unittest|tox|ruff|mypy|pyright|black|flake8|jest|vitest|mocha|tsc|eslint|prettier|biome|rspec|rubocop|" +
  "phpunit|ctest|gofmt|rustfmt|mkdir";
/** What only starts the program that is named next. */
const RUNNERS = "npx|bunx|uvx|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry|pipenv|pdm) run";

/**
 * The starts of commands that are worth granting. It lists the safe ones, so an unknown program gets no prefix, and
 * nor does a shell, an interpreter without its script, or a subcommand that runs its arguments.
 */
const PREFIX = new RegExp(
  `^(?:(?:${RUNNERS}) )?(?:${[
    `(?:python[\\d.]* -m )?(?:${SINGLE_PURPOSE})`,
    `(?:npm|pnpm|yarn|bun) (?:run (?!(?:node|bun|(?:ba|z)?sh)\\b)${NAME}|test|t|ci|install|add|build|lint|ls|outdated)`,
    "git (?:add|commit|status|diff|log|show|blame|branch|checkout|switch|restore|stash|merge|tag|mv|rm)",
    "(?:cargo|go|dotnet|swift|deno|mix|zig) (?:test|build|check|clippy|vet|fmt|format|lint|doc|bench)",
    `(?:make|just|rake|gradle|mvn|\\./gradlew|\\./mvnw) ${NAME}`,
    "(?:pip3?|uv|poetry|bundle|composer) (?:install|add|sync|list|show)",
    "gh (?:pr|issue|run) (?:view|list|diff|checks|status)",
    "node --test",
    `(?:node|tsx|python[\\d.]*|ruby|php|(?:ba|z)?sh) ${SCRIPT}\\.(?:[cm]?[jt]s|py|rb|php|sh)`,
    `\\./${SCRIPT}\\.sh`,
  ].join("|")})$`,
);
/** Settings that often stand before such a command. A prefix keeps each with its exact value. */
const SETTING =
  /^(?:PYTHONPATH|NODE_ENV|RAILS_ENV|CI|TZ|DEBUG|NO_COLOR|FORCE_COLOR|CGO_ENABLED|GOOS|GOARCH|RUST_LOG|RUST_BACKTRACE)=[\w.,:/-]*$/;
const MAX_PREFIX_WORDS = 5;

/**
 * A rule with a prefix, such as `npm test *`, for each command of the line that the `allowed` rules leave uncovered.
 * It takes its other conditions from the `exact` rule for the call, and a command with no prefix stays exact.
 */
export async function prefixRule(call: RuleInput, allowed: Rule[], exact: Rule | undefined): Promise<Rule | undefined> {
  const { commands } = parseLine(String(call.args.command), call.place.home);
  const items = (await call.read("command", "command"))?.items ?? [];
  const known = allowed.flatMap(({ conditions }) => conditions.find(isOnCommand)?.patterns ?? []);
  const open = commands.filter((_, index) => !known.some((pattern) => items[index]?.coveredBy(pattern)));
  if (open.some(({ via }) => via) || !open.some(prefixOf)) return undefined;
  const patterns = [...new Set(open.map((command) => prefixOf(command) ?? quoteCommand(plainWords(command) ?? [])))];
  const others = exact?.conditions.filter((condition) => !isOnCommand(condition)) ?? [];
  const rule = { tool: "run", conditions: [{ argument: "command", patterns }, ...others] };
  return (await covering([rule, ...allowed], call)) && rule;
}

function isOnCommand({ argument }: Rule["conditions"][number]): boolean {
  return argument === "command";
}

function prefixOf({ words, assignments }: Command): string | undefined {
  const settings = assignments.map(({ value = "" }) => value);
  if (!settings.every((setting) => SETTING.test(setting))) return undefined;
  const leading = words.slice(0, MAX_PREFIX_WORDS).map(({ value = "*" }) => (value.includes(" ") ? "*" : value));
  const starts = leading.map((_, index) => leading.slice(0, index + 1).join(" "));
  const prefix = starts.find((start) => PREFIX.test(start));
  return prefix && [...settings, prefix, "*"].join(" ");
}
