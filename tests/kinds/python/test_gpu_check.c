#include "support.h"

#include "envboot/text.h"
#include "kinds/python/gpu_check.h"

static const PythonFact empty;

static CudaFit fit(const char *cuda, const char *torch, unsigned capability, const char *driver)
{
    const CudaFact host = {.driver = driver, .models = {&(GpuModel){"GPU", capability}, 1, 1}};
    Error problem;
    return cuda_fits_host(&(CudaBuild){.cuda = cuda, .torch = torch}, &host, &problem);
}

static void builds_support_the_gpus_of_their_tables(void **state)
{
    (void)state;
    static const struct {
        const char *cuda;
        const char *torch;
        unsigned capability;
        CudaFit fit;
    } cases[] = {
        {"13.0", NULL, 70, CUDA_ERROR},     {"13", NULL, 75, CUDA_FITS},
        {"12.9", NULL, 61, CUDA_FITS},      {"12", NULL, 120, CUDA_FITS},
        {"12.6", NULL, 100, CUDA_ERROR},    {"12.8", NULL, 103, CUDA_FITS},
        {"11.7", NULL, 89, CUDA_FITS},      {"11.7", NULL, 90, CUDA_ERROR},
        {"12.8", "2.7.1", 70, CUDA_ERROR},  {"12.8", "2.8.0", 70, CUDA_FITS},
        {"12.8", "2.10.0", 70, CUDA_FITS},  {"12.8", "2.11.0", 70, CUDA_ERROR},
        {"12.8", "", 70, CUDA_FITS},        {"12.8", "2.9.1", 61, CUDA_ERROR},
        {"12.6", "2.9.1", 120, CUDA_ERROR}, {"12.6", "2.12.0", 52, CUDA_FITS},
        {"10.2", "1.9.0", 80, CUDA_ERROR},  {"14.0", "3.0", 150, CUDA_FITS},
        {NULL, "2.9.1", 30, CUDA_FITS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(fit(cases[i].cuda, cases[i].torch, cases[i].capability, "590.44"),
                         cases[i].fit);
    assert_int_equal(fit("13.0", "2.9.1", 90, "570.86"), CUDA_ERROR);
    assert_int_equal(fit("12.8", "2.9.1", 90, "535.104"), CUDA_FITS);
}

static void markers_are_judged_for_linux(void **state)
{
    (void)state;
    static const struct {
        const char *marker;
        Match match;
    } cases[] = {
        {"sys_platform == 'linux' and platform_machine != \"aarch64\"", MATCH_YES},
        {"sys_platform == 'darwin' or (extra == 'cpu' and python_version < '3.12')", MATCH_NO},
        {"python_version >= '3.9' and extra == 'gpu'", MATCH_UNKNOWN},
        {"python_version >= '3.9' or extra != 'cpu'", MATCH_YES},
        {"'arm' not in platform_machine and os_name == 'nt'", MATCH_NO},
        {"(os_name == 'nt'", MATCH_UNKNOWN},
        {"os_name == 'nt", MATCH_UNKNOWN},
        {"", MATCH_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            marker_match(cases[i].marker, "x86_64", &(StringList){(const char *[]){"gpu"}, 1, 1}),
            cases[i].match);
}

/* Each build's CUDA, or "-". */
static const char *releases(const CudaBuilds *builds)
{
    StringList texts = {0};
    list_each (build, builds)
        list_push(&test_arena, &texts, build->cuda ? build->cuda : "-");
    return strings_join(&test_arena, &texts, " ");
}

/* `choice` is the extra and the environment. */
static const char *locked(const char *path, const char *text, const char *choice, const char *args)
{
    const StringList extras = {&choice, choice != NULL, 1};
    const StringList words = text_split(&test_arena, args, " ");
    const ProjectLock lock = {path, "/app", &extras, &(StringList){0}, choice, &words, NULL};
    CudaBuilds builds = {0};
    locked_builds(&test_arena, &lock, bytes_of(text), "x86_64", &empty, &builds);
    return releases(&builds);
}

static void uvs_lock_is_followed_from_the_project(void **state)
{
    (void)state;
    static const char text[] = UTF8_BOM
        "[[package]]\r\nname = 'app'\r\nsource = {editable = '.'}\r\n"
        "dependencies = [{name = 'middle', extra = ['more']}]\n"
        "optional-dependencies = {gpu = [], cpu = []}\n"
        "[[package]]\nname = 'middle'\ndependencies = [{name = 'app'}]\n"
        "optional-dependencies.more = [\n"
        "{name = 'torch', version = '2.9.1+cu126', marker = \"extra == 'extra-3-app-gpu'\"},\n"
        "{name = 'torch', version = '2.9.1', marker = \"extra != 'extra-3-app-gpu'\"}]\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cu126'\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1'\n"
        "dependencies = [{name = 'nvidia-cublas-cu12'}]\n";
    assert_string_equal(locked("/app/uv.lock", text, "gpu", ""), "12.6");
    assert_string_equal(locked("/app/uv.lock", text, NULL, ""), "12.8");
    assert_string_equal(locked("/app/uv.lock", text, "gpu", "--no-install-package=torch"), "");
    assert_string_equal(locked("/elsewhere/uv.lock", text, "gpu", ""), "");
    assert_string_equal(locked("/app/uv.lock", "<<<<<<< HEAD\n", "gpu", ""), "");
    assert_string_equal(locked("/app/uv.lock", "package = [1, {source = 2}]\n", "gpu", ""), "");
}

static void uvs_extras_and_groups_may_be_in_args(void **state)
{
    (void)state;
    static const char text[] =
        "[[package]]\nname = 'app'\nsource = {editable = '.'}\n"
        "optional-dependencies = {all = [], my-gpu = [{name = 'torch', version = '2.9.1+cu126'}]}\n"
        "dev-dependencies = {train = [{name = 'torch', version = '2.9.1+cu128'}], "
        "dev = [{name = 'torch', version = '2.9.1+cu130'}]}\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cu126'\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cu128'\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cu130'\n";
    static const Pair cases[] = {
        {"--no-dev --extra my-gpu", "12.6"},
        {"--no-dev --extra=all,My_GPU", "12.6"},
        {"--no-dev --all-extras", "12.6"},
        {"--no-dev --extra all", ""},
        {"--no-dev --extra", ""},
        {"--no-default-groups --group train", "12.8"},
        {"--no-default-groups --group=dev", "13.0"},
        {"--no-dev --all-groups", "12.8"},
        {"--extra-index-url my-gpu --no-install-project", "13.0"},
        {"--all-extras --no-extra my-gpu", ""},
        {"--all-extras --all-packages", ""},
        {"--extra my-gpu --only-group train", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(locked("/app/uv.lock", text, NULL, cases[i].name), cases[i].value);
    assert_string_equal(locked("/app/uv.lock", text, "all", "--no-dev --group train"), "12.6 12.8");
}

static void poetrys_lock_is_read_by_its_markers(void **state)
{
    (void)state;
    static const char text[] =
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cu130'\ngroups = ['main']\n"
        "markers = 'extra == \"gpu\"'\n"
        "[[package]]\nname = 'torch'\nversion = '2.9.1+cpu'\ngroups = ['main', 'dev']\n"
        "markers = {main = 'extra != \"gpu\"'}\n"
        "[extras]\ngpu = ['torch']\n";
    assert_string_equal(locked("/app/poetry.lock", text, "gpu", ""), "13.0");
    assert_string_equal(locked("/app/poetry.lock", text, NULL, ""), "-");
    for (const char *const *args = STRINGS("-E gpu", "-Egpu", "--extras=gpu", "--all-extras");
         *args; args++)
        assert_string_equal(locked("/app/poetry.lock", text, NULL, *args), "13.0");
    assert_string_equal(locked("/app/poetry.lock", text, "gpu", "--with docs,dev"), "13.0 -");
    assert_string_equal(locked("/app/poetry.lock", text, "gpu", "--without main"), "");
}

static void pixis_lock_is_read_by_environment_and_platform(void **state)
{
    (void)state;
    static const char text[] =
        "version: 6\r\nenvironments:\r\n  default:\r\n    packages:\r\n      linux-64:\r\n"
        "      - conda: "
        "https://c.example.com/linux-64/pytorch-2.9.1-cuda129_mkl_py312_301.conda\r\n"
        "      linux-aarch64:\n"
        "      - conda: https://c.example.com/linux-aarch64/pytorch-2.9.1-cuda130_generic_1.conda\n"
        "  wheels:\n    packages:\n      linux-64:\n"
        "      - pypi: "
        "https://w.example.com/torch-2.7.0%2Bcu118-cp312-cp312-manylinux_2_28_x86_64.whl\n"
        "  cpu:\n    packages:\n      linux-64:\n"
        "      - conda: https://c.example.com/linux-64/pytorch-2.9.1-cpu_mkl_py312_101.conda\n"
        "      - conda: https://c.example.com/noarch/cuda-version-13.0-h0_3.conda\n"
        "packages:\n";
    assert_string_equal(locked("/app/pixi.lock", text, NULL, ""), "12.9");
    assert_string_equal(locked("/app/pixi.lock", text, "wheels", ""), "11.8");
    assert_string_equal(locked("/app/pixi.lock", text, "cpu", ""), "-");
    assert_string_equal(locked("/app/pixi.lock", text, "other", ""), "");
}

static const char *requested(const char *line, const char *option, const char *pin)
{
    Requirement requirement;
    Error error;
    assert_int_equal(
        requirement_parse(&test_arena, line, (PathRoots){"/", "/"}, &requirement, &error), 0);
    const PipRequest request = {
        .env = &(PairList){0}, .packages = {&requirement, 1, 1}, .options = {&option, 1, 1}};
    CudaBuilds builds = {0};
    pip_builds(&test_arena, &request, &(StringList){&pin, pin != NULL, 1}, &(CudaFact){0}, "x86_64",
               &empty, &builds);
    return releases(&builds);
}

static void pips_torch_is_told_from_its_pin_and_its_indexes(void **state)
{
    (void)state;
    static const char extra[] = "--extra-index-url https://w.example.com/whl/cu118";
    assert_string_equal(requested("torch==2.5.1", "", NULL), "12.4");
    assert_string_equal(requested("Torch ~= 2.7.0", "", NULL), "12.6");
    assert_string_equal(requested("torch==9.0", "", NULL), "-");
    assert_string_equal(requested("torch<2.9", "", NULL), "-");
    assert_string_equal(requested("torch==2.5.1+cpu", extra, NULL), "-");
    assert_string_equal(requested("torch==2.5.1", extra, NULL), "11.8");
    assert_string_equal(requested("torch", extra, NULL), "-");
    assert_string_equal(requested("torch", "-i https://w.example.com/whl/nightly/cu128/", NULL),
                        "12.8");
    assert_string_equal(requested("torch==2.5.1", "-i https://w.example.com/whl/cpu", NULL), "-");
    assert_string_equal(requested("torch==2.5.1", "-f wheels", NULL), "-");
    assert_string_equal(requested("torch==2.5.1; sys_platform == 'win32'", "", NULL), "");
    assert_string_equal(
        requested("torch @ https://w.example.com/torch-2.6.0%2Bcu126-cp311-cp311-linux_x86_64.whl",
                  "", NULL),
        "12.6");
    assert_string_equal(requested("torch>=2", "", "torch==2.8.0"), "12.8");
    assert_string_equal(requested("timm", "", "torch==2.11.0"), "13.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builds_support_the_gpus_of_their_tables),
        cmocka_unit_test(markers_are_judged_for_linux),
        cmocka_unit_test(uvs_lock_is_followed_from_the_project),
        cmocka_unit_test(uvs_extras_and_groups_may_be_in_args),
        cmocka_unit_test(poetrys_lock_is_read_by_its_markers),
        cmocka_unit_test(pixis_lock_is_read_by_environment_and_platform),
        cmocka_unit_test(pips_torch_is_told_from_its_pin_and_its_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, release_test_arena);
}
