/* The check before any connection: every step, with stand-ins for what only a host can say. */
#include "decode.h"

#include "envboot/inputs.h"

enum {
    FLEET_GIGABYTES =
        2 /* that the recipe may expand to, for all hosts with variables of their own */
};

typedef struct {
    Recipe *recipe;
    const CheckOptions *options;
    Diagnostics *diagnostics;
    Map tags_seen;
    StringList tags;
    uint64_t expanded; /* bytes, for all hosts so far */
} Validation;

static bool any_in(const StringList *tags, const StringList *wanted)
{
    list_each (tag, tags) {
        if (strings_contain(wanted, *tag))
            return true;
    }
    return false;
}

static void note_tags(Validation *validation, const StringList *tags)
{
    Arena *arena = validation->recipe->arena;
    list_each (tag, tags) {
        if (map_get(&validation->tags_seen, *tag))
            continue;
        const char *copy = arena_strdup(arena, *tag);
        map_add(arena, &validation->tags_seen, copy);
        list_push(arena, &validation->tags, copy);
    }
}

/* Returns false if the step is sure not to run, so that what it would need is not asked for. */
static bool select_step(Validation *validation, Step *step, Scope scope, Arena *scratch)
{
    const CheckOptions *options = validation->options;
    scope.lenient = scope.ignores_environment = true;
    Check check = check_start(scratch, &scope, validation->diagnostics);
    StepOptions written;
    decode_step_options(&check, step, &written);
    note_tags(validation, &written.tags);
    step->selected = (!options->tags.count || any_in(&written.tags, &options->tags)) &&
                     !any_in(&written.tags, &options->skip_tags) &&
                     (!options->only_refreshing || step->kind->refreshes) &&
                     (!options->only_kind || step->kind == options->only_kind) &&
                     !(step->is_personal && options->skips_personal);
    return when_evaluate(step, &scope, validation->diagnostics) != WHEN_FALSE && step->selected;
}

static void set_input_rule(const Validation *validation, const Section *section, const Step *step,
                           bool may_run, Check *check)
{
    const CheckOptions *options = validation->options;
    const bool local_comes_first =
        section->is_local ? step->index > 1 : validation->recipe->local.steps.count > 0;
    if (!may_run || (section->is_local && options->local_has_run))
        check->missing_input = MISSING_INPUT_IS_FINE;
    else if (local_comes_first && !options->local_has_run)
        check->missing_input =
            options->only_validating ? MISSING_INPUT_IS_WARNING : MISSING_INPUT_IS_FINE;
}

/* A variable that is unknown or has no value leaves `each` with that one item. */
static void check_item(Check *check, const Step *step)
{
    const Node *each = node_get(step->node, "each");
    const Item *item = each ? loop_item(step->vars, check->expander.scope->host) : NULL;
    if (item && item->value.node == each) {
        Scope outer = *check->expander.scope;
        outer.vars = step->vars->parent;
        Expander expander = check->expander;
        expander.scope = &outer;
        expand_node(&expander, each, EXPAND_SECRETS);
    }
    if (step->included_by)
        check_item(check, step->included_by);
}

static bool is_guarded(const Step *step)
{
    return step &&
           (!node_is_blank(node_get(step->node, "creates")) ||
            !node_is_blank(node_get(step->node, "unless")) || is_guarded(step->included_by));
}

static void check_step(Validation *validation, Section *section, Step *step, const HostScope *host,
                       Claims *claims)
{
    SCOPED_ARENA(scratch);
    Recipe *recipe = validation->recipe;
    Scope scope = {.recipe = recipe, .vars = step->vars, .host = host, .dry = true};
    const bool may_run = select_step(validation, step, scope, &scratch);
    scope.lenient = !may_run || validation->options->only_validating;
    scope.ignores_environment = !may_run;
    scope.usage = may_run ? section : NULL;

    Check check = check_start(&scratch, &scope, validation->diagnostics);
    set_input_rule(validation, section, step, may_run, &check);
    when_evaluate(step, &scope, validation->diagnostics);
    when_warn_of_dead_ends(step, &scope, validation->diagnostics);
    check_item(&check, step);
    StepOptions options;
    decode_step_options(&check, step, &options);
    if (options.sudo)
        check.home = check.base = arena_printf(&scratch, SOME_HOME "%s", options.sudo);
    if (options.sudo && may_run && !strings_contain(&section->sudo_users, options.sudo))
        list_push(recipe->arena, &section->sudo_users, arena_strdup(recipe->arena, options.sudo));
    if (may_run)
        section->probes |= probe_bit(step->kind->probe);
    check.under_local = section->is_local;
    check.claims = may_run ? claims : NULL;
    claims->step = step;
    claims->step_is_conditional = when_is_given(step);
    claims->step_is_guarded = is_guarded(step);
    check_includes(&check, step, decode_step_spec(&check, step));
    if (step->is_personal && check.expander.used_secret && !when_limits_reach(step))
        diagnose(validation->diagnostics, step->node->at,
                 "Add `when: {recipe: NAME}` or `when: {host: NAME}`, so that the secret does not "
                 "go to every machine.",
                 "a personal step with a secret must be limited to some recipes or hosts");
}

static void check_section(Validation *validation, Section *section, const HostScope *host)
{
    SCOPED_ARENA(scratch);
    Claims claims = {.arena = &scratch};
    /* The limit on what a recipe expands to is for one host. */
    if (!validation->diagnostics->errors)
        validation->diagnostics->expanded = 0;
    list_each (step, &section->steps) {
        if (validation->diagnostics->list.count >= DIAGNOSTIC_LIMIT ||
            validation->diagnostics->errors >= 10 * DIAGNOSTIC_LIMIT)
            break;
        const ProbeSet of_others = section->probes;
        section->probes = 0;
        validation->diagnostics->subject = loop_subject(&scratch, step->vars, host);
        check_step(validation, section, step, host, &claims);
        step->probes |= section->probes;
        section->probes |= of_others;
    }
    validation->diagnostics->subject = NULL;
}

static void check_for_host(Validation *validation, const HostScope *host)
{
    if (validation->expanded > FLEET_GIGABYTES * UINT64_C(1000000000)) {
        diagnose(validation->diagnostics, (Position){0},
                 "Put large content into a file, or choose fewer hosts with -H.",
                 "written out for each host's variables, the recipe is past the limit of %d GB",
                 FLEET_GIGABYTES);
        return;
    }
    check_section(validation, &validation->recipe->steps, host);
    tasks_check(validation->recipe, host, validation->diagnostics);
    validation->expanded += validation->diagnostics->expanded;
}

static void check_tags_exist(const Validation *validation, const StringList *tags, bool must_exist)
{
    list_each (tag, tags) {
        if (map_get(&validation->tags_seen, *tag))
            continue;
        const char *hint = hint_from_candidates(validation->recipe->arena, *tag, &validation->tags,
                                                "The recipe's tags are");
        if (must_exist)
            diagnose(validation->diagnostics, (Position){0}, hint, "no step has the tag '%s'",
                     *tag);
        else
            diagnose_warning(validation->diagnostics, (Position){0}, hint,
                             "no step has the tag '%s'", *tag);
    }
}

static void check_overrides(const Recipe *recipe, Diagnostics *diagnostics)
{
    list_each (override, &recipe->overrides) {
        if (!strings_contain(&recipe->var_names, override->name))
            diagnose(diagnostics, (Position){0},
                     hint_from_candidates(recipe->arena, override->name, &recipe->var_names,
                                          "Declared under `vars`:"),
                     "--var names '%s', which the recipe does not declare", override->name);
    }
}

void recipe_check(Recipe *recipe, const HostScope *hosts, size_t host_count,
                  const CheckOptions *options, Diagnostics *diagnostics)
{
    Validation validation = {.recipe = recipe, .options = options, .diagnostics = diagnostics};
    const HostScope without_vars = {.name = "local"};
    check_section(&validation, &recipe->local, &without_vars);
    if (!host_count)
        check_for_host(&validation, &without_vars);

    /* Until they are connected, hosts differ only in their variables. */
    bool checked_without_vars = false;
    for (size_t i = 0; i < host_count; i++) {
        const bool has_vars = hosts[i].vars[0] || hosts[i].vars[1];
        const bool as_previous = i && hosts[i].vars[0] == hosts[i - 1].vars[0] &&
                                 hosts[i].vars[1] == hosts[i - 1].vars[1];
        if (has_vars ? !as_previous : !checked_without_vars)
            check_for_host(&validation, &hosts[i]);
        checked_without_vars |= !has_vars;
    }
    check_overrides(recipe, diagnostics);
    check_tags_exist(&validation, &options->tags, true);
    check_tags_exist(&validation, &options->skip_tags, false);
}
