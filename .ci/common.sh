# What .ci/run and scripts/check-all share. Both source it from the repository's root.
# shellcheck shell=bash

# Debug information is most of a build's time and size, and nothing here reads it.
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
export THRONG_PYTHON=$PWD/target/python/bin/python
THRONG_TEST_DATA=$(realpath -m "${THRONG_TEST_DATA:-../shared/data}")
export THRONG_TEST_DATA
PATH=$PATH:$PWD/target/tools/bin

step() {
  printf '\n== [%d s] %s\n' "$SECONDS" "$*"
  "$@"
}

# Installs the Debian packages whose program is missing. Each is given as PROGRAM:PACKAGE.
need() {
  local missing=() as_root=() it
  for it; do
    command -v "${it%:*}" >/dev/null || missing+=("${it#*:}")
  done
  ((${#missing[@]})) || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  step "${as_root[@]}" apt-get update -qq
  step "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Without the real data, these arguments of a test program skip the tests that say they need it.
without_data=()
if [ ! -d "$THRONG_TEST_DATA" ]; then
  echo "There is no folder $THRONG_TEST_DATA, so these tests are skipped:"
  while read -r name; do
    echo "  $name"
    without_data+=(--skip "$name")
  done < <(grep -rh -A1 --include='*.rs' --exclude-dir=target '^#\[ignore = .*THRONG_TEST_DATA' . |
    sed -n 's/^fn \(\w*\).*/\1/p' | sort -u)
fi
