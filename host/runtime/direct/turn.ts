import type { Schedule } from "../../gate/schedule.ts";

export interface Turn {
  take(readOnly: boolean, sends: boolean): Promise<void>;
  leave(): void;
  end(): void;
}

/**
 * A call's place in the schedule. It is given up while a person is asked, and queued for again: a client
 * may walk away from a question without a word, and every later call would wait behind it.
 */
export function createTurn(schedule: Schedule): Turn {
  let leave = () => {};
  let ended = false;
  return {
    take: (readOnly, sends) =>
      new Promise((taken) => {
        const hold = async () => {
          taken();
          if (!ended) await new Promise<void>((resolve) => (leave = resolve));
        };
        void schedule(readOnly, hold, sends);
      }),
    leave: () => leave(),
    end() {
      ended = true;
      leave();
    },
  };
}
