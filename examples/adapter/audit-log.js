import { appendFile } from 'node:fs/promises';

export function auditLog(file) {
  return async ({ server, principal, kind, name, target }, next) => {
    // Written first: a call that cannot be recorded does not run.
    const entry = { at: new Date(), server: server.id, who: principal.id, kind, name, target };
    await appendFile(file, `${JSON.stringify(entry)}\n`);
    return next();
  };
}
