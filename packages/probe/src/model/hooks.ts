import type { JsonObject } from './json.js';

/** What the current-server holder held: the server that took the request, something else, or nothing. */
export type Held = 'server' | 'other' | 'empty';

/** The holder's readings since the hook was last called. */
export interface HolderReadings {
  /** One for each handler that ran, taken inside it. */
  during: Held[];
  /** Taken once those requests had ended, from where a stale value would show: a timer left behind, or now. */
  after: Held[];
}

/** One call of the exposure filter. */
export interface FilterCall {
  ability: string;
  /** What the filter was given, as JSON. `path` is `discover`, `get_info` or `execute`. */
  context: JsonObject;
}

/** Ways into the server for checks that cannot work from outside alone. Inputs and outputs are JSON. */
export interface Hooks {
  /** Withholds a tool from a principal (from others too, if need be). `hidden: false` puts back what was there. */
  policy?(input: { principal: string; tool: string; hidden: boolean }): unknown;
  /** Pauses or resumes the server. */
  pause?(input: { paused: boolean }): unknown;
  /** Makes the policy lookup fail, or work again. */
  outage?(input: { failing: boolean }): unknown;
  /** Makes the server announce that a resource changed. */
  touch?(input: { uri: string }): unknown;
  /** Returns the holder's readings, and forgets them. */
  holder?(): HolderReadings | Promise<HolderReadings>;
  /** Returns the exposure filter's calls, and forgets them. */
  contexts?(): FilterCall[] | Promise<FilterCall[]>;
  /** How often each tool's or ability's handler has run so far, by the name that callers use. A preview is no run. */
  effects?(): Record<string, number> | Promise<Record<string, number>>;
  /** Returns the code of the last refusal, and forgets it. It is `null` if there has been none since. */
  refusal?(): { code: string | null } | Promise<{ code: string | null }>;
  /** Makes a disposable target for one confirmation attempt. */
  target?(): ConfirmationTarget | Promise<ConfirmationTarget>;
}

/** Arguments for the confirmation tool, and the same with one value changed. */
export interface ConfirmationTarget {
  arguments: JsonObject;
  altered: JsonObject;
}
