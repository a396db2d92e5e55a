/** Later layers win, key by key. A key set to `undefined` does not count. */
export const layered = <T extends object>(base: T, ...layers: (Partial<T> | undefined)[]): T =>
  Object.assign(
    { ...base },
    ...layers.map((layer) =>
      Object.fromEntries(Object.entries(layer ?? {}).filter(([, value]) => value !== undefined)),
    ),
  );
