/* Which environment a step is in, and which other steps share it. */
#include "environment.h"
#include "envboot/files.h"
#include "envboot/text.h"

#include <string.h>

const char *const activate_choices[] = {"true", "false", "system", "never", NULL};

void check_prefix(Check *check, const char *field, const char *prefix)
{
    if (prefix && strpbrk(prefix, ":\r\n*?["))
        check_error(check, field, "Choose another directory.",
                    "an environment's path cannot hold a line break or any of : * ? [");
}

typedef struct {
    const PythonBackend *backend;
    Declaration declaration;
    const char *which;
    const Account *user;
    int place;
    bool is_personal;
} Declared;

typedef LIST_OF(Declared) DeclaredList;

/* A personal step's environment is the default only for the personal steps below it. */
static const char *nearest(const DeclaredList *declared, bool for_personal)
{
    for (size_t i = declared->count; i > 0; i--) {
        if (for_personal || !declared->items[i - 1].is_personal)
            return declared->items[i - 1].which;
    }
    return "";
}

/* What `in` means, after the steps that are `declared` so far. */
static const char *resolve_in(Planner *planner, const DeclaredList *declared, const char *in,
                              const Account *user)
{
    if (!in)
        return nearest(declared, plan_context(planner)->step->is_personal);
    if (text_equal(in, "none"))
        return "";
    for (size_t i = declared->count; i > 0; i--) {
        const Declaration *declaration = &declared->items[i - 1].declaration;
        if (text_equal(declaration->name, in) || text_equal(declaration->alias, in))
            return declared->items[i - 1].which;
    }
    if (!strchr(in, '/') && !strchr("~.", *in))
        return in;
    const StepContext *context = plan_context(planner);
    const char *path = path_resolve(plan_arena(planner), in,
                                    context->under_local ? context->base : user->home, user->home);
    list_each (item, declared) {
        if (text_equal(item->declaration.prefix, path))
            return item->which;
    }
    return path;
}

static void take_declaration(const DeclaredList *declared, Environment *environment)
{
    list_each (item, declared) {
        const bool activates =
            !item->is_personal && !text_is_any(item->declaration.activate, "false", "never");
        const bool is_same = text_equal(item->which, environment->which);
        if (item->is_personal && environment->declared_by && item->place != 0)
            continue;
        if (is_same && (item->place <= 0 || environment->declared_by)) {
            environment->declared_by = item->backend;
            const char *activate = environment->declaration.activate;
            environment->declaration = item->declaration;
            environment->owner = item->user;
            if (item->is_personal)
                environment->declaration.activate = activate ? activate : "false";
            else
                environment->is_default = activates;
        } else if (activates && item->user->uid == environment->owner->uid) {
            environment->is_default = false;
        }
    }
}

int plan_choose_environment(Planner *planner, bool own, Environment *environment)
{
    Arena *arena = plan_arena(planner);
    const StepContext *context = plan_context(planner);
    *environment = (Environment){.owner = context->user};
    Peers steps = {0};
    if (plan_peers(planner, PYTHON_FAMILY, &steps) < 0)
        return -1;

    DeclaredList declared = {0};
    StringList targets = {0};
    list_each (step, &steps) {
        if (step->place >= 0 && !environment->which)
            environment->which = resolve_in(planner, &declared, context->in, context->user);
        Declared item = {.backend = python_role(step)->backend,
                         .user = step->user,
                         .place = step->place,
                         .is_personal = step->is_personal};
        if (!item.backend) {
            list_push(arena, &targets, resolve_in(planner, &declared, step->in, step->user));
            continue;
        }
        if (item.backend->declare(planner, step->spec, step->place > 0, &item.declaration) < 0)
            return -1;
        item.which = item.declaration.prefix ? item.declaration.prefix : item.declaration.name;
        if (item.declaration.which)
            item.which = item.declaration.which;
        list_push(arena, &declared, item);
        list_push(arena, &targets, item.which);
        if (own && step->place == 0)
            environment->which = item.which;
    }
    if (!environment->which)
        environment->which = resolve_in(planner, &declared, context->in, context->user);
    for (size_t i = 0; i < targets.count; i++) {
        if (!text_equal(targets.items[i], environment->which))
            continue;
        environment->has_personal_step |= steps.items[i].is_personal;
        if (!steps.items[i].is_personal || context->step->is_personal)
            list_push(arena, &environment->steps, steps.items[i]);
    }
    take_declaration(&declared, environment);
    return 0;
}

int plan_find_environment(Planner *planner, Environment *environment)
{
    if (plan_choose_environment(planner, true, environment) < 0)
        return -1;
    const PythonFact *host = fact_python(planner, environment->owner->name, environment->which);
    if (host && environment->owner->uid != plan_context(planner)->user->uid)
        host = fact_python(planner, NULL, host->prefix);
    environment->host = host;
    return host ? 0 : -1;
}

int wait_on_environment(Planner *planner, const Environment *environment)
{
    const char *lib = path_join(plan_arena(planner), environment->host->prefix, "lib");
    return plan_waits_on_path(planner, lib) ? -1 : 0;
}

int plan_environment(Planner *planner, Environment *environment)
{
    return plan_find_environment(planner, environment) < 0
               ? -1
               : wait_on_environment(planner, environment);
}

const char *environment_title(Planner *planner, const Environment *environment)
{
    if (!*environment->which || environment->host->is_adopted)
        return environment->host->python;
    return *environment->which == '/' ? path_as_shown(planner, environment->which)
                                      : environment->which;
}

const PythonBackend *environment_backend(const Environment *environment)
{
    const char *layout = environment->host->layout;
    const PythonBackend *declared = environment->declared_by;
    if (declared && (!declared->layout || text_equal(declared->layout, layout)))
        return declared;
    for (const PythonBackend *const *backend = all_backends; *backend; backend++) {
        if (text_equal((*backend)->name, layout))
            return *backend;
    }
    return NULL;
}

bool environment_takes_conda(const Environment *environment)
{
    const PythonBackend *backend = environment_backend(environment);
    return backend && backend->install_conda;
}

int expect_environment(Planner *planner, const Environment *environment)
{
    if (python_fact_exists(environment->host))
        return 0;
    plan_fail(
        planner,
        !environment->declared_by
            ? "Correct the step's `in`, or declare it with a `conda` or `venv` step above."
            : "Apply the step that declares it first, or go without it: `in: none` for a step, "
              "`--in none` for a command.",
        "the host has no conda environment or venv '%s'", environment_title(planner, environment));
    return plan_blame_earlier_steps(planner);
}

int fail_read_only(Planner *planner, const PythonFact *host)
{
    return plan_fail(planner, "Add `sudo: true`, or use an environment of your own.",
                     "%s must change, but %s cannot write to it",
                     host->is_adopted ? host->python : host->prefix,
                     plan_context(planner)->user->name);
}

const PythonEnv *plan_python_env(Planner *planner)
{
    static const PythonEnv none = {"", "python3", true};
    Environment environment;
    if (plan_choose_environment(planner, false, &environment) < 0)
        return NULL;
    if (!*environment.which)
        return &none;
    const PythonFact *host = fact_python(planner, environment.owner->name, environment.which);
    environment.host = host;
    if (!host ||
        (!plan_context(planner)->follows_a_change && expect_environment(planner, &environment) < 0))
        return NULL;
    PythonEnv *result = arena_new(plan_arena(planner), PythonEnv);
    const char *python = host->is_adopted
                             ? host->python
                             : path_join(plan_arena(planner), host->prefix, "bin/python");
    *result = (PythonEnv){host->prefix, python, python_fact_exists(host)};
    return result;
}

typedef struct {
    Arena *arena;
    CommandEnv *found;
} CommandEnvSearch;

static int plan_command_env(Planner *planner, const void *answer)
{
    const CommandEnvSearch *search = answer;
    Arena *arena = search->arena;
    search->found->user = arena_strdup(arena, call_user(plan_context(planner), NULL));
    search->found->home = plan_context(planner)->user->home;
    const PythonEnv *env = plan_python_env(planner);
    if (!env)
        return -1;
    search->found->python = (PythonEnv){arena_strdup(arena, env->prefix),
                                        arena_strdup(arena, env->python), env->exists};
    return 0;
}

int visit_command_env(Visit *visit, const char *in, CommandEnv *found, Error *error)
{
    *found = (CommandEnv){.home = visit_facts(visit)->login.home, .python = {"", "python3", true}};
    return visit_plan(visit, in ? in : visit_last_in(visit, PYTHON_FAMILY), plan_command_env,
                      &(CommandEnvSearch){visit_arena(visit), found}, error);
}
