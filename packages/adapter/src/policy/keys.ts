/** A misspelt rule would otherwise be ignored, and show what it was meant to hide. */
export function assertKeys(value: object, known: readonly string[], owner: string): void {
  if (typeof value !== 'object' || value === null) {
    throw new Error(`${owner} must be an object with some of: ${known.join(', ')}.`);
  }
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new Error(`${owner} has the unknown key "${unknown}". Use: ${known.join(', ')}.`);
}
