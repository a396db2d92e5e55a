#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { main, stopSignal } from './cli/main.js';
import { consoleOnStderr } from './cli/terminal.js';

// V8 otherwise lets the heap reach four times its live size, and long lists fill that with garbage.
setFlagsFromString('--heap-growing-percent=100');
globalThis.console = consoleOnStderr();

// A config module may leave a server or a timer running. Every write has been flushed by now.
process.exit(await main(process.argv.slice(2), stopSignal()));
