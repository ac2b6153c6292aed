import type { Config } from "../../../config/types.ts";
import { attempt } from "../../base/errors.ts";
import { seenIn } from "../../core/seen.ts";
import { openQuestions, type State } from "../../core/state.ts";
import { toFileCall } from "./file-call.ts";
import { serverOf } from "./write-arguments.ts";

/** Says whether a waiting call's file has since changed in such a way that a yes would not let the call go in. */
export type IsOutdated = (call: string) => boolean;

/** It keeps little of `state`, and looks at the file anew each time. */
export function checkOutdated(state: State, config: Config): IsOutdated {
  const asked = openQuestions(state).filter(({ change }) => change !== undefined);
  if (asked.length === 0) return () => false;
  const seen = seenIn(state, undefined);
  return (id) => {
    const { question, change } = asked.find(({ call }) => call === id) ?? {};
    if (question?.kind !== "approval") return false;
    const server = serverOf(question, config)?.name;
    const origin = server === undefined ? undefined : { server, name: question.tool.slice(`${server}__`.length) };
    const onFile = toFileCall(origin, question.arguments, config);
    return onFile !== undefined && attempt(() => onFile.check(() => seen)) !== change;
  };
}
