<?php
// A small MCP server. php -S 127.0.0.1:3000 server.php

const GRANTS = [
    'admin' => ['order_lookup', 'stock_count', 'billing_export'],
    'viewer' => ['order_lookup', 'stock_count'],
];
const RESULTS = ['order_lookup' => 'Two kettles, shipped.', 'stock_count' => '31 kettles.', 'billing_export' => '14 invoices.'];

// PHP forgets everything between requests. These two stand for your database, or WordPress's options.
function option(string $name, $default)
{
    $file = __DIR__ . "/$name.option";
    return is_file($file) ? json_decode(file_get_contents($file), true) : $default;
}

function save_option(string $name, $value): void
{
    file_put_contents(__DIR__ . "/$name.option", json_encode($value));
}

function reply(int $status, $body = null): void
{
    http_response_code($status);
    header('Content-Type: application/json');
    exit($body === null ? '' : json_encode($body));
}

function withheld_from(string $role): array
{
    if (option('failing', false)) {
        throw new RuntimeException('The policy store is down.');
    }
    return array_keys(array_filter(option('withheld', [])[$role] ?? []));
}

function tools_for(string $role): array
{
    try {
        return array_values(array_diff(GRANTS[$role], withheld_from($role)));
    } catch (RuntimeException $error) {
        return []; // A failed lookup grants nothing.
    }
}

function answer(string $role, $method, $params): array
{
    if ($method === 'initialize') {
        $info = ['name' => 'shop', 'version' => '1.0.0'];
        return ['result' => ['protocolVersion' => '2025-11-25', 'capabilities' => ['tools' => (object) []], 'serverInfo' => $info]];
    }
    if ($method === 'ping') {
        return ['result' => (object) []];
    }
    if ($method === 'tools/list') {
        $definition = ['inputSchema' => ['type' => 'object'], 'annotations' => ['readOnlyHint' => true]];
        return ['result' => ['tools' => array_map(fn ($name) => ['name' => $name] + $definition, tools_for($role))]];
    }
    if ($method !== 'tools/call') {
        return ['error' => ['code' => -32601, 'message' => 'Method not found']];
    }
    $name = $params['name'] ?? null;
    if (!in_array($name, tools_for($role), true)) {
        return ['error' => ['code' => -32602, 'message' => 'Unknown tool']];
    }
    save_option('runs', [...option('runs', []), $name]);
    return ['result' => ['content' => [['type' => 'text', 'text' => RESULTS[$name]]]]];
}

if ($_SERVER['REQUEST_METHOD'] !== 'POST') {
    reply(405);
}
if (dirname($_SERVER['REQUEST_URI']) === '/hooks') {
    require __DIR__ . '/hooks.php';
}

$roles = ['Bearer ' . getenv('ADMIN_TOKEN') => 'admin', 'Bearer ' . getenv('VIEWER_TOKEN') => 'viewer'];
$role = $roles[trim($_SERVER['HTTP_AUTHORIZATION'] ?? '')] ?? reply(401);
$message = json_decode(file_get_contents('php://input'), true);
if (!isset($message['method'])) {
    reply(400);
}
if (!isset($message['id'])) {
    reply(202);
}
reply(200, ['jsonrpc' => '2.0', 'id' => $message['id']] + answer($role, $message['method'], $message['params'] ?? []));
