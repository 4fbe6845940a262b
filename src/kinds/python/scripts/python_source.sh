# shellcheck shell=dash
# needs: sha256
# shellcheck disable=SC2154 # eb_cksum is set by common.sh

# eb_python_source PATH EDITABLE: prints a digest of what a build reads: for an editable install,
# only what is compiled or describes the package. What builds leave behind does not count.
eb_python_source() {
    local path="$1" editable="$2" name
    [ -e "$path" ] || { echo missing && return; }
    [ ! -d "$path" ] || [ -e "$path/pyproject.toml" ] || [ -e "$path/setup.py" ] || [ -e "$path/setup.cfg" ] ||
        { echo no-project && return; }
    set -- -name setup.py -o -name setup.cfg -o -name CMakeLists.txt -o -name meson.build -o -name 'requirements*.txt'
    for name in toml cmake c cc cpp cxx cu cuh h hh hpp inl pyx pxd rs f90; do set -- "$@" -o -name "*.$name"; done
    [ -n "$editable" ] || set -- "$@" -o -name '*.py' -o -size -512 ! -name '*.so' ! -name '*.o' ! -name '*.log'
    if [ -d "$path" ]; then
        (cd -- "$path" && find . \( -name '.?*' -o -path ./build -o -path ./dist -o -path ./target -o -name '*.egg-info' \
            -o -name __pycache__ -o -name site-packages -o -name node_modules \) -prune -o -type f \( "$@" \) -exec "$eb_cksum" {} +)
    else
        "$eb_cksum" <"$path"
    fi 2>/dev/null | LC_ALL=C sort | eb_sha256_tool | cut -c 1-32
}
