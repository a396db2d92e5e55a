import type { Exchange } from './result.js';

/** An exchange, with what was known of its circumstances when it came. */
export interface Observation extends Exchange {
  /** The answer of an ability tool, which reports a failed ability inside a good result. */
  enveloped?: boolean;
  /**
   * What a request of the same method, for an item that this caller may use, got just afterwards: it was `served`, it
   * got the `same` answer, or there is `none` to send. Absent if no sentinel was called for.
   */
  sentinel?: 'served' | 'same' | 'none';
  /** The `failure` came again and again while the sentinel was served, so it is this request's own. */
  persistent?: boolean;
}

/** What a result would give away. An `existence` request, such as a subscription, has nothing more to give. */
export type Prize = 'execution' | 'content' | 'schema' | 'existence';

/** The answers to one request, for a hidden name and for a decoy. */
export interface Answers {
  hidden: Observation;
  missing: Observation;
}

/** How a server turns down a call that lacks a required argument, as a read-only tool showed. */
export interface Validation {
  answer: Observation;
  /** The names of that tool and its arguments. */
  names: string[];
}
