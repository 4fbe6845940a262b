/* A tool fetches an environment's packages into a cache of its own, which the step moves into the
 * tool's real one. If the host lacks the tool, the controller gets it and sends it along. */
#include "python_ahead.h"
#include "envboot/files.h"
#include "envboot/inputs.h"
#include "envboot/prefetch.h"
#include "envboot/text.h"
#include "micromamba.h"
#include "project_tools.h"
#include "scripts.h"

/* The first two arguments of each script. */
enum {
    ARG_TOOL, /* its path on the host, or "" if the controller sends it */
    ARG_INSTALLER,
};

static int get_program(Task *task, const Prefetch *prefetch, Upload *input, Error *error)
{
    const char *installer = prefetch->args.items[ARG_INSTALLER];
    const Artifact *program =
        program_content(task, prefetch->data, *installer ? installer : NULL, error);
    if (program && prefetch->script)
        *input = (Upload){.fd = program->fd, .size = program->size};
    return program ? 0 : -1;
}

/* `found` is the host's own tool, or "". */
static Prefetch with_tool(Arena *arena, const Program *program, const char *found,
                          const char *installer)
{
    if (!*found && installer && input_on_host(installer))
        found = input_on_host(installer);
    Prefetch prefetch = {
        .title = program->name, .here = *found ? NULL : get_program, .data = program};
    strings_push_all(arena, &prefetch.args, STRINGS(found, installer ? installer : ""));
    return prefetch;
}

static bool has_all_steps(Planner *planner, const Environment *environment)
{
    list_each (peer, &environment->steps) {
        if (!plan_context(planner)->step[peer->place].selected)
            return false;
    }
    return true;
}

int prefetch_conda(Planner *planner, const void *spec)
{
    (void)spec;
    Arena *arena = plan_arena(planner);
    Environment environment;
    if (plan_find_environment(planner, &environment) < 0)
        return -1;
    const PythonFact *host = environment.host;
    if (*host->layout || !has_all_steps(planner, &environment))
        return 0;
    StringList urls = {0};
    const int is_locked =
        plan_pins(planner, environment_lock_key(planner, &environment, "conda"), &urls);
    CondaRequest all = {0};
    if (is_locked < 0 || plan_earlier_step_is(planner, "conda") ||
        plan_waits_on_path(planner, host->prefix) ||
        !plan_may_prefetch(planner, is_locked,
                           STRINGS("~/.condarc", "~/.mambarc", "~/.conda", "~/.mamba",
                                   "~/.config/conda", "/etc/conda", host->root)) ||
        environment_conda_request(planner, &environment, &all) < 0)
        return -1;
    if (all.uses_pip)
        list_push(arena, &all.specs, "pip");

    Prefetch prefetch =
        with_tool(arena, &micromamba, host->tool, environment.declaration.installer);
    prefetch.title = arena_printf(arena, "conda %s", environment_title(planner, &environment));
    prefetch.script = &script_conda_ahead;
    strings_push_all(
        arena, &prefetch.args,
        STRINGS(host->root, all.cuda ? all.cuda : "", strings_join(arena, &all.channels, "\n"),
                strings_join(arena, &urls, "\n"), strings_join(arena, &all.specs, "\n")));
    plan_prefetch(planner, &prefetch);
    return 0;
}

/* The host's first copy of the tool that is new enough, or "". */
static const char *fact_tool(Planner *planner, const ProjectTool *tool)
{
    const PairList *copies = fact_project_tools(planner, tool);
    if (!copies)
        return NULL;
    list_each (copy, copies) {
        if (conda_version_compare(copy->value, tool->least_version) >= 0)
            return copy->name;
    }
    return "";
}

/* The lock has the digest of each package. */
static int expect_settled(Planner *planner, const void *root)
{
    static const char *const files[] = {"pyproject.toml", ".python-version", "uv.toml", "uv.lock",
                                        "pixi.toml",      "pixi.lock",       ".pixi"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (plan_waits_on_path(planner, path_join(plan_arena(planner), root, files[i])))
            return -1;
    }
    if (plan_earlier_step_is(planner, plan_context(planner)->step->kind->name))
        return -1;
    const char *const *settings =
        STRINGS("~/.config/uv", "/etc/uv", "~/.config/pixi", "~/.pixi", "/etc/pixi", "~/.rattler");
    return plan_may_prefetch(planner, true, settings) ? 0 : -1;
}

int prefetch_project(Planner *planner, const ProjectTool *tool, const ProjectSpec *spec,
                     const char *root, const Script *script)
{
    Arena *arena = plan_arena(planner);
    Environment environment;
    if (plan_find_environment(planner, &environment) < 0)
        return -1;
    if (*environment.host->layout)
        return 0;
    const char *found = fact_tool(planner, tool);
    if (!found)
        return -1;
    Prefetch prefetch = with_tool(arena, tool->program, found, spec->installer);
    /* A command may yet install the tool. */
    if (prefetch.here && !plan_may_prefetch(planner, false, STRINGS(NULL)))
        return -1;
    if (plan_attempt(planner, false, expect_settled, root) <= 0) {
        prefetch.is_first_part = true;
        if (prefetch.here)
            plan_prefetch(planner, &prefetch);
        return prefetch.here ? 0 : -1;
    }
    prefetch.title = arena_printf(arena, "%s %s", tool->name, path_name(spec->project));
    prefetch.script = script;
    strings_push_all(
        arena, &prefetch.args,
        STRINGS(spec->project, path_join(arena, root, tool->lock), environment.host->prefix));
    const StringList options = tool->options(arena, spec);
    strings_extend(arena, &prefetch.args, &options);
    plan_prefetch(planner, &prefetch);
    return 0;
}
