#!/usr/bin/env bash
# Builds prime for Windows, and runs "go test" with these arguments under Wine, with only
# loopback up. On Debian it first installs what is missing. "make wine" calls it.
set -euo pipefail
cd "$(dirname "$0")/../../.."
mkdir -p .tools/wine bin/windows
tools=$(realpath .tools/wine)
programs=$tools/programs

export WINEPREFIX=$tools/prefix WINEDEBUG=-all LC_ALL=C.UTF-8 WINEPATH="Z:${programs//\//\\}"
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=d'
export GOOS=windows GOARCH=amd64 CGO_ENABLED=0
unset DISPLAY WAYLAND_DISPLAY
flags=(-trimpath -overlay "$tools/overlay.json")

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_tools() {
  if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-ld >/dev/null || ! command -v ip >/dev/null; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      wine wine64 binutils-mingw-w64-x86-64 iproute2 >/dev/null
  fi
  if [ ! -e "$programs/npx.cmd" ]; then
    CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$programs" --platform win-64 -c conda-forge python=3.12 nodejs=22
  fi
}

# Wine 8 lacks the call that os.RemoveAll prefers. Go has a switch for its own tests, which only
# the standard library can reach. Every program here imports os/signal, and few libraries do.
write_overlay() {
  cat >"$tools/overlay.go" <<-'GO'
	package signal

	import "internal/syscall/windows"

	func init() { windows.TestDeleteatFallback = true }
	GO
  printf '{"Replace": {"%s": "%s"}}\n' "$(go env GOROOT)/src/os/signal/wine.go" "$tools/overlay.go" >"$tools/overlay.json"
}

make_prefix() {
  rm -rf "$WINEPREFIX"
  wine winecfg -v win10 # Node refuses the default, Windows 7.
  # Go gets its random numbers from a library that Wine 8 lacks.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$tools/random.def"
  x86_64-w64-mingw32-as /dev/null -o "$tools/empty.o"
  x86_64-w64-mingw32-ld --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$tools/empty.o" "$tools/random.def"
  wineserver -w
  touch "$WINEPREFIX/ready"
}

stop_wine() {
  wineserver -k || true # It may not be running. This reaches only the server of our prefix.
  wineserver -w
}

if [ "${1-}" != --isolated ]; then
  exec 9>"$tools/lock" # A prefix has one server, so runs take turns.
  flock 9
  install_tools
  write_overlay
  go mod download
  go build "${flags[@]}" -ldflags '-s -w' -o bin/windows/ ./cmd/prime ./internal/testkit/testserver/cmd/testserver
  isolate=(unshare --net)
  [ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
  "${isolate[@]}" internal/e2e/windows/wine.sh --isolated "$@" 9>&-
  exit
fi

shift
ip link set lo up
trap stop_wine EXIT
stop_wine
# Wine's own processes must not hold our output open, so they start here.
{
  [ -e "$WINEPREFIX/ready" ] || make_prefix
  wineserver -p
  wine cmd /c exit
} >"$tools/boot.log" 2>&1 </dev/null

bin="Z:${PWD//\//\\}\\bin\\windows"
PRIME_TEST_BIN="$bin\\prime.exe" PRIME_TEST_SERVER="$bin\\testserver.exe" \
  go test "${flags[@]}" -vet=off -exec wine -timeout 8m "$@"
