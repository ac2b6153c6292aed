import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../base/errors.ts";
import { findSizeProblem, measureImage, SENT_IMAGE_BYTES, SENT_IMAGE_SIDE } from "../../base/image.ts";
import { packagePath } from "../../base/package.ts";
import { createQueue } from "../../base/queue.ts";
import { describeScaling, type Scaled } from "./scaling.ts";

interface Fitted {
  size?: { width: number; height: number };
  /** What the model is sent instead, if the image is too large for it. */
  scaled?: { note: string; pieces: Scaled["pieces"] };
}

/** A decoded image takes hundreds of megabytes, so they take turns. */
const inTurn = createQueue();

export async function fitImage(bytes: Buffer): Promise<Fitted> {
  const image = measureImage(bytes);
  if (!image) return {};
  const size = { width: image.width, height: image.height };
  if (bytes.length <= SENT_IMAGE_BYTES && Math.max(size.width, size.height) <= SENT_IMAGE_SIDE) return { size };
  const leftOut = (why: string) => ({ size, scaled: { note: `[An image was left out: ${why}.]`, pieces: [] } });
  const problem = findSizeProblem(bytes.length, image);
  if (problem) return leftOut(problem);
  try {
    const { layout, pieces } = await inTurn(() => scaleInThread(bytes));
    return { size, scaled: { note: describeScaling(layout), pieces } };
  } catch (error) {
    if (error instanceof Error && error.name === "RuntimeError") return leftOut("it is damaged");
    return leftOut(`it could not be scaled down (${messageOf(error)})`);
  }
}

/** In a thread, since it takes seconds, and since WebAssembly gives its memory back only when that ends. */
async function scaleInThread(workerData: Buffer): Promise<Scaled> {
  const worker = new Worker(packagePath("dist/entries/scale.js"), { workerData, env: {}, execArgv: [] });
  const [scaled] = await once(worker, "message").finally(() => worker.terminate());
  return scaled;
}
