/** The worker thread that runs one script in QuickJS. The thread is thrown away afterwards, and all handles with it. */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { parentPort, workerData } from "node:worker_threads";
import { type Deferred, type JSValueHandle, MAX_STACK_SIZE, QuickJS } from "quickjs-wasi";
import { PRELUDE } from "./prelude.ts";
import type { CallOutcome, Script, ScriptMessage } from "./protocol.ts";

/** Further calls wait here, where their arguments count toward the script's memory and a failure cancels them. */
const MAX_CALLS_AT_ONCE = 8;
const FULFILLED = 1;
const REJECTED = 2;

function post(message: ScriptMessage): void {
  parentPort?.postMessage(message);
}

async function run({ code, memoryMegabytes }: Script): Promise<void> {
  const wasm = await readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm"));
  /** By the promise's identity, which lasts as long as a handle on it. */
  const uncaught = new Map<number, { promise: JSValueHandle; reason: JSValueHandle }>();
  const vm = await QuickJS.create({
    wasm,
    memoryLimit: memoryMegabytes * 2 ** 20,
    maxStackSize: MAX_STACK_SIZE,
    onUnhandledRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean) {
      for (const handle of Object.values(uncaught.get(promise.identity) ?? {})) handle.dispose();
      if (isHandled) uncaught.delete(promise.identity);
      else uncaught.set(promise.identity, { promise: promise.dup(), reason: reason.dup() });
    },
  });
  const waiting: { name: JSValueHandle; json: JSValueHandle; result: Deferred }[] = [];
  const running = new Map<number, Deferred>();
  let calls = 0;

  const send = vm.newFunction("send", (name = vm.undefined, json = vm.undefined) => {
    const result = vm.newPromise();
    waiting.push({ name: name.dup(), json: json.dup(), result });
    return result.handle;
  });
  const start = vm.callFunction(vm.evalCode(PRELUDE, "prelude"), vm.undefined, send);
  post({ type: "started" });
  const script = vm.callFunction(start, vm.undefined, vm.evalCode(`(async () => {${code}\n})`, "script"));
  const outcome = vm.resolvePromise(script);

  /** Calls that the script forgot to await are still made, unless it fails. */
  async function advance(): Promise<void> {
    vm.executePendingJobs();
    if (script.promiseState !== REJECTED) {
      for (const { name, json, result } of waiting.splice(0, MAX_CALLS_AT_ONCE - running.size)) {
        running.set(++calls, result);
        post({ type: "call", id: calls, name: name.consume(String), json: json.consume(String) });
      }
      if (running.size > 0) return;
      if (script.promiseState !== FULFILLED) throw new Error("It awaits a promise that nothing will ever settle.");
    }
    const settled = await outcome;
    if ("error" in settled) throw vm.dump(settled.error);
    const [first] = uncaught.values();
    if (first) return post({ type: "failed", text: `Nothing awaited or caught this: ${first.reason}` });
    post({ type: "returned", text: settled.value.isUndefined ? undefined : String(settled.value) });
  }

  async function receive({ id, isError, text }: CallOutcome): Promise<void> {
    const result = running.get(id);
    running.delete(id);
    if (isError) vm.newError(text).consume((error) => result?.reject(error));
    else vm.newString(text).consume((value) => result?.resolve(value));
    result?.handle.dispose();
    await advance();
  }

  parentPort?.on("message", (message: CallOutcome) => void receive(message).catch(fail));
  await advance();
}

function fail(error: unknown): void {
  const { name = "Error", message = String(error), stack = "" } = Object(error);
  const line = /\bscript:(\d+)/.exec(stack)?.[1];
  const advice = /out of memory/.test(message) ? ` (the limit is ${workerData.memoryMegabytes} MB)` : "";
  post({ type: "failed", text: `${name}${line ? ` at line ${line}` : ""}: ${message}${advice}` });
}

run(workerData).catch(fail);
