/* Which torch the lock of uv, Poetry or pixi would install. */
#include "envboot/files.h"
#include "envboot/text.h"
#include "envboot/toml.h"
#include "gpu_check.h"

#include <string.h>

/* Of extras, or of groups. */
typedef struct {
    bool has_all;
    StringList names;
} Choice;

typedef struct {
    Arena *arena;
    const ProjectLock *lock;
    const char *machine;
    const PythonFact *host;
    CudaBuilds *builds;
    Choice chosen_extras;
    Choice chosen_groups;

    const Json *packages;
    StringList extras; /* as the lock's markers name them */
    Map visited;
} Search;

/* A missing list is an empty one. */
static const Json *listed(const Json *value)
{
    static const Json none;
    return value ? value : &none;
}

static const char *text_in(const Json *table, const char *key)
{
    return value_text(value_get(table, key));
}

/* What a step's field and its `args` choose together. In `args`, "all" is a name like any other. */
static Choice read_choice(Arena *arena, const StringList *field, const StringList *args,
                          const char *all_flag, const char *const *flags)
{
    Choice choice = {.has_all = strings_contain(field, "all") || strings_contain(args, all_flag)};
    strings_extend(arena, &choice.names, field);
    for (size_t i = 0; i < args->count; i++) {
        for (const char *const *flag = flags; *flag; flag++) {
            const char *rest = after_prefix(args->items[i], *flag);
            if (!rest || (*rest && *rest != '=' && starts_with(*flag, "--")))
                continue;
            const bool is_apart = !*rest && i + 1 < args->count;
            const StringList names = text_split(arena, is_apart ? args->items[i + 1] : rest, "=, ");
            strings_extend(arena, &choice.names, &names);
        }
    }
    return choice;
}

static bool is_chosen(Arena *arena, const Choice *choice, const char *name)
{
    list_each (item, &choice->names) {
        if (text_equal(pip_name(arena, *item), name))
            return true;
    }
    return choice->has_all;
}

bool has_torch_wheel(const PythonFact *host, const char *version)
{
    const Installed *dist = installed_named(&host->dists, "torch");
    return dist && text_equal(dist->version, version);
}

/* A torch with no tag that needs NVIDIA's wheels is the default index's, also from a mirror. */
static void add_package(Search *search, const Json *package)
{
    const char *version = text_in(package, "version");
    bool is_default = false;
    list_each (item, &listed(value_get(package, "dependencies"))->items) {
        const char *name = (*item)->key ? (*item)->key : text_in(*item, "name");
        is_default |= name && starts_with(name, "nvidia-");
    }
    if (!version)
        return;
    CudaBuild build = torch_wheel(search->arena, version, is_default, search->machine);
    build.is_installed = has_torch_wheel(search->host, version);
    list_push(search->arena, search->builds, build);
}

static void follow_all(Search *search, const Json *edges);

static void visit_package(Search *search, const Json *package, const char *extra)
{
    Arena *arena = search->arena;
    if (!map_add(arena, &search->visited,
                 arena_printf(arena, "%p %s", (const void *)package, extra ? extra : "")))
        return;
    if (text_equal(text_in(package, "name"), "torch"))
        add_package(search, package);
    else
        follow_all(search, extra ? TOML_GET(package, "optional-dependencies", extra)
                                 : value_get(package, "dependencies"));
}

/* An edge gives a version and a source only where the lock has several packages of its name. */
static bool leads_to(const Json *edge, const Json *package)
{
    for (const char *const *key = STRINGS("name", "version", "source"); *key; key++) {
        if (value_get(edge, *key) && !value_equal(value_get(edge, *key), value_get(package, *key)))
            return false;
    }
    return true;
}

static void follow_all(Search *search, const Json *edges)
{
    list_each (edge, &listed(edges)->items) {
        if (marker_match(text_in(*edge, "marker"), search->machine, &search->extras) == MATCH_NO)
            continue;
        list_each (package, &search->packages->items) {
            if (!leads_to(*edge, *package))
                continue;
            visit_package(search, *package, NULL);
            list_each (extra, &listed(value_get(*edge, "extra"))->items)
                visit_package(search, *package, value_text(*extra));
        }
    }
}

static const Json *uv_project(const Search *search)
{
    const char *root = path_parent(search->arena, search->lock->path);
    list_each (package, &search->packages->items) {
        const Json *source = value_get(*package, "source");
        const char *folder =
            text_in(source, "editable") ? text_in(source, "editable") : text_in(source, "virtual");
        if (folder && text_equal(path_resolve(search->arena, folder, root, root),
                                 path_resolve(search->arena, search->lock->project, root, root)))
            return *package;
    }
    return NULL;
}

/* In markers, uv calls the project demo's extra gpu "extra-4-demo-gpu". `kind` is "extra" or
 * "group". */
static void choose_lists(Search *search, const Json *project, const char *kind, Json *lists)
{
    Arena *arena = search->arena;
    const bool is_group = text_equal(kind, "group");
    const char *name = text_in(project, "name");
    const Choice *choice = is_group ? &search->chosen_groups : &search->chosen_extras;
    const StringList *args = search->lock->args;
    const Json *table = value_get(project, is_group ? "dev-dependencies" : "optional-dependencies");
    list_each (list, &listed(table)->items) {
        const char *key = (*list)->key;
        const bool is_dev = is_group && text_equal(key, "dev");
        const bool is_default = is_dev && !strings_contain(args, "--no-default-groups");
        if (!name || !key || (is_dev && strings_contain(args, "--no-dev")) ||
            !(is_default || is_chosen(arena, choice, key)))
            continue;
        list_push(arena, &search->extras,
                  arena_printf(arena, "%s-%zu-%s-%s", kind, strlen(name), name, key));
        value_add(arena, lists, NULL, *list);
    }
}

static void search_uv(Search *search)
{
    const Json *project = uv_project(search);
    if (!project)
        return;
    Json *lists = value_new(search->arena, VALUE_LIST, NULL);
    choose_lists(search, project, "extra", lists);
    choose_lists(search, project, "group", lists);
    visit_package(search, project, NULL);
    list_each (list, &lists->items)
        follow_all(search, *list);
}

/* Which of the other groups are optional, only pyproject.toml says. */
static bool poetry_may_install(const Search *search, const Json *package)
{
    const Json *groups = value_get(package, "groups");
    const Json *markers = value_get(package, "markers");
    if (!groups)
        return !text_equal(listed(value_get(package, "optional"))->text, "true");
    list_each (group, &groups->items) {
        const char *name = value_text(*group);
        if (!name ||
            (!text_equal(name, "main") && !is_chosen(search->arena, &search->chosen_groups, name)))
            continue;
        const char *marker = value_text(markers) ? value_text(markers) : text_in(markers, name);
        if (marker_match(marker, search->machine, &search->extras) != MATCH_NO)
            return true;
    }
    return false;
}

static void search_poetry(Search *search, const Json *root)
{
    list_each (extra, &listed(value_get(root, "extras"))->items) {
        if ((*extra)->key && is_chosen(search->arena, &search->chosen_extras, (*extra)->key))
            list_push(search->arena, &search->extras, (*extra)->key);
    }
    list_each (package, &search->packages->items) {
        if (text_equal(text_in(*package, "name"), "torch") && poetry_may_install(search, *package))
            add_package(search, *package);
    }
}

static const char *wheel_version(Arena *arena, const char *url)
{
    const char *name =
        after_prefix(path_name(arena_copy(arena, url, strcspn(url, "#?"))), "torch-");
    if (!name || !ends_with(name, ".whl"))
        return NULL;
    const char *version = arena_copy(arena, name, strcspn(name, "-"));
    const char *plus = strcasestr(version, "%2B");
    return plus ? arena_printf(arena, "%.*s+%s", (int)(plus - version), version, plus + 3)
                : version;
}

CudaBuild torch_wheel_file(Arena *arena, const char *url, const char *machine,
                           const PythonFact *host)
{
    const char *version = wheel_version(arena, url);
    if (!version)
        return (CudaBuild){0};
    /* A wheel that somebody has built for themselves is for linux, not for manylinux. */
    CudaBuild build = torch_wheel(arena, version, strstr(path_name(url), "manylinux"), machine);
    build.is_installed = has_torch_wheel(host, version);
    return build;
}

CudaBuild conda_urls_build(Arena *arena, const StringList *urls, const PythonFact *host)
{
    CudaBuild found = {0};
    list_each (url, urls) {
        const Installed record = locked_record(arena, *url);
        /* Libraries for the CPU bring cuda-version along too. */
        if (!record.name || text_equal(record.name, "cuda-version"))
            continue;
        CudaBuild build = conda_build(arena, record.name, record.version, record.build);
        const Installed *there = installed_named(&host->records, record.name);
        build.is_installed = there && text_equal(there->version, record.version) &&
                             text_equal(there->build, record.build);
        if (build.cuda && (!found.cuda || text_equal(record.name, "pytorch")))
            found = build;
    }
    return found;
}

/* One platform's packages. Its name is free, so the URLs tell whether it is the host's. */
static void add_pixi_platform(Search *search, StringList *urls)
{
    Arena *arena = search->arena;
    const char *folder = text_equal(search->machine, "x86_64")
                             ? "/linux-64/"
                             : arena_printf(arena, "/linux-%s/", search->machine);
    StringList conda = {0};
    CudaBuild wheel = {0};
    list_each (url, urls) {
        if (strstr(*url, folder))
            list_push(arena, &conda, *url);
        else if (!wheel.torch && strstr(path_name(*url), "linux") &&
                 strstr(path_name(*url), search->machine))
            wheel = torch_wheel_file(arena, *url, search->machine, search->host);
    }
    urls->count = 0;
    if (wheel.torch || conda.count)
        list_push(arena, search->builds,
                  wheel.cuda ? wheel : conda_urls_build(arena, &conda, search->host));
}

/* pixi writes the file, so its layout is known: an environment's name has two spaces before it. */
static void search_pixi(Search *search, Bytes text)
{
    Arena *arena = search->arena;
    const char *wanted = search->lock->environment ? search->lock->environment : "default";
    StringList urls = {0};
    bool is_inside = false;
    for (Bytes line; next_line(&text, &line);) {
        const char *whole = text_of(arena, line);
        const char *content = text_trim(arena, whole);
        if (starts_with(content, "- ")) {
            if (is_inside)
                list_push(arena, &urls, strrchr(content, ' ') + 1);
        } else if (*content && *content != '#') {
            add_pixi_platform(search, &urls);
            if (strspn(whole, " ") <= 2)
                is_inside = *whole == ' ' && text_equal(after_prefix(content, wanted), ":");
        }
    }
    add_pixi_platform(search, &urls);
}

/* With one of these, the lock and the step's fields do not tell what is installed. */
static bool changes_selection(const StringList *args)
{
    list_each (argument, args) {
        for (const char *const *start =
                 STRINGS("--only", "--no-install-package", "--no-install-local", "--no-group",
                         "--no-extra", "--no-all-", "--all-packages", "--package", "--without",
                         "--skip", "--python-platform", "--platform");
             *start; start++) {
            if (starts_with(*argument, *start))
                return true;
        }
    }
    return false;
}

void locked_builds(Arena *arena, const ProjectLock *lock, Bytes text, const char *machine,
                   const PythonFact *host, CudaBuilds *builds)
{
    Search search = {arena, lock, machine, host, .builds = builds};
    const Json *root;
    Error ignored; /* the tool names a fault in its lock */
    if (changes_selection(lock->args))
        return;
    search.chosen_extras = read_choice(arena, lock->extras, lock->args, "--all-extras",
                                       STRINGS("--extra", "--extras", "-E"));
    search.chosen_groups =
        read_choice(arena, lock->groups, lock->args, "--all-groups", STRINGS("--group", "--with"));
    if (ends_with(lock->path, "/pixi.lock")) {
        search_pixi(&search, text);
    } else if (toml_parse(arena, text, &root, &ignored) == 0) {
        search.packages = listed(value_get(root, "package"));
        if (ends_with(lock->path, "/uv.lock"))
            search_uv(&search);
        else
            search_poetry(&search, root);
    }
}
