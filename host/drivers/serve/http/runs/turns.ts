/** Gives a function that does the work for one name in the order asked, and that of different names side by side. */
export function createTurns(): <Value>(name: string, work: () => Promise<Value>) => Promise<Value> {
  const last = new Map<string, Promise<unknown>>();
  return (name, work) => {
    const result = (last.get(name) ?? Promise.resolve()).then(work);
    const over: Promise<unknown> = Promise.allSettled([result]).then(
      () => last.get(name) === over && last.delete(name),
    );
    last.set(name, over);
    return result;
  };
}
