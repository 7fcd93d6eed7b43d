# shellcheck shell=bash
# stages.sh - what each stage of tests/run needs and does.

# The status of a stage that cannot run on this machine.
SKIPPED=77

package_groups_of() {
    case $1 in
    native | scale | bench) echo tests ;;
    postgres) echo tests postgres ;;
    postgres18) echo postgres_headers ;;
    servers) echo wired ;;
    clang | asan | tsan | fuzz) echo tests clang ;;
    shared) echo tests abi ;;
    coverage) echo tests gcovr ;;
    lint) echo tests postgres_headers lint ;;
    reference) echo build doxygen ;;
    mingw | aarch64 | i686 | s390x) echo build "$1" ;;
    valgrind) echo tests valgrind ;;
    *) echo build libcmocka-dev ;;
    esac
}

configure() {
    cmake --preset "$1" -DPython3_EXECUTABLE="$(command -v "$PYTHON")" \
        -DCMAKE_TARGET_MESSAGES=OFF -DCMAKE_RULE_MESSAGES=OFF >/dev/null
}

# Usage: build PRESET [TARGET...]
build() {
    local preset=$1
    shift
    echo "Building build/$preset"
    configure "$preset"
    cmake --build "build/$preset" -j "$(core_count)" --target "${@:-all}"
}

# Usage: run_tests PRESET CTEST_FLAG...
run_tests() {
    ctest --test-dir "build/$1" -j "$(core_count)" --output-on-failure \
        --no-tests=error "${@:2}"
}

# Usage: check PRESET LABEL...    Builds and runs only those tests.
check() {
    local preset=$1
    shift
    build "$preset" "${@/%/_tests}"
    run_tests "$preset" -L "^($(IFS='|' && echo "$*"))\$"
}

stage_native() {
    build native
    run_tests native -LE '^(scale|report|bench|server|postgres)$'
}

stage_scale() {
    check native scale
}

stage_bench() {
    check native report bench
}

stage_postgres() {
    build native
    run_tests native -L '^(server|postgres)$'
}

stage_postgres18() {
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not installed"
        return "$SKIPPED"
    fi
    # Not under build/: the server's own user may be unable to read that.
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    chmod 755 "$scratch"
    micromamba create -q -y -p "$scratch/server" --override-channels \
        -c conda-forge postgresql=18
    PG_CONFIG=$scratch/server/bin/pg_config tests/postgres/run
}

# The suites mostly wait, so two servers at once take little longer than one.
stage_servers() {
    local status=0
    tests/wired/run --major 15 --hooks &
    tests/wired/run --major 18 || status=1
    tests/wired/run --major 17 --fit-only || status=1
    wait $! || status=1
    return "$status"
}

stage_clang() {
    build clang
    run_tests clang -L '^(unit|amalgamation|concurrent|example|replay)$'
}

stage_asan() {
    check asan unit concurrent example replay poison
}

stage_tsan() {
    check tsan concurrent
}

stage_valgrind() {
    check valgrind unit example replay poison
}

stage_coverage() {
    [ ! -d build/coverage ] || find build/coverage -name '*.gcda' -delete
    check coverage unit concurrent
    gcovr --root . --filter src/ --print-summary --fail-under-line 100 \
        --fail-under-branch 95 build/coverage
}

fuzz_one() {
    local fuzzer=$1 name=${1##*/} seeds=() length=(-seed=1 -runs=3000)
    [ -z "${FUZZ_SECONDS:-}" ] || length=(-max_total_time="$FUZZ_SECONDS")
    [ "$name" != fuzz_trace ] || seeds=(tests/replay/seeds)
    mkdir -p "$fuzzer.corpus"
    if ! "$fuzzer" "${length[@]}" -max_len=4096 -len_control=0 -timeout=60 \
        -artifact_prefix="$fuzzer." "$fuzzer.corpus" "${seeds[@]}" \
        2>"$fuzzer.log"; then
        tail -n 60 "$fuzzer.log"
        return 1
    fi
    echo "$name: $(tail -n 1 "$fuzzer.log")"
}

stage_fuzz() {
    build fuzz fuzzers
    export -f fuzz_one
    # shellcheck disable=SC2016
    find build/fuzz -type f -name 'fuzz_*' -perm -u+x | sort |
        xargs -n 1 -P "$(core_count)" bash -c 'fuzz_one "$0"'
}

# Without atomics three parts and residency's summary refuse to start, so their
# tests and examples cannot run.
stage_plain() {
    build plain unit_tests example_tests
    run_tests plain -L '^(unit|example)$' \
        -E 'watermark|scanhint|gate|residency_summary'
}

stage_shared() {
    build shared example_tests replay_tests
    run_tests shared -L '^(example|replay)$'
    tools/abi
}

stage_mingw() {
    build mingw
    build mingw-shared
}

# Unpacks Debian's cmocka for another architecture under build/, with package
# lists of its own, so that the system need not be made multi-architecture.
fetch_cmocka() {
    local folder=$PWD/build/$1/cmocka architecture=$2 package
    [ ! -e "$folder/libcmocka.so" ] || return 0
    local options=(-qq -o "APT::Architecture=$architecture"
        -o "APT::Architectures=$architecture" -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/cache"
        -o Dir::State::Status=/dev/null)
    mkdir -p "$folder/lists/partial" "$folder/cache"
    apt-get "${options[@]}" update || true
    (cd "$folder" && apt-get "${options[@]}" download libcmocka0 libcmocka-dev)
    for package in "$folder"/*.deb; do
        dpkg-deb -x "$package" "$folder"
    done
    cp -L "$folder"/usr/lib/*/libcmocka.so.0 "$folder"
    ln -s libcmocka.so.0 "$folder/libcmocka.so"
}

# Usage: check_cross PRESET DEBIAN_ARCHITECTURE
check_cross() {
    fetch_cmocka "$1" "$2"
    check "$1" unit example
}

stage_aarch64() {
    check_cross aarch64 arm64
}

stage_i686() {
    check_cross i686 i386
}

stage_s390x() {
    check_cross s390x s390x
}

stage_reference() {
    configure default
    cmake --build build/default --target reference
    echo "Wrote build/default/reference/index.html"
}

stage_lint() {
    configure clang
    tests/lint build/clang
}
