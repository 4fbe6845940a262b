#include "walk.h"

#include "envboot/files.h"
#include "envboot/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    VAR_DEPTH_LIMIT = 32,
    /* Variables made of variables can double at each level, even if they are empty. */
    NESTED_REFERENCE_LIMIT = 10000,
    /* Of all values together, each with VALUE_WEIGHT more, since empty ones take time too. */
    TOTAL_SIZE_LIMIT = 128 * 1000 * 1000,
    VALUE_WEIGHT = 32,
};

static int expand_into(Walk *walk, const Node *node, const VarTable *vars, Buffer *out)
{
    return walk_text(walk, node, vars, bytes_of(node->text), out);
}

static const char *find_bytes(const char *from, const char *end, Bytes wanted)
{
    return from < end ? memmem(from, (size_t)(end - from), wanted.data, wanted.size) : NULL;
}

/* Quoting may have shifted the reference, so the same ones before it are counted in both texts. */
Position reference_position(const Reference *reference)
{
    const Node *node = reference->node;
    const Source *source = node->at.source;
    if (!source)
        return node->at;
    const Bytes written = reference->written;
    const char *end = source->text.data + position_to_offset(node->end);
    const char *found = find_bytes(source->text.data + position_to_offset(node->at), end, written);
    for (const char *same = node->text; found && (same = find_bytes(same, written.data, written));
         same++)
        found = find_bytes(found + 1, end, written);
    return found ? offset_to_position(source, (size_t)(found - source->text.data)) : node->at;
}

bool expansion_is_spent(const Diagnostics *counted, Diagnostics *shown, const Node *node)
{
    return counted->expanded > TOTAL_SIZE_LIMIT &&
           diagnose(shown, node->at, "Put large content into a file, and name that as `source`.",
                    "with its variables written out, the recipe is past the limit of %d MB",
                    TOTAL_SIZE_LIMIT / 1000000) < 0;
}

int charge(const Expander *expander, const Node *node, size_t size)
{
    Diagnostics *diagnostics = expander->diagnostics;
    if (diagnostics->expanded > TOTAL_SIZE_LIMIT) {
        diagnostics->errors++;
        return -1;
    }
    diagnostics->expanded += VALUE_WEIGHT + size;
    return expansion_is_spent(diagnostics, diagnostics, node) ? -1 : 0;
}

int stand_in(Walk *walk, const char *text, Buffer *out)
{
    walk->expander->used_stand_in = true;
    buffer_add_text(out, text);
    return 0;
}

static int enter_var(Walk *walk, const Reference *reference)
{
    walk->nested_references += walk->depth > 0;
    if (++walk->depth > VAR_DEPTH_LIMIT)
        return refuse(walk, reference, "A variable cannot be made from itself.",
                      "%s leads through more than %d variables", reference->name, VAR_DEPTH_LIMIT);
    if (walk->nested_references > NESTED_REFERENCE_LIMIT)
        return refuse(walk, reference, "Define fewer variables in terms of other variables.",
                      "one value expands past the limit of %d variables", NESTED_REFERENCE_LIMIT);
    return 0;
}

int add_value(Walk *walk, const Reference *reference, const Var *var, Buffer *out)
{
    if (var->override) {
        buffer_add_text(out, var->override);
        return 0;
    }
    if (enter_var(walk, reference) < 0 || expand_into(walk, var->node, var->vars, out) < 0)
        return -1;
    walk->depth--;
    return 0;
}

int add_var(Walk *walk, const Reference *reference, const char *name, Buffer *out)
{
    const Scope *scope = walk->expander->scope;
    const Var var = find_var(scope, reference->vars, name);
    if (var.override)
        return add_value(walk, reference, &var, out);
    if (!var.node) {
        const StringList names = visible_var_names(walk->scratch, scope);
        return refuse(walk, reference,
                      hint_from_candidates(walk->scratch, name, &names, "Declared under `vars`:"),
                      "unknown variable '%s'", name);
    }
    if (node_is_blank(var.node) && scope->lenient)
        return stand_in(walk, name, out);
    if (node_is_blank(var.node))
        return refuse(walk, reference,
                      arena_printf(walk->scratch,
                                   "Give it one with --var %s=VALUE, or declare it as \"\".", name),
                      "the variable '%s' has no value", name);
    if (var.node->type != NODE_SCALAR)
        return refuse(walk, reference, LIST_HINT,
                      "the variable '%s' is %s, and text is needed here", name,
                      node_type_name(var.node));
    return add_value(walk, reference, &var, out);
}

static int add_environment(Walk *walk, const Reference *reference, const char *name, Buffer *out)
{
    const char *value = getenv(name);
    if (!value && walk->expander->scope->ignores_environment)
        return stand_in(walk, name, out);
    if (!value)
        return refuse(walk, reference, "Set it, or use a variable with a default under `vars`.",
                      "the environment variable %s is not set", name);
    buffer_add_text(out, value);
    return 0;
}

static int add_secret(Walk *walk, const Reference *reference, const char *name, Buffer *out)
{
    const Scope *scope = walk->expander->scope;
    const Recipe *recipe = scope->recipe;
    const char *key = secret_key(walk->scratch, recipe, reference->vars, name);
    if (!key) {
        const StringList names = visible_secret_names(walk->scratch, recipe, reference->vars);
        return refuse(
            walk, reference,
            hint_from_candidates(walk->scratch, name, &names, "Declared under `secrets`:"),
            "unknown secret '%s'", name);
    }
    if (walk->rules & EXPAND_SHELL)
        return refuse(walk, reference,
                      "Pass it in the step's `env`, and write \"$NAME\" in the command.",
                      "a secret cannot be substituted into shell text");
    if (!(walk->rules & EXPAND_SECRETS))
        return refuse(walk, reference,
                      "A secret may go into `env`, a file's content or a `token`, where it stays "
                      "out of arguments and logs.",
                      "a secret cannot be used in this field");
    walk->expander->used_secret = true;
    if (scope->usage && !strings_contain(&scope->usage->secrets, key))
        list_push(recipe->arena, &scope->usage->secrets, arena_strdup(recipe->arena, key));
    if (scope->dry)
        return stand_in(walk, "***", out);
    if (secret_is_missing(recipe, key)) {
        walk->expander->used_missing = true;
        return 0;
    }
    const char *value = secret_value(recipe, key);
    if (!value)
        return refuse(walk, reference, "Run envboot again.", "the secret '%s' was not read", name);
    if (secret_is_binary(recipe, key) && !(walk->rules & EXPAND_BINARY))
        return refuse(
            walk, reference,
            "Such a secret can only be the whole `content` of a `file` step. If it should "
            "be text, save it as UTF-8.",
            "the secret '%s' is not text", name);
    buffer_add_text(out, value);
    return 0;
}

ProbeSet probe_bit(const Probe *probe)
{
    for (size_t i = 0; all_probes[i]; i++) {
        if (all_probes[i] == probe)
            return 1U << i;
    }
    return 0;
}

const Error *probe_use(const Scope *scope, const Probe *probe)
{
    if (scope->usage)
        scope->usage->probes |= probe_bit(probe);
    const HostFacts *facts = scope->host->facts;
    const ProbeResult *result = probe && facts ? map_get(&facts->probed, probe->name) : NULL;
    return result ? result->error : NULL;
}

/* Every `host.NAME`, without what probes have found. `source` gets the probe that has `name`. */
static PairList host_values(Arena *arena, const HostScope *host, const char *name,
                            const Probe **source)
{
    const HostFacts *facts = host->facts ? host->facts : &(const HostFacts){0};
    const Pair own[] = {
        {"name", host->name},
        {"user", facts->login.name},
        {"home", facts->login.home},
        {"os", facts->os},
        {"arch", facts->arch},
        {"index", arena_printf(arena, "%zu", host->index)},
        {"os_version", facts->os_version ? facts->os_version : ""},
        {"codename", facts->codename ? facts->codename : ""},
    };
    PairList values = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        list_push(arena, &values, own[i]);
    for (const Probe *const *probe = all_probes; *probe; probe++) {
        for (const Pair *value = (*probe)->values; value->name; value++) {
            list_push(arena, &values, *value);
            *source = text_equal(value->name, name) ? *probe : *source;
        }
    }
    return values;
}

const Probe *probe_of_value(const char *name)
{
    SCOPED_ARENA(scratch);
    const Probe *probe = NULL;
    host_values(&scratch, &(HostScope){0}, name, &probe);
    return probe;
}

int add_host_value(Walk *walk, const Reference *reference, const char *name, Buffer *out)
{
    const Scope *scope = walk->expander->scope;
    const Probe *probe = NULL;
    const PairList values =
        host_values(walk->scratch, scope->host ? scope->host : &(HostScope){0}, name, &probe);
    StringList names = {0};
    list_each (value, &values)
        list_push(walk->scratch, &names, value->name);
    if (!strings_contain(&names, name))
        return refuse(walk, reference,
                      hint_from_candidates(walk->scratch, name, &names, "A host has"),
                      "unknown name '%s'", reference->name);
    if (!scope->host)
        return refuse(walk, reference, "Use a variable here, or `when` on the step.",
                      "%s cannot be used here, before there is a host", reference->name);
    const Error *unusable = probe_use(scope, probe);
    if (unusable)
        return refuse(walk, reference, unusable->hint, "%s", unusable->message);
    if (!scope->host->facts)
        return stand_in(walk, text_equal(name, "home") ? SOME_HOME : reference->name, out);
    const char *found = pairs_find(&scope->host->facts->values, name);
    buffer_add_text(out, found ? found : pairs_find(&values, name));
    return 0;
}

const Error no_fleet = {ERROR_RECIPE, "`fleet` values are not available here",
                        "In a recipe that is baked, give the step `when: {baking: false}`."};

static int add_fleet_value(Walk *walk, const Reference *reference, const char *name, Buffer *out)
{
    const Scope *scope = walk->expander->scope;
    Fleet *fleet = scope->recipe->fleet;
    if (text_equal(name, "hosts") || starts_with(name, "groups."))
        return refuse(walk, reference,
                      arena_printf(walk->scratch,
                                   "In text, write ${{ for h in %s }}${{ h.name }} ${{ end }}.",
                                   reference->name),
                      "%s can only stand in a `for`", reference->name);
    if (!text_is_any(name, "size", "head"))
        return refuse(walk, reference,
                      "There are fleet.size, fleet.head, fleet.hosts and fleet.groups.NAME.",
                      "unknown name '%s'", reference->name);
    if (!scope->host)
        return refuse(walk, reference, "Use a variable here.",
                      "%s cannot be used here, before there is a host", reference->name);
    if (!scope->host->facts)
        return stand_in(walk, reference->name, out);
    if (text_equal(name, "size")) {
        buffer_printf(out, "%zu", fleet ? fleet->size : 1);
        return 0;
    }
    Error error = no_fleet;
    const char *head = fleet ? fleet->find_head(fleet, &error) : NULL;
    if (!head)
        return refuse(walk, reference, *error.hint ? error.hint : NULL,
                      "fleet.head is not known: %s", error.message);
    buffer_add_text(out, head);
    return 0;
}

/* For a name with no prefix or a wrong one. It suggests only what exists. */
static const char *hint_for_name(const Walk *walk, const char *written)
{
    if (text_equal(written, "item") || starts_with(written, "item."))
        return "Give the step `each: LIST`, beside its kind.";
    Arena *arena = walk->scratch;
    const Scope *scope = walk->expander->scope;
    const char *name = strchr(written, '.') ? strchr(written, '.') + 1 : written;
    const StringList vars = visible_var_names(arena, scope);
    const Probe *probe;
    const PairList of_host = host_values(arena, &(HostScope){0}, name, &probe);
    StringList guesses = {0};
    if (strings_contain(&vars, name))
        list_push(arena, &guesses, arena_printf(arena, "vars.%s", name));
    if (map_get(&scope->recipe->secrets, name))
        list_push(arena, &guesses, arena_printf(arena, "secrets.%s", name));
    list_each (value, &of_host) {
        if (scope->host && text_equal(value->name, name))
            list_push(arena, &guesses, arena_printf(arena, "host.%s", name));
    }
    if (getenv(name))
        list_push(arena, &guesses, arena_printf(arena, "env.%s", name));
    if (guesses.count)
        return arena_printf(arena, "Did you mean '%s'?", strings_join(arena, &guesses, "' or '"));
    return "Declare a variable under `vars`, and write ${{ vars.NAME }}. The other names start "
           "with env., secrets., host. or fleet. For a literal ${{, write $${{.";
}

static int add_reference(Walk *walk, const Reference *reference, Buffer *out)
{
    static const struct {
        const char *prefix;
        int (*add)(Walk *, const Reference *, const char *, Buffer *);
    } sources[] = {
        {"vars.", add_var},        {"env.", add_environment},   {"secrets.", add_secret},
        {"host.", add_host_value}, {"fleet.", add_fleet_value},
    };
    if (!made_of_alnum_or(reference->name, "._-"))
        return refuse(walk, reference,
                      "Write one name, such as ${{ vars.x }}. For a literal ${{, write $${{.",
                      "there are no expressions in ${{ }}");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const char *name = after_prefix(reference->name, sources[i].prefix);
        if (name)
            return sources[i].add(walk, reference, name, out);
    }
    const char *key;
    const VarTable *table = loop_of(walk, reference, &key);
    if (table)
        return add_item(walk, reference, table, key, out);
    return refuse(walk, reference, hint_for_name(walk, reference->name), "unknown name '%s'",
                  reference->name);
}

int check_size(const Walk *walk, const Reference *reference, const Buffer *out)
{
    return out->size <= EXPANDED_SIZE_LIMIT
               ? 0
               : refuse(walk, reference, "Put large content into a file.",
                        "the value expands past the limit of %d MB", EXPANDED_SIZE_LIMIT / 1000000);
}

static int add_checked_reference(Walk *walk, const Reference *reference, Buffer *out)
{
    const size_t start = out->size;
    Expander *expander = walk->expander;
    const bool stand_in_before = expander->used_stand_in;
    expander->used_stand_in = false;
    const int result = add_reference(walk, reference, out);
    const bool is_known = !expander->used_stand_in;
    expander->used_stand_in |= stand_in_before;
    if (charge(expander, reference->node, 0) < 0 || result < 0)
        return -1;
    expander->used_empty |= out->size == start;
    if (check_size(walk, reference, out) < 0)
        return -1;
    const bool into_shell = (walk->rules & EXPAND_SHELL) && !walk->depth;
    if (into_shell && is_known && !is_plain_word(buffer_text(out) + start))
        return refuse(walk, reference,
                      !expander->scope->host
                          ? "Put it in an environment variable, and write \"$NAME\" in the command."
                          : arena_printf(walk->scratch,
                                         "Pass it in the step's `env` (NAME: ${{ %s }}), and write "
                                         "\"$NAME\" in the command.",
                                         reference->name),
                      "%s is not a plain word, so it cannot be substituted into shell text",
                      reference->name);
    return 0;
}

Reference read_reference(Walk *walk, const Node *node, const VarTable *vars, const char *open)
{
    Reference reference = {node, vars, {open, 3}, NULL};
    const char *close = strstr(open, "}}");
    if (close) {
        reference.written.size = (size_t)(close + 2 - open);
        reference.name = text_trim(walk->scratch,
                                   arena_copy(walk->scratch, open + 3, (size_t)(close - open - 3)));
    }
    return reference;
}

int walk_text(Walk *walk, const Node *node, const VarTable *vars, Bytes part, Buffer *out)
{
    size_t failures = 0;
    const char *rest = part.data;
    const char *const end = part.data + part.size;
    for (const char *open; (open = find_bytes(rest, end, bytes_of("${{")));) {
        if (open > rest && open[-1] == '$') {
            buffer_add(out, rest, (size_t)(open - rest));
            buffer_add_text(out, "{{");
            rest = open + 3;
            continue;
        }
        const Reference reference = read_reference(walk, node, vars, open);
        if (!reference.name)
            return refuse(walk, &reference, "Close it with }}. For a literal ${{, write $${{.",
                          "${{ is not closed");
        if (is_loop_tag(reference.name)) {
            if (!(rest = add_for(walk, &reference, (Bytes){rest, (size_t)(end - rest)}, out)))
                return -1;
            continue;
        }
        buffer_add(out, rest, (size_t)(open - rest));
        const size_t depth = walk->depth;
        if (add_checked_reference(walk, &reference, out) < 0 && (depth || ++failures == 10))
            return -1;
        walk->depth = depth;
        rest = open + reference.written.size;
    }
    buffer_add(out, rest, rest < end ? (size_t)(end - rest) : 0);
    return failures ? -1 : 0;
}

static const char *expand_scalar(Walk *walk, const Node *node, const VarTable *vars)
{
    if (node->type != NODE_SCALAR) {
        const char *hint = node->type == NODE_MAP
                               ? "Put quotes around text that holds ': ' or starts with {."
                               : "Give one value. Text that starts with [ needs quotes.";
        diagnose(walk->expander->diagnostics, node->at, hint, "text is needed here, not %s",
                 node_type_name(node));
        return NULL;
    }
    if (charge(walk->expander, node, strlen(node->text)) < 0)
        return NULL;
    if (walk->expander->scope->usage)
        warn_of_jinja(walk, node, vars);
    if (!strstr(node->text, "${{"))
        return node->text;
    SCOPED_BUFFER(out);
    const int result = expand_into(walk, node, vars, &out);
    if (charge(walk->expander, node, out.size) < 0 || result < 0)
        return NULL;
    return buffer_save(&out, walk->expander->arena);
}

/* Past the limit of errors, nobody would see more, and a hostile file could make each one slow. */
static bool gave_up(const Expander *expander)
{
    return expander->diagnostics->errors > 10 * DIAGNOSTIC_LIMIT;
}

const char *expand_node(Expander *expander, const Node *node, unsigned rules)
{
    SCOPED_ARENA(scratch);
    Walk walk = {.expander = expander, .scratch = &scratch, .rules = rules};
    return gave_up(expander) ? NULL : expand_scalar(&walk, node, expander->scope->vars);
}

Var find_named(Walk *walk, const Reference *reference)
{
    const char *name = after_prefix(reference->name, "vars.");
    return name ? find_var(walk->expander->scope, reference->vars, name)
                : find_item(walk, reference);
}

/* The variable or item that the node consists of, if it is nothing else. */
static Var whole_var(Walk *walk, const Node *node, const VarTable *vars, Reference *reference)
{
    if (!starts_with(node->text, "${{"))
        return (Var){0};
    *reference = read_reference(walk, node, vars, node->text);
    const bool is_whole = reference->name && !node->text[reference->written.size];
    return is_whole ? find_named(walk, reference) : (Var){0};
}

const Node *expand_follow(const Expander *expander, const Node *node, bool *is_plain)
{
    SCOPED_ARENA(scratch);
    Walk walk = {.expander = &(Expander){.scope = expander->scope}, .scratch = &scratch};
    const VarTable *vars = expander->scope->vars;
    *is_plain = true;
    for (size_t depth = 0; node->type == NODE_SCALAR && depth < VAR_DEPTH_LIMIT; depth++) {
        Reference reference;
        const Var var = whole_var(&walk, node, vars, &reference);
        *is_plain &= node->plain;
        if (!var.node)
            break;
        node = var.node;
        vars = var.vars;
    }
    return node;
}

static int add_items(Walk *walk, const Node *node, const VarTable *vars, ExpandedList *items)
{
    Arena *arena = walk->expander->arena;
    int result = 0;
    list_each (item, &node->items) {
        if (add_items(walk, *item, vars, items) < 0 && (result = -1, walk->depth))
            return -1;
    }
    if (node->type == NODE_LIST)
        return result | charge(walk->expander, node, 0);

    Reference reference;
    const Var var = whole_var(walk, node, vars, &reference);
    if (var.node && var.override && var.node->type == NODE_LIST) {
        const StringList pieces = text_split(arena, var.override, ",");
        list_each (piece, &pieces)
            list_push(arena, items, {*piece, node});
        return 0;
    }
    if (var.node && !var.override &&
        (var.node->type == NODE_LIST || starts_with(var.node->text, "${{"))) {
        if (enter_var(walk, &reference) < 0 || add_items(walk, var.node, var.vars, items) < 0)
            return -1;
        walk->depth--;
        return 0;
    }
    walk->nested_references += walk->depth > 1;
    const char *text = expand_scalar(walk, node, vars);
    if (text)
        list_push(arena, items, {text, node});
    return text ? 0 : -1;
}

int expand_items(Expander *expander, const Node *node, unsigned rules, ExpandedList *items)
{
    SCOPED_ARENA(scratch);
    Walk walk = {.expander = expander, .scratch = &scratch, .rules = rules};
    return gave_up(expander) ? -1 : add_items(&walk, node, expander->scope->vars, items);
}

int add_list(Walk *walk, const Var *list, ItemList *items)
{
    Arena *arena = walk->scratch;
    const Node *node = list->node;
    if (items->count > LOOP_LIMIT)
        return 0;
    if (charge(walk->expander, node, 0) < 0)
        return -1;
    if (list->override && (node->type == NODE_LIST || node_is_blank(node))) {
        const StringList pieces = text_split(arena, list->override, ",");
        list_each (piece, &pieces)
            list_push(arena, items, {.value.override = *piece});
        return 0;
    }
    list_each (item, &node->items) {
        if (add_list(walk, &(Var){*item, list->vars, NULL}, items) < 0)
            return -1;
    }
    if (node->type == NODE_LIST)
        return 0;
    Reference reference;
    const Var var = list->override ? (Var){0} : whole_var(walk, node, list->vars, &reference);
    walk->met_variable |= !list->override && starts_with(node->text, "${{");
    const bool may_be_list = var.node && (var.node->type != NODE_SCALAR || var.override ||
                                          starts_with(var.node->text, "${{"));
    if (!may_be_list) {
        list_push(arena, items, {.value = *list});
        return 0;
    }
    if (enter_var(walk, &reference) < 0 || add_list(walk, &var, items) < 0)
        return -1;
    walk->depth--;
    return 0;
}

int expand_list(Expander *expander, const Node *node, ItemList *items, bool *is_variable)
{
    Walk walk = {.expander = expander, .scratch = expander->arena};
    const int result = add_list(&walk, &(Var){node, expander->scope->vars, NULL}, items);
    *is_variable = walk.met_variable;
    return result;
}

int expand_template(Expander *expander, const char *path, Position wanted_at, Bytes *expanded)
{
    /* Diagnostics point into the template, so it lives as long as they do. */
    Arena *arena = expander->diagnostics->arena;
    Bytes bytes;
    Error error;
    if (read_file(arena, path, YAML_SIZE_LIMIT, &bytes, &error) < 0)
        return diagnose(expander->diagnostics, wanted_at, "A template is one text file.", "%s",
                        error.message);
    const Source *source =
        source_decode(arena, arena_strdup(arena, path), bytes, expander->diagnostics);
    if (!source)
        return -1;
    const Node whole = {
        .at = {source, 1, 1}, .end = {source, UINT32_MAX, 1}, .text = source->text.data};
    if (charge(expander, &whole, source->line_starts.capacity * sizeof(size_t)) < 0)
        return -1;
    const char *text = expand_node(expander, &whole, EXPAND_SECRETS | EXPAND_TEMPLATE);
    if (text)
        *expanded = bytes_of(arena_strdup(expander->arena, text));
    return text ? 0 : -1;
}
