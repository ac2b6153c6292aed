import fc from "fast-check";

export const anyText = fc.string({ unit: "binary" });

/** Texts made of the pieces that mean something to a parser, which random characters would seldom hit on. */
export const soup = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });

/** Tries a check, which may be async, on the same 500 values each time. FUZZ_SEED picks others. */
export function holds(values, check) {
  const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: 500 };
  return fc.assert(
    fc.asyncProperty(values, async (value) => void (await check(value))),
    settings,
  );
}
