#include "envboot/text.h"
#include "python_ahead.h"
#include "scripts.h"

static const Field fields[] = {
    FIELD_PROJECT,
    FIELDS_PROJECT_SELECTION,
    FIELDS_PROJECT_TOOL("uv sync",
                        "Where uv comes from if the host has none that is new enough: the "
                        "program or a tar archive of it, as a URL, a file or `host:PATH`. Without "
                        "it, uv 0.9 or newer comes from this computer, or else from a checked "
                        "release, for which `ENVBOOT_UV_URL` names a mirror."),
    {0},
};

static StringList sync_options(Arena *arena, const ProjectSpec *spec)
{
    StringList words = {0};
    project_add_choices(arena, &spec->extras, "--extra", "--all-extras", &words);
    project_add_choices(arena, &spec->groups, "--group", "--all-groups", &words);
    if (spec->python)
        list_push(arena, &words, arena_printf(arena, "--python=%s", spec->python));
    strings_extend(arena, &words, &spec->args);
    return words;
}

static const ProjectTool uv = {
    .name = "uv",
    .lock = "uv.lock",
    .folder = ".venv",
    .least_version = "0.9",
    .state = &(const FactType){&script_uv_state, .is_slow = true, .read = fact_read_text},
    .script = &script_uv,
    .options = sync_options,
    .signs =
        (const ProjectSign[]){
            {"Required uv version", PROJECT_TOOL_MISMATCH},
            {"unsupported schema version", PROJECT_TOOL_TOO_OLD},
            {"needs to be updated, but `--locked`", PROJECT_STALE_LOCK},
            {"` is not defined in ", PROJECT_UNKNOWN_CHOICE},
            {"with the declared conflicts", PROJECT_CONFLICTING_CHOICES},
            {"No interpreter found for Python", PROJECT_NO_PYTHON},
            {"-install_only", PROJECT_NO_PYTHON},
            {0},
        },
    .own_flags =
        (const char *const[]){"--frozen", "--locked", "--upgrade", "-U", "--upgrade-package", "-P",
                              "--upgrade-group", "--dry-run", "--check", "--exact", "--inexact",
                              "--active", "--script", "--project", "--directory", NULL},
    .program =
        &(const Program){
            .name = "uv",
            .member = "/uv",
            .release_url = "https://github.com/astral-sh/uv/releases/download/0.12.21",
            .mirror_variable = "ENVBOOT_UV_URL",
            .release_file = rust_release_file,
        },
};

static void check_uv(Check *check, const void *spec)
{
    check_project(check, &uv, spec);
}

/* Most projects are their own root. Until the host has answered, that guess lets the questions
 * that depend on it travel along; the engine then plans again in any case. */
static const char *workspace_root(Planner *planner, const ProjectSpec *spec)
{
    static const FactType root = {&script_uv_root, .read = fact_read_text};
    const char *found = plan_context(planner)->stands_in
                            ? NULL
                            : fact_ask(planner, &root, NULL, STRINGS(spec->project));
    return found && *found ? found : spec->project;
}

static int declare(Planner *planner, const void *spec, bool is_ahead, Declaration *declaration)
{
    (void)is_ahead;
    *declaration =
        project_declaration(plan_arena(planner), &uv, spec, workspace_root(planner, spec));
    return 0;
}

static int plan(Planner *planner, const void *spec)
{
    return plan_project(planner, &uv, spec, workspace_root(planner, spec));
}

static int prefetch(Planner *planner, const void *data)
{
    const ProjectSpec *spec = data;
    return prefetch_project(planner, &uv, spec, workspace_root(planner, spec), &script_uv_ahead);
}

const PythonBackend backend_uv = {.name = "uv", .layout = "venv", .declare = declare};

const Kind kind_uv = {
    .name = "uv",
    .purpose = PURPOSE_ENVIRONMENT,
    .summary = "Install a uv project from its lock, for the later steps.",
    .details =
        "It runs `uv sync` for the project's `.venv`. envboot never rewrites the lock, and the "
        "step fails if the lock is out of date. If there is no lock, the tool chooses the versions "
        "and the step warns. The host needs neither uv, Python nor root.\n\n"
        "A second run only reads files. It installs again if the project or its lock has changed, "
        "or if packages or their files were removed or replaced. Packages that were built from "
        "source are built again when torch changes.\n\n"
        "Shells in the environment have `UV_NO_SYNC=1`, so that `uv run` keeps the step's extras. "
        "That variable also holds in other projects, so run `uv sync` there yourself. To choose "
        "this environment in another step, set `in` to the name of the project's folder.\n\n"
        "`project` may be the root or a member of a workspace. Members share the root's `.venv`, "
        "and `args: [--all-packages]` installs them all. The environment has no pip until a `pip` "
        "step adds it. If a source package lists torch among its build requirements, name it in "
        "the project's `no-build-isolation-package`.",
    .example = "- git: {url: https://github.com/karpathy/nanochat, path: ~/nanochat}\n"
               "- uv: {project: ~/nanochat, extras: [gpu]}\n",
    .fields = fields,
    .has_shorthand = true,
    .spec_size = sizeof(ProjectSpec),
    .check = check_uv,
    .plan = plan,
    .prefetch = prefetch,
    .lock = lock_environment,
    .refreshes = true,
    .family = PYTHON_FAMILY,
    .role = &(const PythonRole){.backend = &backend_uv},
};
