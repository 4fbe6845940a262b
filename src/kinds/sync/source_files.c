/* Which files of a source folder count, and their versions. */
#include "source_files.h"

#include "digest_cache.h"
#include "envboot/files.h"
#include "envboot/process.h"
#include "envboot/text.h"
#include "source_git.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    FILE_LIMIT = 500 * 1000
};

/* What a scan depends on, as a fact's arguments. A list is one text, with a line for each item. */
enum {
    ARG_MAY_WRITE,
    ARG_SOURCE,
    ARG_PERSONAL_PATH,
    ARG_SECRET_FILES,
    ARG_EXCLUDE,
    ARG_INCLUDE,
    ARG_OUTPUTS,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Arena storage;
static Map scans;

const char *sync_source(const Recipe *recipe, const SyncSpec *spec)
{
    return spec->source ? spec->source : recipe->directory;
}

static bool directory_lists(const char *directory, const char *name)
{
    DIR *stream = opendir(directory);
    const struct dirent *entry = NULL;
    while (stream && (entry = readdir(stream)) && !text_equal(entry->d_name, name))
        continue;
    if (stream)
        closedir(stream);
    return entry != NULL;
}

bool source_has(const char *source, const char *name)
{
    SCOPED_ARENA(scratch);
    struct stat status;
    if (lstat(path_join(&scratch, source, name), &status) < 0)
        return errno != ENOENT && errno != ENOTDIR;
    const StringList parts = text_split(&scratch, name, "/");
    for (size_t i = 0; i < parts.count; i++) {
        if (!directory_lists(source, parts.items[i]))
            return false;
        source = path_join(&scratch, source, parts.items[i]);
        if (lstat(source, &status) < 0 || S_ISDIR(status.st_mode) != (i + 1 < parts.count))
            return false;
    }
    return true;
}

bool is_source_name(const char *name)
{
    static const char *const refused[] = {"", ".", "..", ".git", ".envboot"};
    for (const char *part = name;; part++) {
        const size_t size = strcspn(part, "/");
        for (size_t i = 0; i < COUNT_OF(refused); i++) {
            if (size == strlen(refused[i]) && !strncasecmp(part, refused[i], size))
                return false;
        }
        if (starts_with(part, ".envboot-"))
            return false;
        part += size;
        if (!*part)
            return true;
    }
}

bool has_secret_name(const char *path)
{
    const char *name = path_name(path);
    const char *ending = strrchr(name, '.');
    if (ending && text_is_any(ending, ".example", ".sample", ".template", ".dist", ".pub"))
        return false;
    return starts_with(name, ".env.") || text_equal(ending, ".env") ||
           (ending && text_is_any(ending, ".p12", ".pfx", ".ppk")) ||
           text_is_any(name, ".envrc", ".netrc", ".pgpass", ".pypirc", ".git-credentials",
                       "kaggle.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
           ends_with(path, ".aws/credentials");
}

typedef struct {
    Arena *scratch;
    const char *personal_path;
    StringList secret_files;
    const char *source;
    const char *cache_directory;
    DigestCache cache;
    SourceFile *items;
    SourceFiles *files;
    const char *checked_parent; /* of the last name, with its slash */
    bool parent_is_real;
    Error *error;
} Scan;

/* git still lists the files of a directory that has become a link. */
static bool has_real_parents(Scan *scan, const char *name)
{
    const size_t size = (size_t)(path_name(name) - name);
    if (strlen(scan->checked_parent) == size && starts_with(name, scan->checked_parent))
        return scan->parent_is_real;
    scan->checked_parent = arena_copy(scan->scratch, name, size);
    scan->parent_is_real = true;
    for (const char *end = name; (end = strchr(end + 1, '/'));) {
        struct stat status;
        const char *parent =
            arena_printf(scan->scratch, "%s/%.*s", scan->source, (int)(end - name), name);
        if (lstat(parent, &status) == 0 && !S_ISDIR(status.st_mode))
            scan->parent_is_real = false;
    }
    return scan->parent_is_real;
}

static bool describe_link(const char *path, SourceFile *file)
{
    char target[PATH_MAX];
    const ssize_t size = readlink(path, target, sizeof(target));
    if (size < 0)
        return false;
    file->size = (uint64_t)size;
    file->version = (TreeVersion){
        TREE_LINK, arena_strdup(&storage, sha256_of((Bytes){target, (size_t)size}).hex)};
    return true;
}

/* This person's addresses, and an image that `bake` wrote, which has a note beside it. */
static bool is_written_by_envboot(const Scan *scan, Arena *arena, const char *path)
{
    const char *ending = strrchr(path_name(path), '.');
    return text_equal(path, scan->personal_path) || text_equal(ending, ".envboot") ||
           path_within(path, scan->cache_directory) ||
           access(arena_printf(arena, "%s.envboot", path), F_OK) == 0;
}

/* Adds nothing for what is gone, or is neither a file nor a link. */
static int add_file(Scan *scan, const SourceName *found, bool is_included)
{
    SCOPED_ARENA(scratch);
    const char *path = path_join(&scratch, scan->source, found->name);
    const bool is_wanted = found->is_tracked || is_included;
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? 0
                   : fail_errno(scan->error, ERROR_STEP, "cannot read %s", path);
    if (!has_real_parents(scan, found->name) ||
        (!is_wanted && is_written_by_envboot(scan, &scratch, path)))
        return 0;
    SourceFile file = {.name = arena_strdup(&storage, found->name),
                       .is_tracked = found->is_tracked,
                       .is_private = !(status.st_mode & (S_IRWXG | S_IRWXO))};
    if (S_ISLNK(status.st_mode) && describe_link(path, &file))
        scan->items[scan->files->count++] = file;
    if (!S_ISREG(status.st_mode))
        return 0;
    CachedFile cached = {0};
    const bool is_secret =
        !is_wanted && (has_secret_name(path) || strings_contain(&scan->secret_files, path));
    if (!is_secret && digest_cache_get(&scan->cache, path, &status, &cached, scan->error) < 0)
        return errno == ENOENT ? 0 : -1;
    if (is_secret || (!is_wanted && cached.holds_key)) {
        list_push(&storage, &scan->files->secrets, file.name);
        return 0;
    }
    file.size = cached.stamp[1];
    file.version = (TreeVersion){status.st_mode & S_IXUSR ? TREE_EXECUTABLE : TREE_FILE,
                                 arena_strdup(&storage, cached.digest.hex)};
    scan->items[scan->files->count++] = file;
    return 0;
}

/* Of two equal names, the tracked one comes first. */
static int compare_names(const void *first, const void *second)
{
    const SourceName *left = first;
    const SourceName *right = second;
    const int order = strcmp(left->name, right->name);
    return order ? order : right->is_tracked - left->is_tracked;
}

static int add_files(Scan *scan, const SyncSpec *spec, const SourceNames *found)
{
    StringList names = {0};
    list_each (name, found)
        list_push(scan->scratch, &names, name->name);
    const bool *included = sync_match(scan->scratch, &spec->include, &names, scan->error);
    const bool *excluded = sync_match(scan->scratch, &spec->exclude, &names, scan->error);
    StringList untracked = {0};
    list_each (name, found) {
        if (!name->is_tracked)
            list_push(scan->scratch, &untracked, name->name);
    }
    const bool *outputs = sync_match(scan->scratch, &spec->outputs, &untracked, scan->error);
    if (!included || !excluded || !outputs)
        return -1;
    for (size_t i = 0; i < found->count; i++) {
        const SourceName *name = &found->items[i];
        const bool is_output = !name->is_tracked && *outputs++;
        if ((i && text_equal(name->name, name[-1].name)) || !is_source_name(name->name) ||
            (!included[i] && (excluded[i] || is_output)))
            continue;
        if (add_file(scan, name, included[i]) < 0)
            return -1;
    }
    return 0;
}

static int compare_without_case(const void *left, const void *right)
{
    const SourceFile *const *first = (const SourceFile *const *)left;
    const SourceFile *const *second = (const SourceFile *const *)right;
    const int order = strcasecmp((*first)->name, (*second)->name);
    return order ? order : strcmp((*first)->name, (*second)->name);
}

static bool is_one_file(const Scan *scan, const SourceFile *left, const SourceFile *right)
{
    struct stat first;
    struct stat second;
    return !strcasecmp(left->name, right->name) &&
           lstat(path_join(scan->scratch, scan->source, left->name), &first) == 0 &&
           lstat(path_join(scan->scratch, scan->source, right->name), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* git may track README and readme, of which a Mac's disk holds one. The other would get its
 * content. */
static void drop_case_twins(Scan *scan)
{
    const size_t count = scan->files->count;
    SourceFile **order = (SourceFile **)arena_alloc(scan->scratch, count * sizeof(SourceFile *));
    for (size_t i = 0; i < count; i++)
        order[i] = &scan->items[i];
    qsort((void *)order, count, sizeof(SourceFile *), compare_without_case);
    for (size_t kept = 0, i = 1; i < count; i++) {
        size_t dropped = i;
        if (!is_one_file(scan, order[kept], order[i])) {
            kept = i;
            continue;
        }
        if (!source_has(scan->source, order[kept]->name)) {
            dropped = kept;
            kept = i;
        }
        list_push(&storage, &scan->files->case_twins, order[dropped]->name);
        order[dropped]->version = (TreeVersion){0};
    }
    scan->files->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (scan->items[i].version.type)
            scan->items[scan->files->count++] = scan->items[i];
    }
}

static const char *digest_of(const SourceFiles *files)
{
    Sha256Stream *hash = sha256_begin();
    list_each (file, files) {
        const char type[] = {(char)file->version.type, file->is_private ? 'p' : '-'};
        sha256_add(hash, (Bytes){file->name, strlen(file->name) + 1});
        sha256_add(hash, (Bytes){type, sizeof(type)});
        sha256_add(hash, bytes_of(file->version.digest));
    }
    return arena_strdup(&storage, sha256_finish(hash).hex);
}

static int find_names(Scan *scan, const SyncSpec *spec, SourceNames *names)
{
    struct stat status;
    if (stat(scan->source, &status) < 0 || !S_ISDIR(status.st_mode)) {
        fail(scan->error, ERROR_STEP, "there is no folder %s to send", scan->source);
        return with_hint(scan->error, "Correct `source`. For one file, use a `file` step.");
    }
    if (source_names(scan->scratch, scan->source, spec, names, scan->error) < 0)
        return -1;
    if (names->count > FILE_LIMIT) {
        fail(scan->error, ERROR_STEP, "%s has more than the limit of %d files", scan->source,
             FILE_LIMIT);
        return with_hint(scan->error, "Name its data in .gitignore, or in the step's `exclude`.");
    }
    if (names->count)
        qsort(names->items, names->count, sizeof(SourceName), compare_names);
    return 0;
}

static const SourceFiles *scan_source(const char *const *args, Error *error)
{
    SCOPED_ARENA(scratch);
    const SyncSpec spec = {.exclude = text_split(&scratch, args[ARG_EXCLUDE], "\n"),
                           .include = text_split(&scratch, args[ARG_INCLUDE], "\n"),
                           .outputs = text_split(&scratch, args[ARG_OUTPUTS], "\n")};
    Scan scan = {.scratch = &scratch,
                 .personal_path = args[ARG_PERSONAL_PATH],
                 .secret_files = text_split(&scratch, args[ARG_SECRET_FILES], "\n"),
                 .source = args[ARG_SOURCE],
                 .cache_directory = digest_cache_directory(&scratch),
                 .files = arena_new(&storage, SourceFiles),
                 .checked_parent = "",
                 .parent_is_real = true,
                 .error = error};
    SourceNames names = {0};
    if (find_names(&scan, &spec, &names) < 0)
        return NULL;
    scan.files->items = scan.items = arena_alloc(&storage, names.count * sizeof(SourceFile));
    scan.cache = digest_cache_open(&scratch, scan.source);
    const int result = add_files(&scan, &spec, &names);
    if (result == 0 && *args[ARG_MAY_WRITE])
        digest_cache_save(&scan.cache);
    digest_cache_release(&scan.cache);
    if (result < 0)
        return NULL;
    drop_case_twins(&scan);
    scan.files->digest = digest_of(scan.files);
    return scan.files;
}

static const void *find_files(Arena *arena, const StringList *args, Error *error)
{
    const Sha256 key = sha256_of_strings(strings_vector(arena, args) + ARG_SOURCE);
    pthread_mutex_lock(&mutex);
    const SourceFiles *files = map_get(&scans, key.hex);
    if (!files && (files = scan_source(args->items, error)))
        map_put(&storage, &scans, arena_strdup(&storage, key.hex), files);
    pthread_mutex_unlock(&mutex);
    return files;
}

static StringList scan_arguments(Arena *arena, const Recipe *recipe, const SyncSpec *spec,
                                 bool may_write)
{
    const StringList secrets = secret_files(arena, recipe);
    StringList args = {0};
    strings_push_all(arena, &args,
                     STRINGS(may_write ? "write" : "", sync_source(recipe, spec),
                             path_from_here(arena, recipe->personal_path),
                             strings_join(arena, &secrets, "\n"),
                             strings_join(arena, &spec->exclude, "\n"),
                             strings_join(arena, &spec->include, "\n"),
                             strings_join(arena, &spec->outputs, "\n")));
    return args;
}

const SourceFiles *sync_source_files(const Recipe *recipe, const SyncSpec *spec, bool may_write,
                                     Error *error)
{
    SCOPED_ARENA(scratch);
    const StringList args = scan_arguments(&scratch, recipe, spec, may_write);
    return find_files(&scratch, &args, error);
}

const SourceFiles *fact_source_files(Planner *planner, const SyncSpec *spec)
{
    static const FactType files = {.find = find_files};
    const StepContext *context = plan_context(planner);
    Arena *arena = plan_arena(planner);
    const StringList args = scan_arguments(arena, context->recipe, spec, !context->is_plan);
    return fact_ask(planner, &files, NULL, strings_vector(arena, &args));
}

void sync_forget(void)
{
    scans = (Map){0};
    arena_release(&storage);
}

static int compare_with_file(const void *name, const void *file)
{
    return strcmp(name, ((const SourceFile *)file)->name);
}

const SourceFile *source_find(const SourceFiles *files, const char *name)
{
    return bsearch(name, files->items, files->count, sizeof(SourceFile), compare_with_file);
}
