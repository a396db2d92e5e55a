import type { CheckResult, MatrixRow } from '@mcp-exposure/probe';

/** How a principal reaches the server, with `${ENV}` names in place of credentials. */
export interface ReportedPrincipal {
  name: string;
  /** The protocol versions checked. Empty for an anonymous caller who was refused at login. */
  protocols: string[];
  url?: string;
  headers?: Record<string, string>;
  /** The server is a `fetch` handler, so no command can reach it. */
  inProcess?: boolean;
  command?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** The result of a run, and the JSON report. It holds no credential. */
export interface Report {
  version: 1;
  seed: number;
  /** `pass` exits 0, `fail` 1 and `inconclusive` 3. */
  status: 'pass' | 'fail' | 'inconclusive';
  /** What holds for the whole run, such as that nothing was hidden. */
  reason?: string;
  /** The config file, relative to the working directory. */
  config?: string;
  principals: ReportedPrincipal[];
  matrix: MatrixRow[];
  checks: CheckResult[];
  requests: number;
  durationMs: number;
}
