import type { Rule } from "../../config/types.ts";
import type { JsonObject } from "../base/json.ts";

/** What a run can ask of a person. */
export type Question = Approval | Elicitation;

export interface Approval {
  kind: "approval";
  tool: string;
  arguments: JsonObject;
  /** Why the call needs approval. */
  reason: string;
  /** The narrowest useful rule that covers the call: what `session` and `always` would grant. */
  grant?: Grant;
  /** Whether `always` is an answer, which it is not where an `ask` rule matched. */
  always: boolean;
  /**
   * A wider rule that an answer may give as its `grant`: a command's start, such as `npm test *`, for the session or for
   * always, or the tool on any path in the workspace, for the session.
   */
  prefix?: Grant;
  /** The mode in which such a call would need no approval. */
  unaskedIn?: "edit";
}

export interface Grant {
  server: string;
  rule: Rule;
  /** It covers more than the user has seen, so it never lifts an `ask` rule. */
  isPrefix?: true;
}

/** A server's own question. */
export type Elicitation =
  | { kind: "form"; server: string; message: string; schema: JsonObject }
  | { kind: "url"; server: string; message: string; url: string };

/**
 * `user` is who gave it, if they have a name. `scope` is for an approval, where `grant` is its `prefix` as the user
 * left it. `content` is for a form.
 */
export type Answer = { user?: string } & (
  | { accept: true; scope?: "once" | "session" | "always"; grant?: Grant; content?: JsonObject }
  /** With `byClient`, a program said no and no person is known to have. The `reason` is then what is known of that. */
  | { accept: false; reason?: string; byClient?: true }
);

/**
 * Puts a question to whoever is watching, and gives nothing if nobody can answer it.
 * The signal aborts when the answer is no longer wanted.
 */
export type Asker = (
  question: Question,
  context: { call: string; signal: AbortSignal; session?: string },
) => Promise<Answer | undefined>;
