#include "project.h"
#include "scripts.h"

static const Field fields[] = {
    FIELD_PROJECT,
    FIELDS_PROJECT_SELECTION,
    FIELDS_PROJECT_TOOL("poetry install",
                        "Where micromamba comes from, if the host needs it to get Poetry or "
                        "Python: as for `conda`."),
    {0},
};

/* poetry.sh keeps the first word for itself. */
static StringList install_options(Arena *arena, const ProjectSpec *spec)
{
    StringList words = {0};
    list_push(arena, &words, spec->python ? spec->python : "");
    project_add_choices(arena, &spec->extras, "--extras", "--all-extras", &words);
    project_add_choices(arena, &spec->groups, "--with", "--all-groups", &words);
    strings_extend(arena, &words, &spec->args);
    return words;
}

static const ProjectTool poetry = {
    .name = "poetry",
    .lock = "poetry.lock",
    .folder = ".venv",
    .least_version = "2.0",
    .state = &(const FactType){&script_poetry_state, .is_slow = true, .read = fact_read_text},
    .script = &script_poetry,
    .helper = &script_poetry_hook,
    .options = install_options,
    .signs =
        (const ProjectSign[]){
            {"This project requires Poetry", PROJECT_TOOL_TOO_OLD},
            {"Upgrade Poetry to be able to read", PROJECT_TOOL_TOO_OLD},
            {"changed significantly since", PROJECT_STALE_LOCK},
            {"] is not specified", PROJECT_UNKNOWN_CHOICE},
            {"Group(s) not found", PROJECT_UNKNOWN_CHOICE},
            {"exclude each other", PROJECT_CONFLICTING_CHOICES},
            {"the host lacks", PROJECT_NO_PYTHON},
            {"is not allowed by the project", PROJECT_NO_PYTHON},
            {0},
        },
    .own_flags = (const char *const[]){"--sync", "--dry-run", "--directory", "-C", "--project",
                                       "-P", "--quiet", "-q", "--ansi", NULL},
    .conda_spec = "poetry>=2.2",
};

static void check_poetry(Check *check, const void *spec)
{
    check_project(check, &poetry, spec);
}

static int declare(Planner *planner, const void *data, bool is_ahead, Declaration *declaration)
{
    (void)is_ahead;
    const ProjectSpec *spec = data;
    *declaration = project_declaration(plan_arena(planner), &poetry, spec, spec->project);
    return 0;
}

static int plan(Planner *planner, const void *data)
{
    const ProjectSpec *spec = data;
    return plan_project(planner, &poetry, spec, spec->project);
}

const PythonBackend backend_poetry = {.name = "poetry", .layout = "venv", .declare = declare};

const Kind kind_poetry = {
    .name = "poetry",
    .purpose = PURPOSE_ENVIRONMENT,
    .summary = "Install a Poetry project from its lock, for the later steps.",
    .details =
        "It runs `poetry install` for the project's `.venv`, whichever environment is active. "
        "envboot never rewrites the lock, and the step fails if the lock is out of date. If there "
        "is no lock, the tool chooses the versions and the step warns. The host needs neither "
        "Poetry, Python nor root.\n\n"
        "A second run only reads files. It installs again if the project or its lock has changed, "
        "or if packages or their files were removed or replaced. A source package whose build "
        "imports torch gets the environment's, and is built again when torch changes.\n\n"
        "To choose this environment in another step, set `in` to the name of the project's "
        "folder.\n\n"
        "Extras whose markers exclude each other fail the step, since Poetry would silently leave "
        "out their packages. A project that is not a package needs `package-mode = false`, or "
        "`args: [--no-root]`. If a build cannot import torch, install that package in a `pip` step "
        "with `build_isolation: false`. Before you run Poetry by hand in another project, `unset "
        "VIRTUAL_ENV`.\n\n"
        "Without `python`, the version comes from `.python-version`, or else is one that the "
        "project allows. A Poetry older than 2.0 is passed over for conda-forge's.",
    .example = "- poetry: {project: ~/trainer, extras: [gpu], groups: [docs], python: 3.12}\n",
    .fields = fields,
    .has_shorthand = true,
    .spec_size = sizeof(ProjectSpec),
    .check = check_poetry,
    .plan = plan,
    .lock = lock_environment,
    .refreshes = true,
    .family = PYTHON_FAMILY,
    .role = &(const PythonRole){.backend = &backend_poetry},
};
