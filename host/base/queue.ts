type Work<Value> = () => Value | Promise<Value>;

/** Gives a function that does one piece of work at a time, in the order asked. A failure does not stop the next. */
export function createQueue(): <Value>(work: Work<Value>) => Promise<Value> {
  const enqueue = createQueues();
  return (work) => enqueue("", work);
}

/** As `createQueue`, with a queue for each name. One that is empty takes no memory. */
export function createQueues(): <Value>(name: string, work: Work<Value>) => Promise<Value> {
  const last = new Map<string, Promise<unknown>>();
  return (name, work) => {
    const result = (last.get(name) ?? Promise.resolve()).then(work);
    const over: Promise<unknown> = result.catch(() => {}).then(() => last.get(name) === over && last.delete(name));
    last.set(name, over);
    return result;
  };
}
