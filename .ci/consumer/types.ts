import { createRegistry, defineServer } from '@mcp-exposure/adapter';
import { check, type Report } from 'mcp-exposure';
import { describeExposure } from 'mcp-exposure/vitest';

export const report: Report = await check({ url: 'http://127.0.0.1/mcp', principals: {} });

// Types that failed to resolve would be `any`, and these lines would then be accepted.
// @ts-expect-error
export const status: 'fine' | undefined = report.checks[0]?.status;
// @ts-expect-error
describeExposure(1);
// @ts-expect-error
defineServer({ registry: createRegistry() });
