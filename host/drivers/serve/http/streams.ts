import { finished } from "node:stream";
import { childController } from "../../../base/abort.ts";
import { HttpError } from "./errors.ts";
import type { ServiceParts } from "./runs/parts.ts";
import type { HttpService } from "./service.ts";

export function countStreams({ limits, closing }: ServiceParts): HttpService["openStream"] {
  let streams = 0;
  return (c) => {
    if (streams >= limits.streams) {
      throw new HttpError(
        429,
        "too_many_streams",
        `The service is at its limit of open responses, ${limits.streams}. Try again shortly.`,
      );
    }
    const controller = childController(closing);
    streams++;
    finished(c.env.outgoing, () => {
      streams--;
      controller.release();
      controller.abort();
    });
    return controller.signal;
  };
}
