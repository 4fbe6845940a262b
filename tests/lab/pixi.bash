# Real pixi from conda-forge, and small projects for it. Load it after python and editor.
# shellcheck disable=SC2016 # The host's shell expands these.

# pixi_setup: after conda_setup and index_start. Puts pixi on this computer's PATH, as $PIXI, and serves
# the channels of channels.py. Its releases come from the loopback server, which has none at first.
pixi_setup() {
    local prefix
    prefix=$(lent_environment pixi pixi=0.69) || return
    PIXI=$LAB_CACHE/conda/${prefix#/var/cache/lab/}/bin/pixi
    unset "${!PIXI_@}"
    export PATH=${PIXI%/*}:$PATH ENVBOOT_PIXI_URL=$HTTP_URL/pixi
    /usr/bin/python3 -B "$LAB_SOURCE/channels.py" served
    echo '{}' >served/names.json
}

# pixi_manifest CHANNEL [PREFIX]: prints a manifest's first table. Its own map of names keeps pixi from
# asking for the public one.
pixi_manifest() {
    cat <<END
[${2-}workspace]
channels = ["$1"]
platforms = ["linux-$(uname -m | sed s/x86_64/64/)"]
conda-pypi-map = {"$1" = "$HTTP_URL/names.json"}
END
}

# pixi_project DIRECTORY [DEPENDENCY]...: writes and locks a project of tiny packages, each given as a
# line of TOML. Its environment gpu adds one that needs CUDA 12. $PIXI_TABLES adds to the manifest.
pixi_project() {
    mkdir -p "$1"
    {
        pixi_manifest "$HTTP_URL/first"
        printf '%s\n' '[dependencies]' "${@:2}" '[feature.gpu]' 'system-requirements.cuda = "12"' \
            'dependencies.kernels = "*"' '[environments]' 'gpu = ["gpu"]' "${PIXI_TABLES-}"
    } >"$1/pixi.toml"
    pixi_lock "$1"
}

pixi_lock() {
    "$PIXI" lock --manifest-path "$1" >lock.log 2>&1 || fail "$(cat lock.log)"
}

# pixi_python_project LENT LEFT_OUT [REQUIREMENT]...: writes and locks ./app, whose pyproject.toml has
# conda-forge's packages of that lent environment, but for the one named, and requirements from $INDEX.
# It puts hard links to what micromamba has unpacked in ./cache, so that nothing is downloaded twice.
pixi_python_project() {
    local record unpacked requirements=''
    (($# == 2)) || requirements=$(printf '"%s", ' "${@:3}")
    mkdir -p app cache/pkgs
    {
        printf '[project]\nname = "app"\nversion = "1"\ndependencies = [%s]\n' "$requirements"
        pixi_manifest conda-forge tool.pixi.
        printf '[tool.pixi.pypi-options]\nindex-url = "%s"\nno-build-isolation = ["extension"]\n' "$INDEX"
        printf '[tool.pixi.system-requirements]\nlibc = "2.36"\n[tool.pixi.dependencies]\n'
        for record in "$LAB_CACHE/conda/${1#/var/cache/lab/}"/conda-meta/*.json; do
            record=$(basename "$record" .json)
            [[ $record =~ (.*)-(.*)-(.*) && ${BASH_REMATCH[1]} != "$2" ]] || continue
            printf '"%s" = {version = "==%s", build = "%s"}\n' "${BASH_REMATCH[@]:1}"
            for unpacked in "$LAB_CACHE"/conda/{root,dev,nosudo}/{,https/*/*/*/}"$record"; do
                [[ ! -d $unpacked || -e cache/pkgs/$record ]] || cp -al "$unpacked" cache/pkgs
            done
        done
    } >app/pyproject.toml
    PIXI_TLS_ROOT_CERTS=system pixi_lock app
}

# pixi_python_setup: a test's whole setup, with the host box, whose $APP is ./app. That and pixi's cache
# lie in the shared folder, where the host's root can link files instead of copying them.
pixi_python_setup() {
    lab_setup
    conda_setup
    index_start
    pixi_setup
    conda_host_start box || return
    SHARED=$(mktemp -d "$LAB_CACHE/conda/pixi.XXXXXX")
    APP=/var/cache/lab/${SHARED##*/}/app
    mkdir "$SHARED"/{app,cache}
    ln -s "$SHARED"/{app,cache} .
}

pixi_python_teardown() {
    [[ -z ${SHARED-} ]] || rm -rf "$SHARED"
    lab_teardown
}

# pixi_steps FIELDS [STEP]...: a recipe of a pixi step for $APP with those fields too, and the steps below it.
pixi_steps() {
    printf 'steps:\n' >envboot.yaml
    printf '  - %s\n' "{pixi: {project: $APP, $1}, env: {PIXI_CACHE_DIR: ${APP%/*}/cache}}" "${@:2}" >>envboot.yaml
}
