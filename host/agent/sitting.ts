import { UsageError } from "../../config/errors.ts";
import type { Entry } from "../core/entries.ts";
import { openJournal } from "../core/journal.ts";
import { createChannel } from "../run/channel.ts";
import type { DriveOptions } from "./api.ts";
import type { Sitting } from "./assemble.ts";
import { mergeFlags } from "./choices.ts";
import { typedOutput } from "./output.ts";
import type { Rig } from "./rig.ts";
import { toJsonSchema } from "./schema.ts";

/** Takes a session for this process alone. The caller closes `journal.log`. */
export async function openSitting(
  rig: Rig,
  session: string,
  options: DriveOptions,
  signal: AbortSignal,
): Promise<Sitting> {
  const log = await (await rig.store()).own(session);
  try {
    const events = createChannel();
    const observe = (entry: Entry) => {
      rig.tracer?.hear(session, entry);
      rig.options.observe?.(session, entry);
    };
    const journal = await openJournal(log, { emit: events.emit, observe });
    if (!journal.state.session && options.session && !options.once) {
      throw new UsageError(`There is no session ${session}. Run maitre sessions to list them.`);
    }
    const outputSchema = options.output ? toJsonSchema(options.output) : options.outputSchema;
    const flags = mergeFlags(options.anew ? {} : journal.state.run.flags, { ...options, outputSchema });
    const output = flags.outputSchema && (await typedOutput(flags.outputSchema, options.output));
    return { session, journal, events, signal, flags, options, output };
  } catch (error) {
    await log.close();
    throw error;
  }
}
