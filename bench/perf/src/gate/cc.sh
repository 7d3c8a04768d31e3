#!/bin/sh
# Stands in for `cc` during a build. When rustc links a program with lld, this links it again in other
# layouts: $THRONG_LAYOUTS/*/0 is the program as it was asked for, and 1, 2 and so on have their functions shuffled.
PATH=${THRONG_PATH:-$PATH}
cc "$@" || exit
[ -n "$THRONG_LAYOUTS" ] || exit 0

output='' previous='' has_lld=''
for argument; do
  case $argument in
  -fuse-ld=lld) has_lld=yes ;;
  -shared) exit 0 ;;
  esac
  [ "$previous" != -o ] || output=$argument
  previous=$argument
done
case $CARGO_CRATE_NAME in '' | build_script_*) exit 0 ;; esac
[ -n "$has_lld" ] && [ -f "$output" ] || exit 0

folder=$(mkdir -p "$THRONG_LAYOUTS" && mktemp -d "$THRONG_LAYOUTS/XXXXXX") && cp "$output" "$folder/0" || exit 0
seed=1
while [ "$seed" -lt "$THRONG_LAYOUT_COUNT" ]; do
  cc "$@" "-Wl,--shuffle-sections=.text*=$seed" -o "$folder/$seed" 2>/dev/null || break
  seed=$((seed + 1))
done
