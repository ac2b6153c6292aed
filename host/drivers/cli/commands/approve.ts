import { hostname, userInfo } from "node:os";
import { type Command, Option } from "commander";
import { attempt, UsageError } from "../../../base/errors.ts";
import { stringifyJson } from "../../../base/json.ts";
import { SessionError } from "../../../core/log.ts";
import type { Answer } from "../../../core/question.ts";
import { openQuestions, type State } from "../../../core/state.ts";
import type { LateAnswer } from "../../../runtime/api.ts";
import { storeAnswer } from "../../../runtime/late-answer.ts";
import { isOwnSite } from "../../../runtime/site.ts";
import { addRunFlags, flagsOf, parseJsonObject, type RunFlags } from "../run/flags.ts";
import { adviceFor, printRun } from "../run/print-run.ts";
import { addHereFlag, configToGoOn, type Found, readConversation, withSession } from "../sessions/find.ts";
import { print, report } from "../terminal.ts";

interface Options extends RunFlags {
  call?: string;
  deny?: string;
  answer?: string;
  here?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<id>", 'the session, the start of its id, or "last"')
    .option("--call <id>", "answer this call alone, and not all that wait")
    .option("--deny <reason>", "refuse, with a reason for the model")
    .addOption(new Option("--answer <json>", "fill in a server's form").conflicts("deny"));
  addRunFlags(addHereFlag(command)).action(approve);
}

async function approve(given: string, options: Options): Promise<void> {
  const said = { ...answerOf(options), user: `${attempt(userInfo)?.username ?? "someone"}@${hostname()}` };
  const run = await withSession(given, options, async (found) => {
    const { state, first } = await readConversation(found);
    const answer = { ...said, calls: options.call === undefined ? seenQuestions(found.id, state) : [options.call] };
    if (!options.here && !isOwnSite({ state: found.place, workspace: first.workspace }, state)) {
      return answerFromAfar(found, state, answer, options);
    }
    const config = await configToGoOn(found, first, state, options);
    return { config, session: found.id, kept: state.run.flags, answer };
  });
  if (run) await printRun(run.config, options, undefined, run);
}

async function answerFromAfar({ id, store }: Found, state: State, answer: LateAnswer, options: Options) {
  if (Object.values(flagsOf(options)).some((value) => value !== undefined)) {
    throw new UsageError(
      `The workspace of session ${id} is not here, so the answer can only be recorded. Leave out the flags for the run.`,
    );
  }
  const calls = await storeAnswer(store, id, answer).catch((error: unknown) => {
    if (!(error instanceof SessionError)) throw error;
    if (error.code === "in_use" && openQuestions(state).length === 0) {
      throw new UsageError(
        `Session ${id} is running, and waits for no answer. See it with: maitre sessions show ${id}`,
      );
    }
    error.message += adviceFor(error, id);
    throw error;
  });
  if (options.json || (options.outputFormat ?? "text") !== "text") {
    print(stringifyJson({ type: "answered", session: id, calls, accept: answer.accept }));
  }
  if (options.quiet) return undefined;
  report(
    "info",
    `The answer is recorded. Nothing ran here, as this is not known to be the machine that has ${state.session?.workspace}.\n` +
      `The session's service or worker carries it on. Without one, run this there: maitre resume ${id}`,
  );
  return undefined;
}

function answerOf({ deny, answer }: Options): Answer {
  if (deny !== undefined) return { accept: false, reason: deny };
  return { accept: true, content: answer === undefined ? undefined : parseJsonObject(answer, "--answer") };
}

/** Another approval may get in first, and the run ask something new. This one must not answer that unseen. */
function seenQuestions(id: string, state: State): string[] {
  const open = openQuestions(state);
  if (open.every((question) => question.at <= performance.timeOrigin)) return open.map((question) => question.call);
  throw new UsageError(
    `Session ${id} asked something new after this command began. See it with: maitre sessions show ${id}`,
  );
}
