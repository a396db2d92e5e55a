#!/usr/bin/env bash
# Uses the packages as a user would, in an empty folder and with one SDK: install.sh sdk1|sdk2 NPM-SPEC...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export BINDING=$1
case $BINDING in
  sdk1) sdk=@modelcontextprotocol/sdk ;;
  sdk2) sdk=@modelcontextprotocol/server ;;
esac

work=$(mktemp -d)
trap 'kill "${leaky:-}" 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"
npm init --yes --init-type module >/dev/null

# Installs at the versions that the checkout tests with.
add() {
  local name specs=()
  for name in "$@"; do specs+=("$name@$(node -p "require('$root/node_modules/$name/package.json').version")"); done
  npm install --no-audit --no-fund "${specs[@]}"
}
sdks() { find node_modules -path '*/@modelcontextprotocol/*' -prune -print | grep -E '/(sdk|server)$' || true; }

echo '-- With no SDK, the command finds a fault'
npm install --no-audit --no-fund "${@:2}"
[[ -z $(sdks) ]]
exec 3< <(exec node "$root/fixtures/dist/faulty/serve.js" --fault call-ungated)
leaky=$!
read -r url <&3
status=0
npx --no -- mcp-exposure check --url "$url" --only enforcement/call \
  --as 'admin=Authorization: Bearer admin-token' --as 'viewer=Authorization: Bearer viewer-token' >found.txt || status=$?
tail -n 1 found.txt
[[ $status == 1 ]]
grep '^FAIL enforcement/call' found.txt
node --input-type=module -e "
  await import('@mcp-exposure/adapter');
  await import('mcp-exposure/schema.json', { with: { type: 'json' } });
  if (typeof (await import('mcp-exposure')).check !== 'function') process.exit(1);"

echo "-- With $sdk alone, the adapter serves and describeExposure passes it"
add "$sdk" vitest typescript @types/node
[[ $(sdks) == "node_modules/$sdk" ]]
cp "$root"/.ci/consumer/* .
npx --no -- vitest run --reporter=dot
node --input-type=module -e "await import('@mcp-exposure/adapter/guard'); await import('@mcp-exposure/adapter/testing');"

echo '-- The types resolve'
printf "import '@mcp-exposure/%s';\n" probe suites "adapter/$BINDING" adapter/guard adapter/testing >>types.ts
compile() { npx --no -- tsc --noEmit --strict --target es2023 --types node --noUncheckedSideEffectImports "$@" types.ts; }
compile --module nodenext
compile --module preserve --moduleResolution bundler
