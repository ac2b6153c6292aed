import { sessionLink } from "../../../../runtime/announce-questions.ts";
import type { HttpService } from "../../http/service.ts";
import type { Runner } from "../agent.ts";
import { UNANSWERED } from "../input-rounds.ts";

/** A user's runs as the service's own: they count toward its limits, show on its page, and outlast a restart. */
export function serviceRunner({ host, runs, flags, closing }: HttpService, user: string): Runner {
  return {
    user,
    linkTo: (session) => sessionLink(host.config, session),
    async run(prompt, session, { signal: given, ask, onEvent }) {
      const cancelled = new AbortController();
      const ownReason = () => (given.reason === UNANSWERED ? UNANSWERED : { user });
      const cancel = () => cancelled.abort(closing.aborted ? closing.reason : ownReason());
      if (given.aborted) cancel();
      given.addEventListener("abort", cancel, { once: true });
      // The service's runs leave their approvals on the page, unless the client can be asked.
      const asking = ask && { ask, asksNow: flags.onAsk === undefined };
      const run = await runs.admit(user, session, prompt, { signal: cancelled.signal, onEvent, ...asking });
      const result = await run.result.catch((error: unknown) => {
        if (!closing.aborted) throw error;
      });
      if (result && !(closing.aborted && result.stop === "interrupted")) return result;
      throw new Error(
        `The service is stopping. If it had taken the prompt, it carries the run on. Look at ${sessionLink(host.config, run.session)} before you send the prompt again.`,
      );
    },
  };
}
