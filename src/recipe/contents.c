/* Turns steps and their inputs into the parts of an image's digest, or of a lock's. Both are stored
 * formats: tests/recipe/test_digests.c has the released values. */
#include "envboot/inputs.h"

#include "decode.h"

#include "envboot/files.h"
#include "envboot/json.h"
#include "envboot/text.h"

/* One step, on its way into a digest. */
typedef struct {
    Arena *arena;
    Contents *contents;
    const Step *step;
    Check check;
    const void *spec;
    bool depends_on_host; /* the field that is being added */
    bool is_pinned;       /* the step gives the SHA-256 of what its URL has */
    bool has_templates;
    Error *error;
} StepDigest;

static const void *member_of(const StepDigest *digest, const Field *field)
{
    return (const char *)digest->spec + field->offset;
}

/* Of a field that holds one text, or many. */
static StringList texts_of(const StepDigest *digest, const Field *field)
{
    const void *member = member_of(digest, field);
    if (field->flags & FIELD_MANY)
        return *(const StringList *)member;
    StringList texts = {0};
    list_push(digest->arena, &texts, *(const char *const *)member);
    return texts;
}

static bool is_input_file(const Field *field, const char *value)
{
    return value && field->type == FIELD_INPUT && *value == '/';
}

static int read_includes(const StepDigest *digest, const Field *field, const char *value,
                         InputText *text)
{
    *text = (InputText){0};
    if (!value || !field->read_includes ||
        (field->type == FIELD_INPUT && !is_input_file(field, value)))
        return 0;
    text->env = includes_env(&digest->check, digest->step);
    return field->read_includes(digest->arena, value, text, digest->error);
}

static void add(StepDigest *digest, const char *text)
{
    list_push(digest->arena, &digest->contents->parts, text ? text : "");
}

static void add_count(StepDigest *digest, size_t count)
{
    add(digest, arena_printf(digest->arena, "%zu", count));
}

static void add_pairs(StepDigest *digest, const PairList *pairs)
{
    add_count(digest, pairs->count);
    list_each (pair, pairs) {
        add(digest, pair->name);
        add(digest, pair->value);
    }
}

static void add_node(StepDigest *digest, const Node *node)
{
    ExpandedList items = {0};
    if (node && node->items.count && node->items.items[0]->type == NODE_MAP) {
        add_count(digest, node->items.count);
        list_each (item, &node->items)
            add_node(digest, *item);
        return;
    }
    if (node && node->type != NODE_MAP)
        expand_items(&digest->check.expander, node, 0, &items);
    add_count(digest, items.count + (node ? node->entries.count : 0));
    list_each (item, &items)
        add(digest, item->text);
    for (size_t i = 0; node && i < node->entries.count; i++) {
        add(digest, node->entries.items[i].key->text);
        add_node(digest, node->entries.items[i].value);
    }
}

static void add_url(StepDigest *digest, const char *url)
{
    add(digest, url);
    if (!digest->depends_on_host && !digest->is_pinned)
        list_push(digest->arena, &digest->contents->remotes, {.step = digest->step, .url = url});
}

static void add_lines(StepDigest *digest, const InputText *text);

static void add_included(StepDigest *digest, const InputLine *line)
{
    if (line->url)
        add_url(digest, line->url);
    if (line->included)
        add_lines(digest, line->included);
}

static void add_lines(StepDigest *digest, const InputText *text)
{
    add_count(digest, text->lines.count);
    list_each (line, &text->lines) {
        add(digest, line->text);
        add_included(digest, line);
    }
}

static int add_entry(StepDigest *digest, const InputEntry *entry)
{
    add(digest, entry->relative);
    add(digest, arena_printf(digest->arena, "%d %d %d", (int)entry->type, entry->executable,
                             entry->is_private));
    if (entry->type != INPUT_FILE) {
        add(digest, entry->link_target);
        return 0;
    }
    Bytes text = bytes_of(entry->digest.hex);
    if (digest->has_templates &&
        expand_template(&digest->check.expander, entry->path, digest->step->node->at, &text) < 0)
        return fail_on_diagnostic(digest->check.expander.diagnostics, ERROR_RECIPE, digest->error);
    add(digest, text.data);
    return 0;
}

/* A file counts by its content, since its path differs between computers. */
static int add_tree(StepDigest *digest, const char *path)
{
    const InputTree *tree = inputs_scan(path, digest->error);
    if (!tree)
        return -1;
    add_count(digest, tree->count);
    list_each (entry, tree) {
        if (add_entry(digest, entry) < 0)
            return -1;
    }
    return 0;
}

static int add_text(StepDigest *digest, const Field *field, const char *value)
{
    const bool is_file = is_input_file(field, value);
    if (is_file && digest->depends_on_host) {
        fail(digest->error, ERROR_RECIPE, "which file '%s' names depends on the host", field->name);
        return with_hint(digest->error,
                         "A bake must read it first. Use a variable, or `when` on two steps.");
    }
    if (is_file && digest->step->kind->inputs_digest)
        return 0;
    InputText text;
    if (read_includes(digest, field, value, &text) < 0)
        return -1;
    if (is_file && (field->flags & FIELD_LINES_ONLY)) {
        add_lines(digest, &text);
        return 0;
    }
    if (value && !is_file &&
        (field->type == FIELD_URL || (field->type == FIELD_INPUT && is_url(value))))
        add_url(digest, value);
    else if (!is_file)
        add(digest, value);
    else if (add_tree(digest, value) < 0)
        return -1;
    list_each (line, &text.lines)
        add_included(digest, line);
    return 0;
}

static int add_field(StepDigest *digest, const Field *field)
{
    const void *member = member_of(digest, field);
    add(digest, field->name);
    switch (field->type) {
    case FIELD_BOOL:
        add_count(digest, *(const bool *)member);
        return 0;
    case FIELD_NUMBER:
        add_count(digest, *(const uint32_t *)member);
        return 0;
    case FIELD_DURATION:
        add_count(digest, (size_t)(*(const double *)member * 1000));
        return 0;
    case FIELD_ENV:
        add_pairs(digest, member);
        return 0;
    case FIELD_MAP:
    case FIELD_ANY:
        add_node(digest, *(const Node *const *)member);
        return 0;
    case FIELD_JSON:
        add(digest, value_on_one_line(digest->arena, *(const Json *const *)member));
        return 0;
    default:
        break;
    }
    const StringList texts = texts_of(digest, field);
    if (field->flags & FIELD_MANY)
        add_count(digest, texts.count);
    list_each (text, &texts) {
        if (add_text(digest, field, *text) < 0)
            return -1;
    }
    return 0;
}

static int add_fields(StepDigest *digest)
{
    const Field *fields = digest->step->kind->fields;
    for (const Field *field = fields; field->name; field++) {
        const void *member = member_of(digest, field);
        digest->is_pinned |= field->type == FIELD_SHA256 && *(const char *const *)member;
        digest->has_templates |= (field->flags & FIELD_MARKS_TEMPLATES) && *(const bool *)member;
    }
    /* Only the fields that are given, so that a new one in a later release changes no digest. */
    for (size_t i = 0; fields[i].name; i++) {
        digest->depends_on_host = digest->check.has_stand_in[i];
        if (digest->check.given[i] && add_field(digest, &fields[i]) < 0)
            return -1;
    }
    return 0;
}

static int add_remote(StepDigest *digest, const Recipe *recipe, const HostScope *host)
{
    const Step *step = digest->step;
    Remote remote = {0};
    if (!step->kind->remote || !step->kind->remote(&digest->check, digest->spec, &remote))
        return 0;
    StepReader reader = {digest->arena, recipe, step, host, false};
    remote.step = step;
    remote.spec = step_read_spec(&reader, SOME_HOME, SOME_HOME, digest->error);
    list_push(digest->arena, &digest->contents->remotes, remote);
    return remote.spec ? 0 : -1;
}

static int add_own_inputs(StepDigest *digest, const Recipe *recipe)
{
    const Kind *kind = digest->step->kind;
    if (!kind->inputs_digest)
        return 0;
    const char *inputs = kind->inputs_digest(recipe, digest->spec, digest->error);
    add(digest, arena_strdup(digest->arena, inputs));
    return inputs ? 0 : -1;
}

static void add_option(StepDigest *digest, const Step *step, const char *name)
{
    if (node_get(step->node, name)) {
        add(digest, name);
        add_node(digest, node_get(step->node, name));
    }
}

/* `tags`, `timeout`, `retries` and `once` leave no mark on a host. */
static void add_options(StepDigest *digest, Scope *scope)
{
    StepOptions options;
    decode_step_options(&digest->check, digest->step, &options);
    add(digest, options.name);
    add(digest, options.sudo);
    add(digest, options.in);
    add_pairs(digest, &options.env);
    const VarTable *own = scope->vars;
    for (const Step *step = digest->step; step; step = step->included_by) {
        scope->vars = step->vars;
        add_option(digest, step, "when");
        add_option(digest, step, "creates");
        add_option(digest, step, "unless");
    }
    scope->vars = own;
}

static int add_step(StepDigest *digest, const Recipe *recipe, const HostScope *host)
{
    const Step *step = digest->step;
    Scope scope = {.recipe = recipe, .vars = step->vars, .host = host, .dry = true};
    Diagnostics diagnostics = {.arena = digest->arena};
    if (!step->selected || when_evaluate(step, &scope, &diagnostics) == WHEN_FALSE)
        return 0;
    digest->check = check_start(digest->arena, &scope, &diagnostics);
    add(digest, step->kind->name);
    add_options(digest, &scope);
    if (!(digest->spec = decode_step_spec(&digest->check, step)))
        return fail_on_diagnostic(&diagnostics, ERROR_RECIPE, digest->error);
    if (add_fields(digest) < 0 || add_own_inputs(digest, recipe) < 0)
        return -1;
    return add_remote(digest, recipe, host);
}

int recipe_contents(Arena *arena, const Recipe *recipe, const HostScope *host, Contents *contents,
                    Error *error)
{
    *contents = (Contents){0};
    list_each (step, &recipe->steps.steps) {
        StepDigest digest = {.arena = arena, .contents = contents, .step = step, .error = error};
        if (add_step(&digest, recipe, host) < 0) {
            error->category = ERROR_RECIPE;
            return with_context(error, "%s", position_text(arena, step->node->at));
        }
    }
    return 0;
}

/* A file counts by its lines, since its line endings vary too. A program does not count. Nor does
 * a file that cannot be read, which is for the step to report. */
static void add_locked_text(StepDigest *digest, const Field *field, const char *value,
                            bool with_includes)
{
    Bytes content;
    if (!is_input_file(field, value))
        add(digest, value);
    else if (read_file(digest->arena, value, YAML_SIZE_LIMIT, &content, digest->error) == 0)
        input_lines(digest->arena, content, &digest->contents->parts, digest->error);
    InputText text = {0};
    if (with_includes)
        read_includes(digest, field, value, &text);
    list_each (line, &text.lines) {
        if (line->included)
            add_lines(digest, line->included);
    }
}

/* Paths, modes and switches do not change what a lock holds. */
static void add_locked_field(StepDigest *digest, const Field *field, bool with_includes)
{
    if (!(field->flags & (FIELD_MANY | FIELD_LOCKED)) && field->type != FIELD_TEXT &&
        field->type != FIELD_URL && field->type != FIELD_INPUT && field->type != FIELD_SHA256)
        return;
    const size_t before = digest->contents->parts.count;
    const StringList texts = texts_of(digest, field);
    list_each (text, &texts) {
        if (*text)
            add_locked_text(digest, field, *text, with_includes);
    }
    if (digest->contents->parts.count > before)
        add(digest, field->name);
}

static void add_locked_step(StepDigest *digest, const Recipe *recipe, bool with_includes)
{
    const Step *step = digest->step;
    const Scope scope = {.recipe = recipe,
                         .vars = step->vars,
                         .host = &(HostScope){.name = "local"},
                         .dry = true,
                         .lenient = true};
    Diagnostics ignored = {.arena = digest->arena};
    Check check = check_start(digest->arena, &scope, &ignored);
    check.missing_input = MISSING_INPUT_IS_FINE;
    digest->spec = decode_step_spec(&check, step);
    digest->check = check;
    const Node *in = node_get(step->node, "in");
    strings_push_all(digest->arena, &digest->contents->parts,
                     STRINGS(step->kind->name, in ? in->text : ""));
    for (const Field *field = step->kind->fields; digest->spec && field->name; field++)
        add_locked_field(digest, field, with_includes);
}

const char *recipe_fingerprint(const Recipe *recipe, const char *family, bool with_includes)
{
    SCOPED_ARENA(scratch);
    Contents contents = {0};
    Error ignored;
    StepDigest digest = {.arena = &scratch, .contents = &contents, .error = &ignored};
    const Section *sections[] = {&recipe->local, &recipe->steps};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        list_each (step, &sections[i]->steps) {
            digest.step = step;
            if (step->kind->lock && !step->is_personal && text_equal(step->kind->family, family))
                add_locked_step(&digest, recipe, with_includes);
        }
    }
    const Sha256 sum = sha256_of_strings(strings_vector(&scratch, &contents.parts));
    return arena_copy(recipe->arena, sum.hex, 32);
}
