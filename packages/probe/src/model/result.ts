import type { JsonObject } from './json.js';
import type { Selection, Surface } from './plan.js';

/** A check's verdict. */
export type Status = 'pass' | 'warn' | 'skipped' | 'fail' | 'inconclusive';

/** What a finding gives away, worst first. */
export type Severity = 'execution' | 'content' | 'schema' | 'existence' | 'hygiene';

/** One request and what came back. It never holds the principal's own headers. */
export interface Exchange {
  /** `hidden` and `missing` are the pair to compare; `step` is part of a sequence. */
  role: 'hidden' | 'missing' | 'control' | 'step';
  principal: string;
  /** The protocol version. */
  protocol: string;
  transport: 'http' | 'sse' | 'stdio';
  /** The JSON-RPC message, or the exact text sent where parsing would change it. */
  request: unknown;
  /** The HTTP method, if not POST. */
  verb?: 'GET' | 'DELETE';
  /** Query parameters that the kit added to the URL. */
  query?: Record<string, string>;
  /** What the client declared in the handshake, if anything. */
  clientCapabilities?: JsonObject;
  /** Protocol headers sent. A session id is shown as `${SESSION}`. */
  requestHeaders?: Record<string, string>;
  /** Whose session it was sent on, if not the principal's own. */
  sessionOf?: string;
  /** The HTTP status. */
  status?: number;
  headers?: Record<string, string>;
  /** The JSON-RPC answer, or the body's text if it is not JSON. */
  response?: unknown;
  notifications?: unknown[];
  /** Why no whole answer came. */
  failure?: string;
}

/** Items that break one requirement for one cause. */
export interface Finding {
  status: 'fail' | 'warn';
  severity: Severity;
  principal: string;
  protocol: string;
  items: string[];
  /** A stable code, which is the finding's identity. Checks that meet one fault give it one cause. */
  cause: string;
  /** The cause in words, which may change. It names no item. */
  message: string;
  /** The proof, for the first of `items`. */
  exchanges: Exchange[];
  /** Numbered steps that lead to the fault, where order matters. */
  story?: string[];
  /** Text in the exchanges that the caller should not have received. */
  leaked?: string[];
}

/** Something that a check could not decide. */
export interface Doubt {
  /** Why, with a quotation of the answer if there was one. */
  reason: string;
  items: string[];
  /** The answer that left it open, for the first of `items`. */
  exchange?: Exchange;
  /** A line of config that would decide it. */
  settle?: string;
}

/** For each surface, how many items are hidden from a principal, and how many of those were tried and decided. */
export type Coverage = Record<Surface, { hidden: number; tried: number }>;

/** What one check found. */
export interface CheckResult {
  id: string;
  status: Status;
  /** Why it was skipped, why all or part of it is undecided, or what a warning without findings is about. */
  reason?: string;
  findings: Finding[];
  /** What is undecided, one by one. `reason` sums these up. */
  doubts?: Doubt[];
  durationMs?: number;
  requirement: string;
  fix: string;
  /** What safety left untried and the config has not accepted under `untried`. */
  untried?: Selection;
  /** The `calls` level that would try those. */
  needsCalls?: 'invalid' | 'all';
  /** Hooks whose absence left all or part of the check skipped. */
  missingHooks?: string[];
  /** Where only a sample was probed. */
  coverage?: { group: string; probed: number; total: number }[];
}

/** Who is listed one item. */
export interface MatrixRow {
  surface: Surface;
  name: string;
  visibleTo: string[];
}
