# conda-forge's nvcc, from a pixi project's lock.
# shellcheck disable=SC2016 # The host's shell expands these.

BATS_TEST_TIMEOUT=3600
load ../lab/lab
load ../lab/editor
load ../lab/python
load ../lab/pixi

setup() { pixi_python_setup; }
teardown() { pixi_python_teardown; }

@test "a cuda step makes the lock's nvcc build a kernel" {
    local nvcc
    nvcc=$(lent_environment nvcc cuda-version=12.4 cuda-nvcc cuda-cudart-dev gxx python=3.11)
    pixi_python_project "$nvcc" pip
    echo '__global__ void add(int *x) { *x += 1; }' >app/kernel.cu
    pixi_steps '' 'cuda: {version: 12.4, arch: 8.0}'
    run envboot apply --json -H "$(host_spec box)"
    assert_status 0
    run envboot plan --exit-code -H "$(host_spec box)"
    assert_status 0
    run host_ssh box root "cd $APP"' && nvcc -arch=sm_80 -c kernel.cu && echo "$CUDA_HOME $TORCH_CUDA_ARCH_LIST"' </dev/null
    assert_equal "$output" "$APP/.pixi/envs/default 8.0"
    [[ -s app/kernel.o ]]
}
