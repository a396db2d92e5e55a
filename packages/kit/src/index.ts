export { type Check, defineCheck, part, requests, SetupError, succeeded, tryAll } from '@mcp-exposure/probe';
export { type CheckOptions, check } from './check.js';
export {
  type Config,
  defineConfig,
  type EndpointConfig,
  type ExternalHook,
  type OAuthConfig,
  type PrincipalConfig,
} from './config/types.js';
export type { Report, ReportedCheck, ReportedFinding, ReportedPrincipal } from './report.js';
export type { Progress } from './runner.js';
