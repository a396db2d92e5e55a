#!/usr/bin/env node
import { run } from './cli/program.js';

const print = (text: string): Promise<unknown> => new Promise((resolve) => process.stdout.write(text, resolve));

const code = await run(process.argv.slice(2), print);
// An open stdin would keep the process, so it exits by itself once a reader has had time to take the rest.
setTimeout(() => process.exit(code), 1000);
await print('');
process.exit(code);
