export const DEFAULT_PAGE = 50;
export const MAX_PAGE = 200;
export const MAX_KEY = 256;

export const DEFAULT_LIMITS = {
  bodyBytes: 4 * 1024 * 1024,
  runs: 256,
  /** Event streams, and requests that wait for a result. */
  streams: 1024,
  /** How much of a session's newest events is kept in memory. A reader who wants older ones gets them from the log. */
  feedChars: 1_000_000,
  /** How long a session that has stopped keeps its own copies of the servers. */
  keepMs: 3_600_000,
};

export type ServiceLimits = typeof DEFAULT_LIMITS;
