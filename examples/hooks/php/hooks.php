<?php
// Only a test deployment sets HOOK_KEY. Without it there are no hooks.
if (!getenv('HOOK_KEY') || !hash_equals(getenv('HOOK_KEY'), $_SERVER['HTTP_X_HOOK_KEY'] ?? '')) {
    reply(404);
}
$given = json_decode(file_get_contents('php://input'), true);

switch (basename($_SERVER['REQUEST_URI'])) {
    case 'policy': // {"principal": "viewer", "tool": "order_lookup", "hidden": true}
        $withheld = option('withheld', []);
        $withheld[$given['principal']][$given['tool']] = $given['hidden'];
        save_option('withheld', $withheld);
        reply(204);
    case 'outage': // {"failing": true}
        save_option('failing', $given['failing']);
        reply(204);
    case 'effects':
        reply(200, array_count_values(option('runs', [])));
    default:
        reply(404);
}
