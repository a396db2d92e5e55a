#!/usr/bin/env node
import { main } from './cli/main.js';

// A config module may leave a server or a timer running. Every write has been flushed by now.
process.exit(await main(process.argv.slice(2)));
