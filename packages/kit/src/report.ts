import type { CheckResult, Coverage, Finding, MatrixRow, Writers } from '@mcp-exposure/probe';

/** How a principal reaches the server, with `${ENV}` names in place of credentials. */
export interface ReportedPrincipal {
  name: string;
  /** The protocol versions checked. Empty for an anonymous caller who was refused at login. */
  protocols: string[];
  url?: string;
  headers?: Record<string, string>;
  /** The files of its private CA and its client certificate, relative to the working directory. */
  tls?: { ca?: string; cert?: string; key?: string };
  /** The server is a `fetch` handler, so no command can reach it. */
  inProcess?: boolean;
  command?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** A finding, after the baseline is applied. */
export interface ReportedFinding extends Finding {
  /** The baseline's reason for accepting this failure, which then counts as a warning. */
  known?: string;
}

/** What one check found, after the baseline is applied. */
export interface ReportedCheck extends CheckResult {
  findings: ReportedFinding[];
}

/** The result of a run, and the JSON report. It holds no credential. */
export interface Report {
  version: 1;
  seed: number;
  /** `pass` exits 0, `fail` 1 and `inconclusive` 3. */
  status: 'pass' | 'fail' | 'inconclusive';
  /** What holds for the whole run, such as that nothing was hidden. */
  reason?: string;
  coverage: Coverage;
  /** The hidden tools that write, if the run called none and `calls: invalid` would try them. */
  writers?: Writers;
  /** The config file, relative to the working directory. */
  config?: string;
  /** The flags that a command needs in order to repeat the run, besides the config and the seed. */
  flags?: string[];
  /** The lock file in force, relative to the working directory. */
  lock?: string;
  /** The baseline file in force, relative to the working directory. */
  baseline?: string;
  principals: ReportedPrincipal[];
  /** Principals who had no credentials in this run, and for whom the lock file stood in. */
  absent?: string[];
  matrix: MatrixRow[];
  checks: ReportedCheck[];
  requests: number;
  durationMs: number;
}
