/** A stand-in for an object, which is made when it is first looked at. */
export function lazyObject<Value extends object>(make: () => Value): Value {
  let made: Value | undefined;
  const value = () => (made ??= make());
  return new Proxy({} as Value, {
    get: (_, key) => Reflect.get(value(), key),
    set: (_, key, next) => Reflect.set(value(), key, next),
    has: (_, key) => key in value(),
    getPrototypeOf: () => Object.getPrototypeOf(value()),
  });
}
