export type { Progress } from '@mcp-exposure/probe';
export { type Check, defineCheck, part, requests, SetupError, succeeded, tryAll } from '@mcp-exposure/probe';
export { attempts, verify } from '@mcp-exposure/suites';
export { type CheckOptions, check } from './check.js';
export {
  type Config,
  defineConfig,
  type EndpointConfig,
  type ExternalHook,
  type LoginConfig,
  type OAuthConfig,
  type PrincipalConfig,
  type TlsConfig,
} from './config/types.js';
export type { Report, ReportedCheck, ReportedFinding, ReportedPrincipal } from './report.js';
