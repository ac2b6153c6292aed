import { checkSessionId } from "../../../adapters/store/format.ts";
import { readSummary, streamEntries } from "../../../adapters/store/sessions.ts";
import { attempt, messageOf, UsageError } from "../../../base/errors.ts";
import { SessionError, type SessionSummary } from "../../../core/log.ts";
import type { Host } from "../../../runtime/api.ts";
import { hasLateAnswer } from "../../../runtime/late-answer.ts";
import { checkOutdated, type IsOutdated } from "../../../runtime/write-guard/outdated.ts";
import { previewCall } from "../../preview/call.ts";
import type { Feed } from "./events/feed.ts";
import type { Feeds } from "./events/feeds.ts";
import { foldTranscript, isUnfinished } from "./events/transcript.ts";
import { DEFAULT_PAGE } from "./limits.ts";
import type { Peers } from "./peers.ts";
import { type FeedState, summarise } from "./summary.ts";
import type { ListQuery, Pending, SessionList, Summary } from "./wire.ts";

/** The sessions that the service shows. For any other, it throws as if there were none. */
export interface ServedSessions {
  /** Does some work on a session, whose feed is up to date and stays so meanwhile. */
  use<Value>(id: string, work: (feed: Feed) => Value | Promise<Value>): Promise<Value>;
  read(id: string): Promise<Feed>;
  describe(feed: Feed): Promise<Summary>;
  list(query: ListQuery): Promise<SessionList>;
  /** Those that have an unfinished run of the service or an unused answer, and that this process is not running. */
  findUnfinished(): Promise<string[]>;
}

/** What is remembered of a log, so that it is read again only once it has changed. */
interface Overview {
  summary: Summary;
  isUnfinished: boolean;
  endsWithProcess: boolean;
  isOutdated: IsOutdated;
}

export function createServedSessions(
  host: Host,
  feeds: Feeds,
  peers: Peers,
  warn: (message: string) => void,
): ServedSessions {
  const overviews = new Map<string, { stamp: string; overview: Promise<Overview | undefined> }>();
  const isOwn = ({ workspace, configFile, parent }: Pick<SessionSummary, "workspace" | "configFile" | "parent">) =>
    workspace === host.config.workspace && configFile === host.config.file && !parent;
  const isServed = ({ state, isShared }: FeedState) => state.session !== undefined && isOwn(state.session) && isShared;
  const overviewOf = (feed: FeedState): Overview | undefined =>
    isServed(feed)
      ? {
          summary: summarise(feed),
          isUnfinished: isUnfinished(feed) || hasLateAnswer(feed.state),
          endsWithProcess: endsWithProcess(feed),
          isOutdated: checkOutdated(feed.state, host.config),
        }
      : undefined;

  async function use<Value>(id: string, work: (feed: Feed) => Value | Promise<Value>): Promise<Value> {
    const missing = () => new SessionError("no_session", `There is no session ${id}. GET /v1/sessions lists them.`);
    if (!attempt(() => checkSessionId(id))) throw missing();
    return feeds.use(id, (feed) => {
      if (!isServed(feed)) throw missing();
      return work(feed);
    });
  }

  async function readOverview(id: string): Promise<Overview | undefined> {
    const transcript = await foldTranscript(streamEntries(await host.store(), id), host.mask);
    const held = isUnfinished(transcript) ? await peers.readHeld?.(id, transcript.state) : undefined;
    return overviewOf({ id, ...transcript, held });
  }

  async function lookUp({ id, updatedAt, stop }: SessionSummary): Promise<Overview | undefined> {
    const running = feeds.running(id);
    if (running) return overviewOf(running);
    const stamp = `${updatedAt} ${stop}`;
    const known = overviews.get(id);
    if (known?.stamp === stamp) return known.overview;
    const overview = readOverview(id).catch((error: unknown) => {
      if (error instanceof UsageError) return void warn(`Session ${id} is not listed. ${messageOf(error)}`);
      overviews.delete(id);
      throw error;
    });
    overviews.set(id, { stamp, overview });
    return overview;
  }

  /** Newest first, by when they began: that never changes, so paging neither skips nor repeats one. */
  async function* scan(mayFit: (stored: SessionSummary) => boolean): AsyncGenerator<Overview> {
    const own = (await (await host.store()).list()).filter(isOwn);
    const ids = new Set(own.map(({ id }) => id));
    for (const id of overviews.keys()) if (!ids.has(id)) overviews.delete(id);
    for (const stored of own.filter(mayFit).sort((a, b) => (placeOf(a) < placeOf(b) ? 1 : -1))) {
      const overview = await lookUp(stored);
      if (overview) yield overview;
    }
  }

  /** A log cannot say that its process was killed. */
  async function unlessDead(summary: Summary, endsWithProcess: boolean): Promise<Summary> {
    if (!endsWithProcess || summary.status !== "running") return summary;
    const store = await host.store();
    // One that has just ended has let go too.
    const isDead = !(await store.isOwned(summary.id)) && !(await readSummary(store, summary.id))?.stop;
    return isDead ? { ...summary, status: "interrupted", pending: [] } : summary;
  }

  async function withPreviews(summary: Summary, isOutdated: IsOutdated): Promise<Summary> {
    async function add(each: Pending): Promise<Pending> {
      if (each.question.kind !== "approval") return each;
      // A diff also comes with the whole file, before and after, which is too much to send with every list.
      const { kind, text } = await previewCall(each.question, host.config);
      return { ...each, preview: { kind, text }, ...(isOutdated(each.call) && { outdated: true }) };
    }
    return { ...summary, pending: await Promise.all(summary.pending.map(add)) };
  }

  return {
    use,
    read: (id) => use(id, (feed) => feed),
    describe: async (feed) =>
      withPreviews(await unlessDead(summarise(feed), endsWithProcess(feed)), checkOutdated(feed.state, host.config)),
    async list({ status, pending, user, limit = DEFAULT_PAGE, cursor }) {
      const mayFit = (stored: SessionSummary) =>
        (!cursor || placeOf(stored) < cursor) &&
        (!user || stored.user === user) &&
        (!pending || stored.stop === "waiting" || mayGoOn(stored)) &&
        (!status || stored.stop === status || mayGoOn(stored));
      const sessions: Summary[] = [];
      for await (const { summary: logged, endsWithProcess, isOutdated } of scan(mayFit)) {
        const summary = await unlessDead(logged, endsWithProcess);
        if ((status && summary.status !== status) || (pending && summary.pending.length === 0)) continue;
        if (sessions.length === limit) return { sessions, next: placeOf(sessions[limit - 1] as Summary) };
        sessions.push(await withPreviews(summary, isOutdated));
      }
      return { sessions };
    },
    async findUnfinished() {
      const ids = [];
      for await (const overview of scan((stored) => mayGoOn(stored) && !feeds.running(stored.id))) {
        if (overview.isUnfinished) ids.push(overview.summary.id);
      }
      return ids;
    },
  };
}

/** Nobody carries on a command's run, or one of the service's whose prompt is not in the log yet. */
function endsWithProcess({ request, state }: FeedState): boolean {
  return !request?.isTaken && !state.session?.direct;
}

function mayGoOn({ stop }: SessionSummary): boolean {
  return stop === undefined || stop === "interrupted";
}

function placeOf({ createdAt, id }: { createdAt: number; id: string }): string {
  return `${String(createdAt).padStart(13, "0")}_${id}`;
}
