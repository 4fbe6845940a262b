/* What a kind's `check` function can say. */
#include "decode.h"

#include "envboot/files.h"
#include "envboot/shell.h"
#include "envboot/text.h"

#include <unistd.h>

Arena *check_arena(Check *check)
{
    return check->expander.arena;
}

Position check_position(const Check *check)
{
    return check->at;
}

static const Node *given_node(const Check *check, const char *name)
{
    const Field *field = field_named(check->fields, name);
    return field ? check->given[field - check->fields] : NULL;
}

bool check_given(const Check *check, const char *field)
{
    return given_node(check, field) != NULL;
}

bool check_is_stand_in(const Check *check, const char *field)
{
    return check_given(check, field) &&
           check->has_stand_in[field_named(check->fields, field) - check->fields];
}

bool check_uses_secret(const Check *check)
{
    return check->expander.used_secret;
}

/* Where a problem of the field is shown. */
static Position place_of(const Check *check, const char *field)
{
    const Node *node = given_node(check, field);
    return node ? node->at : check->at;
}

void check_error(Check *check, const char *field, const char *hint, const char *format, ...)
{
    if (!check_is_stand_in(check, field))
        diagnose(check->expander.diagnostics, place_of(check, field), hint, "%s",
                 FORMATTED(check_arena(check), format));
}

void check_warning(Check *check, const char *field, const char *hint, const char *format, ...)
{
    if (!check_is_stand_in(check, field))
        diagnose_warning(check->expander.diagnostics, place_of(check, field), hint, "%s",
                         FORMATTED(check_arena(check), format));
}

void check_one_of(Check *check, const char *first, const char *second)
{
    if (check_given(check, first) && check_given(check, second))
        diagnose(check->expander.diagnostics, given_node(check, second)->at, "Keep one of them.",
                 "'%s' and '%s' cannot both be given", first, second);
    else if (!check_given(check, first) && !check_given(check, second))
        check_error(check, NULL, field_named(check->fields, first)->help,
                    "this step needs '%s' or '%s'", first, second);
}

void check_template(Check *check, const char *path)
{
    Bytes expanded;
    if (check->expander.scope->dry && access(path, F_OK) == 0)
        expand_template(&check->expander, path, check->at, &expanded);
}

void check_only_under_local(Check *check, const char *field)
{
    if (check->expander.scope->dry && !check->under_local)
        check_error(check, field, "Move the step to the recipe's `local` list.",
                    "%s works only under `local`", field ? field : "this step");
}

void check_not_under_local(Check *check, const char *why)
{
    if (check->under_local)
        check_error(check, NULL, "Move the step to `steps`.",
                    "this step does not work under `local`: it %s", why);
}

const char *check_path(Check *check, const char *path)
{
    return path_resolve(check_arena(check), path, check->base, check->home);
}

void check_head_start(Check *check, const Script *test, const Script *script, const char *path)
{
    const Scope *scope = check->expander.scope;
    if (!scope->usage || scope->usage->head_start || !text_equal(check->home, SOME_HOME))
        return;
    Arena *arena = scope->recipe->arena;
    const char *in_home = after_prefix(path, SOME_HOME "/");
    const HeadStart head_start = {test, script, arena_strdup(arena, in_home ? in_home : path)};
    scope->usage->head_start = arena_clone(arena, &head_start);
}

void check_no_empty_substitution(Check *check, const char *field)
{
    const Node *node = given_node(check, field);
    if (node && check->has_empty_part[field_named(check->fields, field) - check->fields])
        diagnose(check->expander.diagnostics, node->at, "Give the variable a value.",
                 "a variable in '%s' is empty, so the path would name more than you meant", field);
}

int check_read_inner(const Check *check, const char *field, void *spec)
{
    const Node *node = given_node(check, field);
    Check inner = *check;
    const Table table = {.name = field, .fields = field_named(check->fields, field)->inner};
    return decode_fields(&inner, &table, node, node->at, spec);
}
