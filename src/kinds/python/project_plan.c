/* Decides from envboot's notes whether a project's tool must run. */
#include "envboot/digest.h"
#include "envboot/files.h"
#include "envboot/text.h"
#include "project.h"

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
}

Declaration project_declaration(Arena *arena, const ProjectSpec *spec, const char *prefix)
{
    const char *python = spec->python;
    const bool has_minor = python && !python[strspn(python, "0123456789.")] && strchr(python, '.');
    return (Declaration){.name = path_name(spec->project),
                         .prefix = prefix,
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

/* What a step's last good run left: the receipt "done project SLOT KEY INPUTS ENTRY...". */
typedef struct {
    const char *key; /* NULL if there was no such run */
    const char *inputs;
    StringList entries;
} Receipt;

static Receipt read_receipt(Arena *arena, const PythonFact *host, size_t slot)
{
    const char *text = python_receipt(host, arena_printf(arena, "done project %zu", slot));
    const StringList words = text_split(arena, text ? text : "", " ");
    if (words.count < 2)
        return (Receipt){0};
    return (Receipt){words.items[0], words.items[1], {words.items + 2, words.count - 2, 0}};
}

/* The members of a workspace share an environment, and each has a step. */
static size_t declaring_steps_above(const Environment *environment)
{
    size_t count = 0;
    list_each (step, &environment->steps)
        count += step->place < 0 && python_role(step)->backend;
    return count;
}

static const Installed *installed_as(const InstalledList *list, const char *entry)
{
    list_each (item, list) {
        if (text_equal(item->entry, entry))
            return item;
    }
    return NULL;
}

InstalledList project_dists(Arena *arena, const Environment *environment)
{
    InstalledList dists = {0};
    size_t slot = 0;
    list_each (step, &environment->steps) {
        if (!python_role(step)->backend)
            continue;
        const Receipt receipt = read_receipt(arena, environment->host, slot++);
        list_each (entry, &receipt.entries) {
            const Installed *dist = installed_as(&environment->host->dists, *entry);
            if (dist)
                list_push(arena, &dists, *dist);
        }
    }
    return dists;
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

/* Reads the "KEY VALUE" lines of project_state.sh into a PairList. */
int read_project_state(Arena *arena, const Reply *reply, const StringList *args,
                       const void **values, Error *error)
{
    (void)args;
    PairList *state = arena_new(arena, PairList);
    const StringList lines = text_split(arena, reply->out.data, "\n");
    list_each (line, &lines) {
        char *value = arena_strdup(arena, *line);
        const char *key = strsep(&value, " ");
        list_push(arena, state, {key, value ? value : ""});
    }
    values[0] = state;
    return state->count ? 0 : fail_unreadable_fact(error, reply, "a project");
}

static Installed installed_entry(Arena *arena, const char *entry)
{
    return ends_with(entry, ".json") ? installed_record(arena, entry)
                                     : installed_dist(arena, entry);
}

static const char *reason_in_packages(Arena *arena, const PythonFact *host, const Receipt *receipt,
                                      const PairList *state)
{
    InstalledList lost = {0};
    list_each (entry, &receipt->entries) {
        if (!installed_as(&host->dists, *entry) && !installed_as(&host->records, *entry))
            list_push(arena, &lost, installed_entry(arena, *entry));
    }
    const char *others = installed_others(arena, &lost);
    if (lost.count)
        return arena_printf(arena, "put back %s %s%s, which %s removed or replaced",
                            lost.items[0].name, lost.items[0].version, others,
                            *others ? "were" : "was");
    InstalledList damaged = {0};
    list_each (line, state) {
        if (text_equal(line->name, "damaged"))
            list_push(arena, &damaged, installed_entry(arena, line->value));
    }
    others = installed_others(arena, &damaged);
    if (damaged.count)
        return arena_printf(arena, "repair %s%s, which %s", damaged.items[0].name, others,
                            *others ? "have lost files" : "has lost a file");
    const char *extra = pairs_find(state, "extra");
    if (extra)
        return arena_printf(arena, "remove what the lock does not have, such as %s",
                            installed_entry(arena, extra).name);
    return NULL;
}

/* Why the tool must run, or NULL. */
static const char *reason_to_run(Planner *planner, const ProjectRun *run, const PairList *state)
{
    Arena *arena = plan_arena(planner);
    const PythonFact *host = run->environment->host;
    const Receipt receipt = read_receipt(arena, host, declaring_steps_above(run->environment));
    if (python_receipt(host, "pending project"))
        return "repair an install that did not finish";
    if (!python_fact_exists(host))
        return arena_printf(arena, "create the environment %s",
                            environment_title(planner, run->environment));
    if (!text_equal(receipt.key, run->key))
        return arena_printf(arena, "install whatever %s finds missing", run->tool->name);
    if (!text_equal(receipt.inputs, pairs_find(state, "inputs")))
        return "install what has changed in the project or its lock";
    const char *reason = reason_in_packages(arena, host, &receipt, state);
    if (reason)
        return reason;
    if (pairs_find(state, "incomplete"))
        return arena_printf(arena, "put back the environment's Python, activation or %s",
                            run->tool->name);
    return plan_context(planner)->update && pairs_find(state, "unlocked") ? "solve again" : NULL;
}

/* A refresh follows the lock and finishes what it began. What the user has changed in the
 * environment stays until the next apply. */
static bool lock_has_moved(const ProjectRun *run, const Receipt *receipt, const PairList *state)
{
    return python_receipt(run->environment->host, "pending project") ||
           !text_equal(receipt->inputs, pairs_find(state, "inputs"));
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
                         "%s exists, but is not an environment that %s can use", host->prefix,
                         tool->name);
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

int plan_project(Planner *planner, const ProjectTool *tool, const ProjectSpec *spec,
                 const char *root)
{
    Arena *arena = plan_arena(planner);
    Environment *environment = arena_new(arena, Environment);
    const int found = plan_environment(planner, environment);
    if (!environment->declared_by)
        return -1;
    spec = with_absolute_python(planner, spec);
    ProjectRun *run = arena_new(arena, ProjectRun);
    *run = (ProjectRun){.tool = tool,
                        .spec = spec,
                        .environment = environment,
                        .root = root,
                        .slot = arena_printf(arena, "%zu", declaring_steps_above(environment)),
                        .options = tool->options(arena, spec)};
    run->key = request_key(planner, run);
    StringList question = project_arguments(arena, run);
    const bool is_refresh = plan_context(planner)->is_refresh;
    const bool is_plan = plan_context(planner)->is_plan;
    list_push(arena, &question, is_refresh ? "refresh" : is_plan ? "plan" : "apply");
    list_push(arena, &question, NULL);
    const PairList *state = fact_ask(planner, tool->state, NULL, question.items);
    /* Its questions travel with these. */
    if (!environment->host) {
        plan_activation(planner, environment);
        return -1;
    }
    const Receipt receipt =
        read_receipt(arena, environment->host, declaring_steps_above(environment));
    /* The first install is an apply's, since it may need the steps above. */
    if (is_refresh && !receipt.key && !python_receipt(environment->host, "pending project"))
        return 0;
    if (found < 0 || !state || plan_waits_on_path(planner, path_join(arena, root, tool->lock)) ||
        plan_waits_on_path(planner, path_join(arena, spec->project, "pyproject.toml")) ||
        (tool->manifest &&
         plan_waits_on_path(planner, path_join(arena, spec->project, tool->manifest))) ||
        expect_project(planner, run, state) < 0)
        return -1;
    const char *reason = is_refresh && !lock_has_moved(run, &receipt, state)
                             ? NULL
                             : reason_to_run(planner, run, state);
    if (!reason)
        return plan_activation(planner, environment) < 0 ? -1 : 0;
    if (python_has_flag(environment->host, "read-only"))
        return fail_read_only(planner, environment->host);
    const ProjectLock lock = {.path = path_join(arena, root, tool->lock),
                              .project = spec->project,
                              .extras = &spec->extras,
                              .groups = &spec->groups,
                              .environment = spec->environment,
                              .args = &spec->args,
                              .late = &run->gpu};
    if (plan_check_gpu(planner, environment, &lock) < 0)
        return -1;
    if (pairs_find(state, "unlocked"))
        plan_warning(planner,
                     arena_printf(arena,
                                  "Run `%s lock` in the project and commit %s, so that all hosts "
                                  "get the same versions.",
                                  tool->name, tool->lock),
                     "%s has no %s, so %s chooses the versions on the host",
                     path_as_shown(planner, root), tool->lock, tool->name);
    plan_change(planner, "%s", reason);
    if (!python_fact_exists(environment->host))
        plan_of(planner)->summary = "created";
    plan_function(planner, project_run, run);
    plan_leaves_unknown(planner, environment->host->prefix);
    plan_again(planner);
    return 0;
}
