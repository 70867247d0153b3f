# Sourced by tests/run and tests/tools/observe: makes .venv and sets $root and $python.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
python=$root/.venv/bin/python

make_venv() {
    local candidate
    for candidate in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$candidate" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$candidate" -m venv --clear "$root/.venv"
            return
        fi
    done
    echo "error: the tests need Python 3.11 or later with its venv module (python3-venv on Debian)" >&2
    return 1
}

[[ -x $python && -x $root/.venv/bin/pip ]] || make_venv

if ! cmp -s "$root/setup.cfg" "$root/.venv/installed-setup.cfg"; then
    echo "Installing pgmulti and its test tools into .venv" >&2
    (cd "$root" && "$python" -m pip install --quiet --editable '.[dev]')
    cp "$root/setup.cfg" "$root/.venv/installed-setup.cfg"
fi

# Resolved now, because tests/run changes directory.
if [[ ${PGMULTI_TEST_SERVERS:-/} != /* ]]; then
    export PGMULTI_TEST_SERVERS=$PWD/$PGMULTI_TEST_SERVERS
fi

# The tests start pgmulti hundreds of times, and compiling it each time would triple their cost.
unset PYTHONDONTWRITEBYTECODE
