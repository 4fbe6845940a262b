#include "decode.h"

#include "envboot/files.h"
#include "envboot/text.h"

#include <assert.h>

Check check_start(Arena *arena, const Scope *scope, Diagnostics *diagnostics)
{
    return (Check){.expander = {.arena = arena, .scope = scope, .diagnostics = diagnostics},
                   .home = SOME_HOME,
                   .base = SOME_HOME};
}

StringList field_names(Arena *arena, const Field *fields)
{
    StringList names = {0};
    for (const Field *field = fields; field->name; field++)
        list_push(arena, &names, field->name);
    return names;
}

const Field *field_named(const Field *fields, const char *name)
{
    for (const Field *field = fields; field->name; field++) {
        if (text_equal(field->name, name))
            return field;
    }
    return NULL;
}

/* The key may also be short for one of the kind's own, as `name` is for `names`. */
static const char *hint_for_step_key(Arena *arena, const Table *table, const char *key)
{
    for (const Field *field = table->fields; field->name; field++) {
        if (!text_equal(key, "in") && starts_with(field->name, key))
            return arena_printf(arena, "Did you mean '%s'? The step's own '%s' goes beside '%s:'.",
                                field->name, key, table->name);
    }
    return arena_printf(arena, "'%s' belongs to the step: put it beside '%s:', not inside.", key,
                        table->name);
}

static const Field *field_known_as(const Field *fields, const char *key)
{
    for (const Field *field = fields; field && field->name; field++) {
        if (text_equal(field->name, key))
            return field;
        for (const char *const *name = field->known_as; name && *name; name++) {
            if (text_equal(*name, key))
                return field;
        }
    }
    return NULL;
}

/* For a key that belongs one level further in or further out; NULL for any other. */
static const char *hint_for_misplaced_key(Arena *arena, const Check *check, const char *key)
{
    StringList places = {0};
    const char *name = key;
    for (const Field *map = check->fields; map->name; map++) {
        const Field *inner = map->type == FIELD_MAP ? field_known_as(map->inner, name) : NULL;
        if (!inner)
            continue;
        name = inner->name;
        list_push(arena, &places, map->name);
    }
    if (places.count)
        return arena_printf(arena, "Write '%s' inside '%s:'.", name,
                            strings_join(arena, &places, ":' or '"));
    if (!check->outer_fields)
        return NULL;
    const Field *meant = field_known_as(check->outer_fields, key);
    for (const Field *map = check->outer_fields; meant && map->name; map++) {
        if (map->type == FIELD_MAP && map->inner == check->fields && map != meant)
            return arena_printf(arena, "Write '%s' beside '%s:', not inside.", meant->name,
                                map->name);
    }
    return NULL;
}

/* Returns the field that the key was probably meant to be, or NULL. */
static const Field *diagnose_unknown_key(Check *check, const Table *table, const Node *key)
{
    SCOPED_ARENA(scratch);
    const StringList names = field_names(&scratch, table->fields);
    const Field *renamed = field_known_as(table->fields, key->text);
    const char *hint = renamed
                           ? arena_printf(&scratch, "Write '%s'. %s", renamed->name, renamed->help)
                           : hint_for_misplaced_key(&scratch, check, key->text);
    if (!hint)
        hint = hint_from_candidates(&scratch, key->text, &names, "The keys here are");
    if (kind_named(table->name) && field_named(step_option_fields, key->text))
        hint = hint_for_step_key(&scratch, table, key->text);
    diagnose(check->expander.diagnostics, key->at, hint, "unknown key '%s' in %s", key->text,
             table->name);
    return renamed ? renamed : field_named(table->fields, closest_word(key->text, &names));
}

/* `null` and `~` are text where text is wanted: `path: ~` is a home directory. */
static bool means_not_given(const Field *field, const Node *node)
{
    const bool takes_any_text = field->type == FIELD_TEXT || field->type == FIELD_SHELL ||
                                field->type == FIELD_PATH || field->type == FIELD_INPUT;
    return takes_any_text ? node_is_blank(node) : node_is_null(node);
}

static int decode_field(Check *check, const Table *table, size_t index, bool misspelt, void *spec)
{
    const Field *field = &table->fields[index];
    void *member = (char *)spec + field->offset;
    if (means_not_given(field, check->given[index]))
        check->given[index] = NULL;
    if (!check->given[index] && (field->flags & FIELD_REQUIRED))
        return misspelt ? -1
                        : diagnose(check->expander.diagnostics, check->at, field->help,
                                   "%s needs '%s'", table->name, field->name);
    const Node fallback = {.at = check->at, .text = field->fallback};
    if (!check->given[index])
        return field->fallback ? decode_value(check, field, &fallback, member) : 0;

    check->expander.used_stand_in = check->expander.used_empty = false;
    const int result = decode_value(check, field, check->given[index], member);
    check->has_stand_in[index] = check->expander.used_stand_in;
    check->has_empty_part[index] = check->expander.used_empty;
    if (result == 0 && (field->flags & FIELD_IS_BASE))
        check->base = *(const char **)member;
    return result;
}

const Node *field_beside_kind(const Node *step, const Field *field)
{
    const Node *value =
        text_is_any(field->name, "creates", "unless") ? node_get(step, field->name) : NULL;
    return node_is_blank(value) ? NULL : value;
}

int decode_fields(Check *check, const Table *table, const Node *node, Position at, void *spec)
{
    check->at = at;
    check->fields = table->fields;
    const bool is_map = node && node->type == NODE_MAP;
    if (node && !is_map && !table->has_shorthand && !node_is_null(node)) {
        SCOPED_ARENA(scratch);
        const StringList names = field_names(&scratch, table->fields);
        return diagnose(check->expander.diagnostics, node->at,
                        hint_from_candidates(&scratch, "", &names, "Its keys are"),
                        "%s must be a map, not %s", table->name, node_type_name(node));
    }

    int result = 0;
    bool misspelt[FIELD_LIMIT] = {0};
    for (size_t i = 0; is_map && !table->allows_other_keys && i < node->entries.count; i++) {
        const Node *key = node->entries.items[i].key;
        if (field_named(table->fields, key->text))
            continue;
        const Field *meant = diagnose_unknown_key(check, table, key);
        if (meant)
            misspelt[meant - table->fields] = true;
        result = -1;
    }
    for (size_t i = 0; table->fields[i].name; i++) {
        assert(i < FIELD_LIMIT);
        const bool is_shorthand = i == 0 && !is_map && table->has_shorthand;
        check->given[i] = is_shorthand ? node : node_get(node, table->fields[i].name);
        const Node *beside = field_beside_kind(table->step, &table->fields[i]);
        if (beside && !node_is_blank(check->given[i]))
            result = diagnose(check->expander.diagnostics, beside->at, "Keep one of them.",
                              "'%s' is given both inside '%s' and beside it", table->fields[i].name,
                              table->name);
        else if (beside)
            check->given[i] = beside;
        check->has_stand_in[i] = false;
        result |= decode_field(check, table, i, misspelt[i], spec);
    }
    return result;
}

static int read_map(const Scope *scope, Diagnostics *diagnostics, const Field *outer_fields,
                    const MapShape *shape, const Node *node, void *spec)
{
    const Recipe *recipe = scope->recipe;
    Check check = check_start(recipe->arena, scope, diagnostics);
    check.home = home_directory();
    check.base = recipe->directory;
    check.outer_fields = outer_fields;
    const size_t errors = diagnostics->errors;
    const Table table = {shape->name, shape->fields, shape->has_shorthand, false, NULL};
    if (decode_fields(&check, &table, node, (node ? node : recipe->root)->at, spec) < 0)
        return -1;
    if (shape->check)
        shape->check(&check, spec);
    return diagnostics->errors > errors ? -1 : 0;
}

int section_read_map(const SectionReader *reader, const MapShape *shape, const Node *node,
                     void *spec)
{
    const Scope scope = {.recipe = reader->recipe,
                         .vars = &reader->recipe->vars,
                         .dry = true,
                         .lenient = reader->only_validating};
    return read_map(&scope, reader->diagnostics, NULL, shape, node, spec);
}

int check_read_map(Check *check, const MapShape *shape, const Node *node, void *spec)
{
    return read_map(check->expander.scope, check->expander.diagnostics, check->fields, shape, node,
                    spec);
}
