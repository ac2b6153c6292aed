import type { Config } from "../../../../../config/types.ts";
import type { Flags } from "../../../../core/entries.ts";
import { MODES } from "../../../../core/mode.ts";
import { chooseLimits, chooseMode } from "../../../../runtime/run-settings.ts";
import { HttpError } from "../errors.ts";

const BOUNDED = ["readOnly", "mode", "onAsk", "maxTurns", "maxCost", "maxTime"] as const;
type Bounded = Pick<Flags, (typeof BOUNDED)[number]>;

/** The more that a value lets a run do, the higher. */
function rankOf(key: keyof Bounded, flags: Bounded): number {
  if (key === "readOnly") return flags.readOnly ? 0 : 1;
  if (key === "mode") return MODES.indexOf(flags.mode ?? "ask");
  if (key === "onAsk") return { fail: 0, deny: 0, wait: 1, allow: 2 }[flags.onAsk ?? "wait"];
  return flags[key] ?? Infinity;
}

/**
 * The flags of a run. What the caller has `asked` for is refused if it is wider than the service's `own`. What the
 * session has `kept` is cut down to those, since the service may have been tightened since.
 */
export function narrowFlags(config: Config, own: Flags, kept: Flags, asked: Flags = {}): Flags {
  const { turns, cost, time } = chooseLimits(config, { ...own, agent: own.agent ?? kept.agent });
  const widest = {
    ...own,
    mode: chooseMode(config, own),
    onAsk: own.onAsk ?? "wait",
    maxTurns: turns,
    maxCost: cost,
    maxTime: time,
  };
  const flags: Flags = { ...own, onAsk: widest.onAsk, user: kept.user, metadata: asked.metadata };
  for (const key of BOUNDED) {
    const source = asked[key] === undefined ? kept : asked;
    if (source[key] === undefined) continue;
    const isWider = rankOf(key, source) > rankOf(key, widest);
    if (isWider && source === asked) {
      throw new HttpError(
        403,
        "too_wide",
        `This service has ${key}: ${widest[key]}. A request may narrow that, but not widen it to ${asked[key]}.`,
      );
    }
    Object.assign(flags, { [key]: (isWider ? widest : source)[key] });
  }
  return { ...flags, outputSchema: asked.outputSchema ?? kept.outputSchema ?? own.outputSchema };
}
