import { useRef, useState } from "preact/hooks";
import { messageOf } from "../../../../../base/errors.ts";

/** Work that a button starts: one at a time, however often it is pressed, with the message of its last failure. */
export function useAction() {
  const isRunning = useRef(false);
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });

  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const error = await work().then(() => undefined, messageOf);
    isRunning.current = false;
    setState({ isBusy: false, error });
  }

  return { ...state, perform };
}
