#!/usr/bin/env bash
# Uses the packages as a user would, in an empty folder, with the oldest or the newest version of each optional peer:
# install.sh oldest|newest NPM-SPEC...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tested() { echo "$1@$(node -p "require('$root/node_modules/$1/package.json').version")"; }
sdk1=@modelcontextprotocol/sdk sdk2=@modelcontextprotocol/server
case $1 in
  oldest) first=sdk1 second=sdk2 peers=("$sdk1@1.12.0" vitest@0.34.6 "$sdk2@2.0.0" redis@4.6.0) ;;
  newest) first=sdk2 second=sdk1 peers=("$(tested $sdk2)" vitest@5.1.2 "$(tested $sdk1)" "$(tested redis)") ;;
esac

work=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
export XDG_STATE_HOME="$work/state"
echo '{ "type": "module" }' >package.json

add() { npm install --no-audit --no-fund "$@"; }
sdks() { find node_modules -path '*/@modelcontextprotocol/*' -prune -print | grep -E '/(sdk|server)$' || true; }
check() {
  npx --no -- mcp-exposure check --url "$1" --only enforcement/call --calls all \
    --as 'admin=Authorization: Bearer admin-token' --as 'viewer=Authorization: Bearer viewer-token'
}

echo '-- With no SDK, the command finds a fault and the gateway cures it'
add "${@:2}"
[[ -z $(sdks) ]]
exec 3< <(exec node "$root/fixtures/dist/faulty/serve.js" --fault call-ungated)
started+=($!)
read -r url <&3
status=0
check "$url" >found.txt || status=$?
[[ $status == 1 ]]
grep '^FAIL enforcement/call' found.txt
exec 4< <(exec node_modules/.bin/mcp-exposure-gateway --listen 127.0.0.1:0 --upstream "$url" 2>&1)
started+=($!)
read -r listening <&4
check "$(grep -oE 'http://[0-9.:]+/mcp' <<<"$listening" | head -n 1)"
node --input-type=module -e "
  await import('@mcp-exposure/adapter');
  await import('@mcp-exposure/gateway');
  await import('mcp-exposure/schema.json', { with: { type: 'json' } });
  if (typeof (await import('mcp-exposure')).check !== 'function') process.exit(1);"

echo "-- With ${peers[0]} alone, the adapter serves and describeExposure passes it on ${peers[1]}"
add "${peers[@]:0:2}" "$(tested typescript)" "@types/node@$(node -p 'parseInt(process.versions.node)')"
[[ $(sdks) == "node_modules/${!first}" ]]
cp "$root"/.ci/consumer/* .
BINDING=$first npx --no -- vitest run --reporter=dot adapter
node --input-type=module -e "await import('@mcp-exposure/adapter/guard'); await import('@mcp-exposure/adapter/testing');"

echo '-- The types resolve'
printf "import '@mcp-exposure/%s';\n" probe suites gateway "adapter/$first" adapter/guard adapter/testing >>types.ts
compile() { npx --no -- tsc --noEmit --strict --target es2023 --types node --noUncheckedSideEffectImports "$@" types.ts; }
compile --module nodenext
compile --module preserve --moduleResolution bundler

echo "-- The other binding, guard and the Redis store work with ${peers[*]}"
add "${peers[@]:2}"
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
redis-server --bind 127.0.0.1 --port "$port" --save '' >/dev/null &
started+=($!)
BINDING=$second REDIS_URL="redis://127.0.0.1:$port" npx --no -- vitest run --reporter=dot
