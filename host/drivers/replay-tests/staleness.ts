import type { Config } from "../../../config/types.ts";
import { sourceOf } from "../../adapters/mcp/lock/file.ts";
import type { RecordedCall, Recording } from "./recording.ts";
import { digest, digestFiles } from "./workspace-layout.ts";

export function fileDigests(digests: Record<string, string>, calls: RecordedCall[]): Recording["files"] {
  const said = JSON.stringify(calls.flatMap((call) => (call.server ? call.arguments : [])));
  const files = Object.entries(digests).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    all: digest(JSON.stringify(files)),
    named: Object.fromEntries(files.filter(([path]) => said.includes(path))),
  };
}

/** Finds changes that no request would reveal. A `difference` fails the replay, and `notes` only warn. */
export function checkStaleness(recording: Recording, config: Config): { difference?: string; notes: string[] } {
  const today = fileDigests(digestFiles(config.workspace), recording.calls);
  const named = Object.keys({ ...today.named, ...recording.files.named });
  const file = named.find((path) => today.named[path] !== recording.files.named[path]);
  if (file)
    return { difference: `The starting file ${file}, which a call names, is not as it was recorded.`, notes: [] };

  const notes =
    today.all === recording.files.all ? [] : ["The starting files have changed, but none that a call names."];
  for (const server of config.servers) {
    const recorded = Object.hasOwn(recording.servers, server.name) ? recording.servers[server.name] : undefined;
    if (!recorded) return { difference: `The server "${server.name}" is not in the recording.`, notes };
    if (recorded.source !== sourceOf(server)) {
      notes.push(`Server "${server.name}" has another command, args or url than when it was recorded.`);
    }
  }
  return { notes };
}
