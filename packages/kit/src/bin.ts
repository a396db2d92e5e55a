#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { main } from './cli/main.js';

// V8 otherwise lets the heap reach four times its live size, and long lists fill that with garbage.
setFlagsFromString('--heap-growing-percent=100');

// A config module may leave a server or a timer running. Every write has been flushed by now.
process.exit(await main(process.argv.slice(2)));
