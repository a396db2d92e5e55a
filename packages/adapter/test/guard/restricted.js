const NAMES = ['billing_export', 'audit_tail', 'incident_review', 'doc://ops/*', 'hr://*'];

/** Keeps the SDK fixtures' restricted items for the admin. */
export const RESTRICTED = {
  items: Object.fromEntries(NAMES.map((name) => [name, { capability: 'admin' }])),
  disclosure: 'conceal',
};
