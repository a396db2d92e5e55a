export {
  type Progress,
  type Run,
  type RunOptions,
  runChecks,
  type Surveyed,
  surveyOnly,
  type Writers,
} from '@mcp-exposure/probe';
