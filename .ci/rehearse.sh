#!/usr/bin/env bash
# Versions and publishes a clone of HEAD to a verdaccio on loopback, and leaves what it then serves in the folder $1.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tarballs=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'kill "${verdaccio:-}" 2>/dev/null || true; rm -rf "$work"' EXIT

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
registry="http://127.0.0.1:$port/"

# No uplink, web page or audit proxy: this registry talks to nobody.
cat >"$work/verdaccio.yaml" <<YAML
storage: ./storage
web: { enable: false }
auth: { htpasswd: { file: ./htpasswd, max_users: -1 } }
uplinks: {}
packages: { '**': { access: \$all, publish: \$all } }
middlewares: { audit: { enabled: false } }
log: { type: stdout, level: error }
YAML
npm ci --prefix "$root/.ci/tools" --ignore-scripts
"$root/.ci/tools/node_modules/.bin/verdaccio" --config "$work/verdaccio.yaml" --listen "127.0.0.1:$port" &
verdaccio=$!
curl --silent --fail --noproxy '*' --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused "$registry-/ping"

git clone --quiet "$root" "$work/clone"
cd "$work/clone"
ln -s "$root/node_modules" node_modules

# Three guards keep the packages on this machine. The repository may not name a registry of its own;
if git ls-files | grep -E '(^|/)\.npmrc$' || git grep -E '"(@[^"]+:)?registry"' -- '*package.json'; then
  echo 'The files above could send a release to another registry, so nothing was published.' >&2
  exit 1
fi
# npm sees none of the user's settings or tokens; and a request for any other host goes to a proxy that is not one.
cat >"$work/npmrc" <<NPMRC
registry=$registry
//127.0.0.1:$port/:_authToken=rehearsal
proxy=$registry
https-proxy=$registry
noproxy=127.0.0.1
update-notifier=false
NPMRC
confined() {
  env -i PATH="$PATH" HOME="$work" CI=true npm_config_registry="$registry" \
    npm_config_userconfig="$work/npmrc" npm_config_globalconfig="$work/no-npmrc" "$@"
}
[[ $(confined npm config get registry) == "$registry" ]]

confined npx --no changeset version
# A git install needs the root's file: dependencies to outlive versioning.
git diff --exit-code package.json
confined npm run release -- --no-git-tag

for folder in packages/probe suites packages/{kit,adapter,gateway}; do
  confined npm pack --loglevel warn --pack-destination "$tarballs" "$(node -p "const { name, version } = require('./$folder/package.json'); name + '@' + version")"
done
