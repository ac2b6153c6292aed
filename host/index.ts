export type { Event, RunResult } from "./core/events.ts";
