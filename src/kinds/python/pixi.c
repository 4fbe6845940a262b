#include "envboot/text.h"
#include "python_ahead.h"
#include "scripts.h"

static const Field fields[] = {
    FIELD_PROJECT,
    FIELD(ProjectSpec, environment, FIELD_TEXT, .fallback = "default",
          .help = "Which of the project's environments to install."),
    FIELDS_PROJECT_TOOL("pixi install",
                        "Where pixi comes from if the host has none that is new enough: the "
                        "program or a tar archive of it, as a URL, a file or `host:PATH`. Without "
                        "it, pixi 0.59 or newer comes from this computer, or else from a checked "
                        "release, for which `ENVBOOT_PIXI_URL` names a mirror."),
    {0},
};

/* pixi.sh takes the environment's name from its prefix. */
static StringList install_options(Arena *arena, const ProjectSpec *spec)
{
    (void)arena;
    return spec->args;
}

static const ProjectTool pixi = {
    .name = "pixi",
    .manifest = "pixi.toml",
    .lock = "pixi.lock",
    .folder = ".pixi/envs",
    .least_version = "0.59",
    .state = &(const FactType){&script_pixi_state, .is_slow = true, .read = fact_read_text},
    .script = &script_pixi,
    .options = install_options,
    .signs =
        (const ProjectSign[]){
            {"requires pixi '", PROJECT_TOOL_TOO_OLD},
            {"is newer than supported", PROJECT_TOOL_TOO_OLD},
            {"but only up to including version", PROJECT_TOOL_TOO_OLD},
            {"not up-to-date with the workspace", PROJECT_STALE_LOCK},
            {"unknown environment '", PROJECT_UNKNOWN_CHOICE},
            {0},
        },
    .own_flags = (const char *const[]){"--frozen", "--locked", "--environment", "-e", "--all", "-a",
                                       "--manifest-path", "-m", "--workspace", "-w", NULL},
    .program =
        &(const Program){
            .name = "pixi",
            .member = "/pixi",
            .release_url = "https://github.com/prefix-dev/pixi/releases/download/v0.77.0",
            .mirror_variable = "ENVBOOT_PIXI_URL",
            .release_file = rust_release_file,
        },
};

static void check_pixi(Check *check, const void *data)
{
    const ProjectSpec *spec = data;
    const char *name = spec->environment;
    if (name && (!*name || *name == '-' || !made_of_alnum_or(name, "-_")))
        check_error(check, "environment",
                    "Write one name from the manifest's `environments`. Each needs its own step.",
                    "'%s' is not a valid environment name", name);
    check_project(check, &pixi, spec);
}

static int declare(Planner *planner, const void *data, bool is_ahead, Declaration *declaration)
{
    (void)is_ahead;
    const ProjectSpec *spec = data;
    *declaration = project_declaration(plan_arena(planner), &pixi, spec, spec->project);
    declaration->alias = spec->environment;
    return 0;
}

static int plan(Planner *planner, const void *data)
{
    const ProjectSpec *spec = data;
    return plan_project(planner, &pixi, spec, spec->project);
}

static int prefetch(Planner *planner, const void *data)
{
    const ProjectSpec *spec = data;
    return prefetch_project(planner, &pixi, spec, spec->project, &script_pixi_ahead);
}

const PythonBackend backend_pixi = {.name = "pixi", .layout = "conda", .declare = declare};

const Kind kind_pixi = {
    .name = "pixi",
    .purpose = PURPOSE_ENVIRONMENT,
    .summary = "Install a pixi project from its lock, for the later steps.",
    .details =
        "It runs `pixi install` for the project's pixi.toml or pyproject.toml. envboot never "
        "rewrites the lock, and the step fails if the lock is out of date. If there is no lock, "
        "the tool chooses the versions and the step warns. The host needs neither pixi, Python nor "
        "root, and a host with no GPU gets the GPU's packages too.\n\n"
        "A second run only reads files. It installs again if the project or its lock has changed, "
        "or if packages or their files were removed or replaced. Packages that were built from "
        "source are built again when torch changes. Even without `prune`, pixi removes the "
        "packages that it installed and that the lock no longer has.\n\n"
        "Shells get the variables of the project's activation. To choose this environment in "
        "another step, set `in` to its name or to the name of the project's folder.\n\n"
        "Name extensions that import torch in the manifest's `no-build-isolation`. A local package "
        "is installed again when its manifest or build files change, but not for its other files. "
        "On a host with no GPU, use `pixi run --as-is`. Give each of the project's environments a "
        "step of its own, and apply again after you edit an activation script.",
    .example = "- pixi: {project: ~/project, environment: gpu}\n",
    .fields = fields,
    .has_shorthand = true,
    .spec_size = sizeof(ProjectSpec),
    .check = check_pixi,
    .plan = plan,
    .prefetch = prefetch,
    .lock = lock_environment,
    .refreshes = true,
    .family = PYTHON_FAMILY,
    .role = &(const PythonRole){.backend = &backend_pixi},
};
