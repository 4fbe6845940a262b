/* Shells that start in an environment, and the variables that its activation sets. */
#include "envboot/text.h"
#include "environment.h"
#include "scripts.h"

#define FILE_START "\"$HOME/.config/envboot/python"
#define SOURCE_SH "if [ -r " FILE_START ".sh\" ]; then . " FILE_START ".sh\"; fi"

static const ProfileEntry loader = {
    .id = "python",
    .change = "load the environment in shells",
    .sh = SOURCE_SH,
    .fish = "test -r " FILE_START ".fish\"; and source " FILE_START ".fish\"",
    /* The block of `conda init`, further down in .bashrc, activates base. */
    .interactive = "[ \"$(command -v python)\" = \"${ENVBOOT_ENV-}/bin/python\" ] || " SOURCE_SH,
};

/* `scope` is "user" or "system". */
static bool plan_scope(Planner *planner, const Environment *environment, const char *scope,
                       bool is_wanted)
{
    Arena *arena = plan_arena(planner);
    const PythonFact *host = environment->host;
    const bool is_default = python_has_flag(host, arena_printf(arena, "%s-default", scope));
    if (is_wanted ? python_has_flag(host, arena_printf(arena, "%s-current", scope)) : !is_default)
        return false;
    const bool is_system = text_equal(scope, "system");
    plan_change(planner, "%s %s%s",
                !is_wanted   ? "stop activating"
                : is_default ? "refresh the activation of"
                             : "activate",
                environment_title(planner, environment), is_system ? " for the whole system" : "");
    Action *action =
        plan_action(planner, &script_activate, STRINGS(scope, is_wanted ? host->prefix : ""));
    action->user = is_system ? "root" : environment->owner->name;
    return true;
}

static bool is_declaring_step(const Environment *environment)
{
    list_each (step, &environment->steps) {
        if (step->place == 0)
            return python_role(step)->backend != NULL;
    }
    return false;
}

int plan_activation(Planner *planner, const Environment *environment)
{
    Arena *arena = plan_arena(planner);
    if (!environment->declared_by)
        return 0;
    Environment owned = *environment;
    if (environment->owner->uid != plan_context(planner)->user->uid)
        owned.host = fact_python(planner, environment->owner->name, environment->which);
    /* The profile's facts travel with that one. */
    if (!owned.host && owned.is_default && is_declaring_step(environment))
        plan_profile(planner, &(ProfileEntries){(ProfileEntry[]){loader}, 1, 1});
    if (!owned.host)
        return -1;
    const InstalledList *packages =
        owned.host->records.count ? &owned.host->records : &owned.host->dists;
    plan_of(planner)->outcome =
        arena_printf(arena, "with %s", counted(arena, packages->count, "package"));
    const bool for_all = owned.is_default && text_equal(owned.declaration.activate, "system");
    bool planned = plan_scope(planner, &owned, "user", owned.is_default);
    planned |= plan_scope(planner, &owned, "system", for_all);

    ProfileEntries entries = {0};
    const PythonBackend *backend = environment_backend(&owned);
    if (backend && backend->add_to_profile && !text_equal(owned.declaration.activate, "never"))
        backend->add_to_profile(arena, owned.host, &entries);
    if (owned.is_default)
        list_push(arena, &entries, loader);
    if (entries.count && is_declaring_step(environment) && plan_profile(planner, &entries) < 0)
        return -1;
    return planned ? PLANNED : 0;
}

void plan_new_programs(Planner *planner, const Environment *environment)
{
    if (environment->is_default && text_equal(environment->declaration.activate, "system"))
        plan_action(planner, &script_activate, STRINGS("system", environment->host->prefix))->user =
            "root";
}

/* The tilde sorts it after the scripts of packages, so that it has the last word. */
const char *variables_script(Arena *arena, const char *prefix, const char *when, const char *id)
{
    return arena_printf(arena, "%s/etc/conda/%s.d/~envboot-%s.sh", prefix, when, id);
}

static int plan_script(Planner *planner, const char *path, const Buffer *text, bool *differs)
{
    const Bytes wanted = buffer_save_bytes(text, plan_arena(planner));
    const Bytes *found = editable_text(planner, path);
    if (!found)
        return -1;
    *differs |= !bytes_equal(*found, wanted);
    return plan_edit(planner, path, *found, wanted,
                     arena_printf(plan_arena(planner), "write %s", path_as_shown(planner, path)));
}

int plan_environment_variables(Planner *planner, const Environment *environment, const char *id,
                               const PairList *variables)
{
    Arena *arena = plan_arena(planner);
    SCOPED_BUFFER(set);
    SCOPED_BUFFER(unset);
    list_each (variable, variables) {
        const char *name = variable->name;
        const char *value = quoted(arena, variable->value);
        if (!is_search_path(name)) {
            buffer_printf(&set, "export %s=%s\n", name, value);
            buffer_printf(&unset, "unset %s\n", name);
            continue;
        }
        buffer_printf(&set, "export %s=%s\"${%s:+:$%s}\"\n", name, value, name, name);
        buffer_printf(&unset, "%s=${%s#%s}\n%s=${%s#:}\n", name, name, value, name, name);
    }
    const char *prefix = environment->host->prefix;
    bool differs = false;
    int result =
        plan_script(planner, variables_script(arena, prefix, "activate", id), &set, &differs);
    result |=
        plan_script(planner, variables_script(arena, prefix, "deactivate", id), &unset, &differs);
    if (result < 0 || !differs)
        return result;
    plan_again(planner);
    return PLANNED;
}

bool is_search_path(const char *name)
{
    return text_is_any(name, "PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH");
}
