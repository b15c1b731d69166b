# Sourced by bin/factory and bin/test: makes $root/.venv match uv.lock.

# prepare_environment run|dev
prepare_environment() {
  stamp="$root/.venv/.locked-$1"
  wanted="$root $(cat "$root/uv.lock" "$root/pyproject.toml" | cksum)"
  if [ -x "$root/.venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then
    return
  fi
  find_python
  echo "Setting up $root/.venv (first use only)..." >&2
  uv="$root/.uv/bin/uv"
  [ -x "$uv" ] || install_uv
  [ "$1" = dev ] && groups= || groups=--no-dev
  # --frozen: a plain sync would write a private package index into the lock file.
  UV_PROJECT_ENVIRONMENT="$root/.venv" VIRTUAL_ENV= "$uv" sync --quiet --project "$root" \
    --python "$python" --frozen --inexact --compile-bytecode $groups >&2
  echo "$wanted" >"$stamp"
  echo "$wanted" >"$root/.venv/.locked-run"
}

find_python() {
  for name in python3 python3.14 python3.13 python3.12 python3.11; do
    python=$("$name" -c 'import sys; sys.version_info < (3, 11) or print(sys.executable)' \
      2>/dev/null) && [ -n "$python" ] && return
  done
  echo "factory needs Python 3.11 or newer, and PATH has none. Install one and run this again." >&2
  exit 2
}

install_uv() {
  # Debian splits venv from Python, so pip alone and an installed uv both have to do.
  if "$python" -m venv "$root/.uv" >/dev/null 2>&1; then
    "$root/.uv/bin/python" -m pip install --quiet --disable-pip-version-check uv==0.13.15 >&2
  elif "$python" -m pip --version >/dev/null 2>&1; then
    rm -rf "$root/.uv"
    "$python" -m pip install --quiet --disable-pip-version-check --target "$root/.uv" uv==0.13.15 >&2
  elif ! uv=$(command -v uv); then
    echo "$python has neither venv nor pip. Install python3-venv or uv, and run this again." >&2
    exit 2
  fi
}
