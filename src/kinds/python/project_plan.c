/* The check and the plan that the kinds for a project's tool share. */
#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/text.h"
#include "project_state.h"
#include "project_tools.h"
#include "scripts.h"

#include <string.h>

static void check_choices(Check *check, const char *field, const StringList *names)
{
    list_each (name, names) {
        if (!made_of_alnum_or(*name, "-_.") || **name == '-')
            check_error(check, field, "Write one name an item, as in [gpu, docs].",
                        "'%s' is not a valid name", *name);
        else if (text_equal(*name, "all") && names->count > 1)
            check_error(check, field, NULL, "`all` cannot be combined with other names");
    }
}

static const char *prefix_in(Arena *arena, const ProjectTool *tool, const ProjectSpec *spec,
                             const char *root)
{
    const char *folder = path_join(arena, root, tool->folder);
    return spec->environment ? path_join(arena, folder, spec->environment) : folder;
}

void check_project(Check *check, const ProjectTool *tool, const ProjectSpec *spec)
{
    Arena *arena = check_arena(check);
    check_prefix(check, "project", spec->project);
    check_choices(check, "extras", &spec->extras);
    check_choices(check, "groups", &spec->groups);
    list_each (argument, &spec->args) {
        const char *flag = arena_copy(arena, *argument, strcspn(*argument, "="));
        if (tool->own_flags && text_is_among(flag, tool->own_flags))
            check_error(check, "args",
                        "Leave it out. The step follows the lock, and has the fields `project` and "
                        "`prune`.",
                        "envboot does not pass %s to %s", flag, tool->name);
        else if (url_has_password(strstr(*argument, "=http") ? strchr(*argument, '=') + 1
                                                             : *argument))
            check_error(check, "args", "Give the login in the step's `env`, as a secret.",
                        "a URL has a password in it");
    }
    check_claim_profile(check);
    check_head_start(check, &script_project_intact, &script_project_damage,
                     prefix_in(arena, tool, spec, spec->project));
}

Declaration project_declaration(Arena *arena, const ProjectTool *tool, const ProjectSpec *spec,
                                const char *root)
{
    const char *python = spec->python;
    const bool has_minor = python && !python[strspn(python, "0123456789.")] && strchr(python, '.');
    return (Declaration){.name = path_name(spec->project),
                         .prefix = prefix_in(arena, tool, spec, root),
                         .activate = spec->activate,
                         .python = has_minor ? leading_numbers(arena, python, 2) : NULL};
}

void project_add_choices(Arena *arena, const StringList *names, const char *each, const char *all,
                         StringList *words)
{
    if (strings_contain(names, "all")) {
        list_push(arena, words, all);
        return;
    }
    list_each (name, names)
        strings_push_all(arena, words, STRINGS(each, *name));
}

StringList project_arguments(Arena *arena, const ProjectRun *run)
{
    const ProjectTool *tool = run->tool;
    const char *prefix = run->environment->which;
    StringList args = {0};
    strings_push_all(arena, &args,
                     STRINGS(prefix, run->slot, run->spec->project, run->root,
                             tool->manifest ? tool->manifest : "pyproject.toml", tool->lock,
                             run->spec->prune ? "prune" : "",
                             arena_strdup(arena, sha256_of(bytes_of(prefix)).hex)));
    return args;
}

static const char *request_key(Planner *planner, const ProjectRun *run)
{
    Arena *arena = plan_arena(planner);
    StringList parts = {0};
    strings_push_all(arena, &parts,
                     STRINGS(run->spec->project, run->spec->prune ? "prune" : "keep"));
    strings_extend(arena, &parts, &run->options);
    list_each (variable, plan_context(planner)->env_without_secrets)
        strings_push_all(arena, &parts, STRINGS(variable->name, variable->value));
    return record_key(arena, run->tool->name, STRINGS(strings_join(arena, &parts, "\n")));
}

/* Before the first install, the host names no inputs. */
static bool waits_on_inputs(Planner *planner, const ProjectRun *run, const ProjectState *state)
{
    Arena *arena = plan_arena(planner);
    const char *project = run->spec->project;
    list_each (line, &state->lines) {
        if (text_equal(line->name, "input") &&
            plan_waits_on_path(planner, path_resolve(arena, line->value, run->root,
                                                     plan_context(planner)->user->home)))
            return true;
    }
    return plan_waits_on_path(planner, path_join(arena, run->root, run->tool->lock)) ||
           plan_waits_on_path(planner, path_join(arena, project, "pyproject.toml")) ||
           (run->tool->manifest &&
            plan_waits_on_path(planner, path_join(arena, project, run->tool->manifest)));
}

static int expect_project(Planner *planner, const ProjectRun *run, const PairList *state)
{
    const ProjectTool *tool = run->tool;
    const PythonFact *host = run->environment->host;
    const char *project = path_as_shown(planner, run->spec->project);
    if (pairs_find(state, "no-folder") || pairs_find(state, "no-manifest")) {
        plan_fail(planner, "Correct `project`, or bring the folder with a `git` step above.",
                  pairs_find(state, "no-folder") ? "the host has no folder %s"
                                                 : "%s has no pyproject.toml%s%s",
                  project, tool->manifest ? " or " : "", tool->manifest ? tool->manifest : "");
        return plan_blame_earlier_steps(planner);
    }
    const char *layout = run->environment->declared_by->layout;
    if (*host->layout && !text_equal(host->layout, layout) &&
        (python_fact_exists(host) || !python_receipt(host, "pending project")))
        return plan_fail(planner, "Move it away: envboot does not delete it.",
                         "%s is not an environment that %s can use: it has no %s", host->prefix,
                         tool->name, text_equal(layout, "venv") ? "pyvenv.cfg" : "conda-meta");
    return 0;
}

static const ProjectSpec *with_absolute_python(Planner *planner, const ProjectSpec *spec)
{
    const StepContext *context = plan_context(planner);
    ProjectSpec *copy = arena_clone(plan_arena(planner), spec);
    if (spec->python && strchr(spec->python, '/'))
        copy->python =
            path_resolve(plan_arena(planner), spec->python, context->base, context->user->home);
    return copy;
}

/* Listing an environment takes as long as the rest of an idle step, so only one with work to do is
 * listed. The command that follows a refresh needs the list in any case. Sets `reason` as
 * project_reason_to_run does. */
static int look_at_environment(Planner *planner, const ProjectRun *run, const ProjectState *state,
                               Environment *environment, const char **reason)
{
    const StepContext *context = plan_context(planner);
    if (!context->is_refresh) {
        if (!state)
            return -1;
        environment->host = project_as_left(plan_arena(planner), environment, state);
        if (*environment->host->prefix && environment->owner->uid == context->user->uid &&
            !project_reason_to_run(planner, run, state))
            return wait_on_environment(planner, environment);
    }
    if (plan_environment(planner, environment) < 0 || !state)
        return -1;
    *reason = project_reason_to_run(planner, run, state);
    return 0;
}

static int plan_install(Planner *planner, ProjectRun *run, const ProjectState *state,
                        const char *reason)
{
    static const PairList no_tools;
    Arena *arena = plan_arena(planner);
    const ProjectTool *tool = run->tool;
    const ProjectSpec *spec = run->spec;
    const PythonFact *host = run->environment->host;
    if (python_has_flag(host, "read-only"))
        return fail_read_only(planner, host);
    const ProjectLock lock = {.path = path_join(arena, run->root, tool->lock),
                              .project = spec->project,
                              .extras = &spec->extras,
                              .groups = &spec->groups,
                              .environment = spec->environment,
                              .args = &spec->args,
                              .late = &run->gpu};
    run->tools = plan_context(planner)->is_plan ? &no_tools : fact_project_tools(planner, tool);
    if (plan_check_gpu(planner, run->environment, &lock) < 0 || !run->tools)
        return -1;
    if (pairs_find(&state->lines, "unlocked"))
        plan_warning(planner,
                     arena_printf(arena,
                                  "Run `%s lock` in the project and commit %s, so that all hosts "
                                  "get the same versions.",
                                  tool->name, tool->lock),
                     "%s has no %s, so %s chooses the versions on the host",
                     path_as_shown(planner, run->root), tool->lock, tool->name);
    plan_change(planner, "%s", reason);
    if (!python_fact_exists(host))
        plan_of(planner)->summary = "created";
    plan_function(planner, project_run, run);
    plan_leaves_unknown(planner, host->prefix);
    plan_again(planner);
    return 0;
}

int plan_project(Planner *planner, const ProjectTool *tool, const ProjectSpec *spec,
                 const char *root)
{
    Arena *arena = plan_arena(planner);
    Environment *environment = arena_new(arena, Environment);
    if (plan_choose_environment(planner, true, environment) < 0 || !environment->declared_by)
        return -1;
    spec = with_absolute_python(planner, spec);
    ProjectRun *run = arena_new(arena, ProjectRun);
    *run = (ProjectRun){.tool = tool,
                        .spec = spec,
                        .environment = environment,
                        .root = root,
                        .slot = arena_printf(arena, "%zu", project_slot(environment)),
                        .options = tool->options(arena, spec)};
    run->key = request_key(planner, run);
    const ProjectState *state = fact_project(planner, run);
    const char *reason = NULL;
    const int found = look_at_environment(planner, run, state, environment, &reason);
    /* Its questions travel with these. */
    if (!environment->host) {
        plan_activation(planner, environment);
        return -1;
    }
    /* The first install is an apply's, since it may need the steps above. */
    if (plan_context(planner)->is_refresh && !project_was_begun(arena, environment))
        return 0;
    if (found < 0 || waits_on_inputs(planner, run, state) ||
        expect_project(planner, run, &state->lines) < 0)
        return -1;
    if (!reason)
        return plan_activation(planner, environment) < 0 ? -1 : 0;
    return plan_install(planner, run, state, reason);
}
