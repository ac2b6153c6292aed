import { randomUUID } from "node:crypto";
import {
  type ElicitRequest,
  INVALID_PARAMS,
  type InputRequiredResult,
  ProtocolError,
  type Result,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Ending } from "../../../core/entries.ts";
import type { Elicit } from "./elicit.ts";

export const ANSWER_TIMEOUT_MS = 60 * 60 * 1000;
/** Past this, the oldest open question is dropped, and its call with it. */
const MAX_OPEN_QUESTIONS = 256;
const KEY = "question";
const EXPIRED = "The question is no longer open: it was answered, an hour has passed, or maitre was restarted.";

/** The reason with which a call is dropped, which nobody has cancelled. */
export const UNANSWERED: Ending = { reason: "interrupted", message: "The MCP client left its question unanswered." };

export type ClientRequest = ServerContext["mcpReq"];

/** How a call reaches its client. It may span several requests. */
export interface ClientChannel {
  signal: AbortSignal;
  elicit: Elicit;
  /** The request that now waits for the result, if one does. */
  request(): ClientRequest | undefined;
}

type Work<Value> = (channel: ClientChannel) => Promise<Value>;

export interface Rounds {
  run<Value extends Result>(request: ClientRequest, work: Work<Value>): Promise<Value | InputRequiredResult>;
  /** Ends the calls that wait for an answer. */
  close(): void;
}

/** A call that outlives its request. The gate asks one question at a time. */
interface OpenCall {
  controller: AbortController;
  method: string;
  result: Promise<Result>;
  request?: ClientRequest;
  question?: { elicitation: ElicitRequest; respond(response: unknown): void };
  onQuestion?(): void;
}

/**
 * In the modern protocol a question ends its request, and the answer comes with a new one. The call stays
 * in memory meanwhile, so nothing of it runs twice, and its `requestState` is a ticket that is good once.
 */
export function createRounds(): Rounds {
  const parked = new Map<string, { call: OpenCall; expiry: NodeJS.Timeout }>();

  function park(call: OpenCall): string {
    const ticket = randomUUID();
    const expiry = setTimeout(drop, ANSWER_TIMEOUT_MS, ticket).unref();
    parked.set(ticket, { call, expiry });
    const [oldest] = parked.keys();
    if (oldest && parked.size > MAX_OPEN_QUESTIONS) drop(oldest);
    return ticket;
  }

  function collect(ticket: string): OpenCall | undefined {
    const { call, expiry } = parked.get(ticket) ?? {};
    clearTimeout(expiry);
    parked.delete(ticket);
    return call;
  }

  const drop = (ticket: string) => collect(ticket)?.controller.abort(UNANSWERED);

  async function run<Value extends Result>(
    request: ClientRequest,
    work: Work<Value>,
  ): Promise<Value | InputRequiredResult> {
    const ticket = request.requestState<string>();
    const call = ticket === undefined ? launch(request.method, work) : parked.get(ticket)?.call;
    if (call?.method !== request.method) throw new ProtocolError(INVALID_PARAMS, EXPIRED);
    if (ticket !== undefined) collect(ticket);
    const response = request.inputResponses?.[KEY];
    if (response !== undefined) call.question?.respond(response);

    const result = await follow(call, request);
    if (result) return result as Value;
    const inputRequests = call.question && { [KEY]: call.question.elicitation };
    return { resultType: "input_required", inputRequests, requestState: park(call) };
  }

  return { run, close: () => [...parked.keys()].forEach(drop) };
}

function launch(method: string, work: Work<Result>): OpenCall {
  const controller = new AbortController();
  const elicit: Elicit = (elicitation) =>
    new Promise((resolve) => {
      const respond = (response: unknown) => {
        call.question = undefined;
        resolve(response);
      };
      call.question = { elicitation, respond };
      call.onQuestion?.();
    });
  const channel = { signal: controller.signal, elicit, request: () => call.request };
  const call: OpenCall = { controller, method, result: Promise.resolve(channel).then(work) };
  return call;
}

/** The call's result, or nothing if it has a question first. To cancel the request is to cancel the call. */
async function follow(call: OpenCall, request: ClientRequest): Promise<Result | undefined> {
  const cancel = () => call.controller.abort();
  if (request.signal.aborted) cancel();
  request.signal.addEventListener("abort", cancel);
  call.request = request;
  const asked = new Promise<undefined>((resolve) => {
    call.onQuestion = () => resolve(undefined);
    if (call.question) resolve(undefined);
  });
  try {
    return await Promise.race([call.result, asked]);
  } finally {
    request.signal.removeEventListener("abort", cancel);
    call.request = undefined;
  }
}
