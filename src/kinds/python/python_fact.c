/* Reads what python_env.sh prints. */
#include "python_fact.h"
#include "envboot/digest.h"
#include "envboot/text.h"
#include "scripts.h"

#include <string.h>

static char *cut_last(char *text, char separator)
{
    char *at = strrchr(text, separator);
    if (!at)
        return text + strlen(text);
    *at = '\0';
    return at + 1;
}

Installed installed_record(Arena *arena, const char *entry)
{
    char *name = arena_strdup(arena, entry);
    cut_last(name, '.');
    const char *build = cut_last(name, '-');
    const char *version = cut_last(name, '-');
    return (Installed){name, version, build, entry, false};
}

/* NAME-VERSION.dist-info, NAME-VERSION-pyX.Y.egg-info or NAME.egg-link. */
Installed installed_dist(Arena *arena, const char *entry)
{
    const bool is_direct = ends_with(entry, " direct");
    entry = arena_copy(arena, entry, strlen(entry) - (is_direct ? strlen(" direct") : 0));
    char *rest = arena_strdup(arena, entry);
    cut_last(rest, '.');
    const bool is_link = ends_with(entry, ".egg-link");
    const char *name = pip_name(arena, strsep(&rest, is_link ? "" : "-"));
    return (Installed){name, rest ? strsep(&rest, "-") : "", "", entry, is_direct || is_link};
}

/* The venv's own come first, and hide those of its base. */
static void add_inherited(Arena *arena, Installed dist, PythonFact *host)
{
    if (installed_named(&host->dists, dist.name))
        return;
    list_push(arena, &host->dists, dist);
    list_push(arena, &host->image, dist.name);
}

static void mask_image_secret(char *value)
{
    for (char *at = value; (at = strchr(at, '\001'));)
        *at = '\n';
    mask_secret(value);
}

static void read_line(Arena *arena, const char *line, PythonFact *host, PairList *texts)
{
    char *value = arena_strdup(arena, line);
    const char *key = strsep(&value, " ");
    if (!value)
        return;
    if (text_equal(key, "conda")) {
        list_push(arena, &host->records, installed_record(arena, value));
    } else if (text_equal(key, "dist")) {
        list_push(arena, &host->dists, installed_dist(arena, value));
    } else if (text_equal(key, "inherited")) {
        add_inherited(arena, installed_dist(arena, value), host);
    } else if (text_equal(key, "image")) {
        list_push(arena, &host->image, installed_dist(arena, value).name);
    } else if (text_equal(key, "managed")) {
        list_push(arena, &host->managed, value);
    } else if (text_equal(key, "secret")) {
        mask_image_secret(value);
    } else if (text_equal(key, "lost-conda")) {
        list_push(arena, &host->lost_records, installed_record(arena, value));
    } else if (text_equal(key, "lost-dist")) {
        list_push(arena, &host->lost_dists, installed_dist(arena, value));
    } else if (text_equal(key, "orphan")) {
        const Installed dist = installed_dist(arena, cut_last(value, ' '));
        list_push(arena, &host->orphans, {installed_record(arena, value), dist});
    } else if (text_equal(key, "flag")) {
        list_push(arena, &host->flags, value);
    } else if (strstr(" done doubt pending built unchecked ", arena_printf(arena, " %s ", key))) {
        list_push(arena, &host->receipts, line);
    } else {
        list_push(arena, texts, {key, value});
    }
}

static const char *value_or_empty(const PairList *texts, const char *key)
{
    const char *value = pairs_find(texts, key);
    return value ? value : "";
}

PythonFact *python_fact_from(Arena *arena, const char *text)
{
    PythonFact *host = arena_new(arena, PythonFact);
    PairList texts = {0};
    const StringList lines = text_split(arena, text, "\n");
    list_each (line, &lines)
        read_line(arena, *line, host, &texts);
    host->layout = value_or_empty(&texts, "form");
    host->is_system = text_equal(host->layout, "system");
    host->is_adopted = python_has_flag(host, "image");
    host->prefix = value_or_empty(&texts, "prefix");
    host->python = value_or_empty(&texts, "python");
    host->site = value_or_empty(&texts, "sites");
    host->tool = value_or_empty(&texts, "tool");
    host->root = value_or_empty(&texts, "root");
    host->torch = value_or_empty(&texts, "torch");
    return host;
}

static int read_python_fact(Arena *arena, const Reply *reply, const StringList *args,
                            const void **values, Error *error)
{
    (void)args;
    const PythonFact *host = python_fact_from(arena, reply->out.data);
    values[0] = host;
    return *host->prefix ? 0 : fail_unreadable_fact(error, reply, "a Python environment");
}

const PythonFact *fact_python(Planner *planner, const char *user, const char *which)
{
    /* A step's `env` does not move an environment, so all steps share one question. */
    static const FactType named = {&script_python_env, .is_slow = true, .read = read_python_fact};
    static const FactType on_path = {&script_python_env, .is_slow = true, .in_environment = true,
                                     .read = read_python_fact};
    const Sha256 digest = sha256_of(bytes_of(which));
    return fact_ask(planner, *which ? &named : &on_path, user,
                    STRINGS(which, *which == '/' ? digest.hex : ""));
}

const PythonFact *task_python_fact(Task *task, const PythonFact *before, Error *error)
{
    Arena *arena = task_arena(task);
    Action look = {.script = &script_python_env, .prints_fact = true};
    list_push(arena, &look.args, before->prefix);
    Reply reply;
    const void *value;
    if (task_run(task, &look, &reply, error) < 0 ||
        read_python_fact(arena, &reply, &look.args, &value, error) < 0)
        return NULL;
    PythonFact *host = arena_clone(arena, (const PythonFact *)value);
    if (before->is_system) {
        host->layout = before->layout;
        host->is_system = true;
        host->python = before->python;
    }
    return host;
}

const char *python_to_enter(const PythonFact *host)
{
    return host->is_system && !host->is_adopted ? "" : host->prefix;
}

bool python_fact_exists(const PythonFact *host)
{
    return *host->layout && !text_equal(host->layout, "occupied");
}

const Installed *installed_named(const InstalledList *list, const char *name)
{
    list_each (item, list) {
        if (text_equal(item->name, name))
            return item;
    }
    return NULL;
}

bool python_has_flag(const PythonFact *host, const char *flag)
{
    return strings_contain(&host->flags, flag);
}

static bool same_entries(const InstalledList *one, const InstalledList *other)
{
    for (size_t i = 0; i < one->count && i < other->count; i++) {
        if (!text_equal(one->items[i].entry, other->items[i].entry))
            return false;
    }
    return one->count == other->count;
}

bool python_has_same_packages(const PythonFact *one, const PythonFact *other)
{
    return text_equal(one->layout, other->layout) && same_entries(&one->records, &other->records) &&
           same_entries(&one->dists, &other->dists);
}

const char *python_receipt(const PythonFact *host, const char *start)
{
    list_each (receipt, &host->receipts) {
        const char *rest = after_prefix(*receipt, start);
        if (rest && (!*rest || *rest == ' '))
            return rest + (*rest == ' ');
    }
    return NULL;
}

const char *installed_others(Arena *arena, const InstalledList *list)
{
    Map names = {0};
    size_t count = 0;
    list_each (item, list)
        count += map_add(arena, &names, conda_to_pip_name(arena, item->name));
    return count > 1 ? arena_printf(arena, " and %zu more", count - 1) : "";
}

const char *python_reason_to_ask(Arena *arena, const PythonFact *host, const char *tool,
                                 const char *key, bool is_certain)
{
    const InstalledList *lost = text_equal(tool, "conda") ? &host->lost_records : &host->lost_dists;
    if (python_receipt(host, arena_printf(arena, "pending %s", tool)))
        return "repair an install that did not finish";
    const char *others = installed_others(arena, lost);
    if (lost->count)
        return arena_printf(arena, "put back what is needed, since %s %s%s %s removed or replaced",
                            lost->items[0].name, lost->items[0].version, others,
                            *others ? "were" : "was");
    if (python_receipt(host, arena_printf(arena, "done %s %s", tool, key)) ||
        (is_certain && !python_receipt(host, arena_printf(arena, "doubt %s", tool))))
        return NULL;
    return arena_printf(arena, "install whatever %s finds missing", tool);
}

const char *conda_to_pip_name(Arena *arena, const char *name)
{
    const bool is_torch = text_is_any(name, "pytorch", "pytorch-gpu", "pytorch-cpu");
    return is_torch ? "torch" : pip_name(arena, name);
}
