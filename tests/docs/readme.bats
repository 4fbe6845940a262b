# The README alone, on RunPod's stand-in. tests/soak/first_day.bats has the other providers.
# bats file_tags=long
BATS_TEST_TIMEOUT=900

load ../lab/lab
load ../lab/rent_runpod
load ../lab/machines
load trainer

setup() { machines_setup; }
teardown() { machines_teardown; }

# The real debugpy, as a wheel on the test's index.
publish_debugpy() {
    local prefix
    prefix=$(lent_environment torch python=3.11 pytorch-cpu debugpy)
    PYTHONPATH=$LAB_SOURCE /usr/bin/python3 -B - "$LAB_DIR/work/served/simple" \
        "$LAB_CACHE/conda/${prefix#/var/cache/lab/}/lib/python3.11/site-packages" <<'END'
import pathlib, sys, wheels
index, site = map(pathlib.Path, sys.argv[1:])
files = {str(path.relative_to(site)): path.read_text() for path in site.glob("debugpy/**/*.py")}
wheels.publish(index, "debugpy", "1.8", files=files)
END
}

@test "the README leads from a clone of a uv project to a breakpoint in two ranks, and leaves no machine" {
    trainer_clone
    publish_debugpy
    readme_first_run
    local host folder=/root/trainer files
    host=$(provider_host "$(machine_ids)")
    echo "index-url = '$INDEX'" | on "$host" 'mkdir /etc/uv; cat >/etc/uv/uv.toml'

    # The hosts of all tests share this machine's ports, so the debugger's is not the default.
    sed -i '/# - vscode:/,$s/# //' envboot.yaml
    echo "      port: $(free_ports 2)" >>envboot.yaml
    manual_type apply
    # At RunPod the folder is a link into the volume.
    files=$(host_root "$host")$(on "$host" "realpath $folder")
    on "$host" '"$1"' "$(jq -r '.tasks[0].command' "$files/.vscode/tasks.json")" </dev/null 2>&1 |
        /usr/bin/python3 "$LAB_SOURCE/dap_client.py" --task-output "$files" $folder $folder/train.py:3 >../stops
    assert_equal "$(<../stops)" "$folder/train.py:3 rank=0"$'\n'"$folder/train.py:3 rank=1"

    manual_type down
    manual_close
    assert_equal "$(cat checkpoints/rank{0,1}.pt) $(provider_rented)" '1.9.0+cu1111.9.0+cu111 1'
    assert_silent provider_machines
}
