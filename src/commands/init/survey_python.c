/* Chooses what installs the project's Python packages, and says where its torch comes from. */
#include "python_project.h"

#include "envboot/files.h"
#include "envboot/text.h"
#include "envboot/toml.h"

#include <string.h>

const char *manager_name(Manager manager)
{
    static const char *const names[] = {[MANAGER_NONE] = "",
                                        [MANAGER_CONDA] = "conda",
                                        [MANAGER_UV] = "uv",
                                        [MANAGER_PIXI] = "pixi",
                                        [MANAGER_POETRY] = "poetry"};
    return names[manager];
}

/* The members of a uv workspace share the lock at its root. */
static const char *workspace_lock(const PythonProject *project)
{
    const ProjectReader *reader = project->reader;
    const char *name = "uv.lock";
    for (size_t depth = reader->survey->depth; depth--;) {
        name = path_join(reader->arena, "..", name);
        const Json *source =
            value_get(locked_package(project_toml(reader, name), project->package), "source");
        if (value_get(source, "editable") || value_get(source, "virtual"))
            return name;
    }
    return NULL;
}

/* NULL unless the project has both the manager's lock and its manifest. */
static const char *lock_of(const PythonProject *project, Manager manager)
{
    const ProjectReader *reader = project->reader;
    const char *name = arena_printf(reader->arena, "%s.lock", manager_name(manager));
    const bool has_manifest = manager == MANAGER_PIXI
                                  ? project->pixi || project_has(reader, "pixi.toml")
                                  : project_has(reader, "pyproject.toml");
    if (!has_manifest || project_has(reader, name))
        return has_manifest ? name : NULL;
    return manager == MANAGER_UV ? workspace_lock(project) : NULL;
}

/* By its text, which serves for pixi's YAML too. */
static bool lock_has_torch(const ProjectReader *reader, const char *name)
{
    Bytes content;
    return project_content(reader, name, &content) &&
           (strstr(content.data, "\nname = \"torch\"") || strstr(content.data, "/torch-2") ||
            strstr(content.data, "/pytorch-2"));
}

/* Of several locks, one that has torch serves the GPU, and one without settings is a leftover. */
static void choose_by_lock(PythonProject *project)
{
    static const Manager managers[] = {MANAGER_PIXI, MANAGER_UV, MANAGER_POETRY};
    const ProjectReader *reader = project->reader;
    int best = -1;
    for (size_t i = 0; i < COUNT_OF(managers); i++) {
        const char *lock = lock_of(project, managers[i]);
        const bool has_settings = managers[i] == MANAGER_PIXI ||
                                  TOML_GET(project->pyproject, "tool", manager_name(managers[i]));
        const int rank = lock ? 2 * lock_has_torch(reader, lock) + has_settings : -1;
        if (rank <= best)
            continue;
        best = rank;
        reader->survey->manager = managers[i];
        project->lock_name = lock;
    }
}

static void survey_environment(const ProjectReader *reader, const char *name)
{
    DependencyFile *file = &reader->survey->environment;
    Bytes content;
    Error error;
    if (file->name || !project_content(reader, name, &content))
        return;
    if (summarize_environment_file(reader->arena, name, content, &file->says, &error) < 0)
        leave_out(reader, name, error.message);
    else
        file->name = name;
}

static void survey_instructed_environment(const PythonProject *project)
{
    list_each (instruction, &project->instructions) {
        const StringList *words = &instruction->words;
        if (instruction->type != DOES_MAKE_ENVIRONMENT || instruction->is_elsewhere ||
            is_makefile(instruction))
            continue;
        for (size_t i = 0; i < words->count; i++) {
            const char *file = option_value(words, &i, STRINGS("-f", "--file"));
            if (file && is_own_file(file) &&
                (ends_with(file, ".yml") || ends_with(file, ".yaml")) &&
                gpu_rank(project->reader->arena, file) >= 0)
                survey_environment(project->reader, file);
        }
    }
}

static bool is_made_for_uv(const PythonProject *project)
{
    const Json *uv = TOML_GET(project->pyproject, "tool", "uv");
    const char *backend = value_text(TOML_GET(project->pyproject, "build-system", "build-backend"));
    bool is_instructed = false;
    list_each (instruction, &project->instructions)
        is_instructed |= instruction->type == DOES_UV_SYNC && !instruction->is_elsewhere;
    return value_get(uv, "workspace") ||
           (value_get(project->pyproject, "project") &&
            (is_instructed || text_equal(backend, "uv_build") || value_get(uv, "sources") ||
             value_get(uv, "index") || value_get(uv, "conflicts")));
}

static Manager manager_without_lock(const PythonProject *project)
{
    const ProjectReader *reader = project->reader;
    if (project->pixi)
        return MANAGER_PIXI;
    survey_environment(reader, "environment.yml");
    survey_environment(reader, "environment.yaml");
    survey_instructed_environment(project);
    if (reader->survey->environment.name)
        return MANAGER_CONDA;
    const Json *poetry = TOML_GET(project->pyproject, "tool", "poetry");
    if (value_get(poetry, "dependencies") || value_get(poetry, "source"))
        return MANAGER_POETRY;
    return is_made_for_uv(project) ? MANAGER_UV : MANAGER_CONDA;
}

static void report_passed_over(const PythonProject *project)
{
    static const char *const files[] = {"pixi.lock",       "uv.lock",          "poetry.lock",
                                        "environment.yml", "environment.yaml", "requirements.txt"};
    const ProjectReader *reader = project->reader;
    StringList names = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!text_equal(files[i], project->lock_name) && project_has(reader, files[i]))
            list_push(reader->arena, &names, files[i]);
    }
    if (names.count)
        note_omission(reader, "%s, since %s decides", strings_join(reader->arena, &names, ", "),
                      project->lock_name ? project->lock_name : "the manifest");
}

/* A workspace's lock is in a folder above, which must then be synced whole. */
static void have_lock_sent(const ProjectReader *reader, const char *lock)
{
    Arena *arena = reader->arena;
    Survey *survey = reader->survey;
    if (is_ignored(reader, lock))
        survey->ignored_lock = path_name(lock);
    if (!starts_with(lock, "../"))
        return;
    survey->source = path_parent(arena, lock);
    const char *top = reader->directory;
    for (const char *rest = lock; (rest = after_prefix(rest, "../"));)
        top = path_parent(arena, top);
    survey->top_name = plain_name(arena, path_name(top));
    survey->subfolder = reader->directory + strlen(top) + !ends_with(top, "/");
    note_finding(reader, "workspace",
                 "synced whole, so `envboot run` starts in its root unless you add `--cwd %s`",
                 survey->subfolder);
}

static void survey_managed(PythonProject *project)
{
    const ProjectReader *reader = project->reader;
    const Survey *survey = reader->survey;
    const char *name = manager_name(survey->manager);
    const char *lock = project->lock_name;
    note_finding(reader, "packages", "%s, from %s", name, lock ? lock : "the project's manifest");
    report_passed_over(project);
    if (!lock)
        note_warning(
            reader, arena_printf(reader->arena, "Run `%s lock`, and commit the lock.", name),
            "the project has no %s.lock, so each host solves for versions of its own", name);
    else
        have_lock_sent(reader, lock);
    if (survey->manager == MANAGER_PIXI) {
        choose_pixi_environment(project);
    } else {
        project->lock = lock ? project_toml(reader, lock) : NULL;
        choose_extras(project);
    }
    if (survey->manager != MANAGER_PIXI || !project_has(reader, "pixi.toml"))
        add_pyproject_dependencies(project);
    if (lock && !project->torch_file && lock_has_torch(reader, lock) &&
        !places_with_torch(project).count)
        project->torch_file = lock;
}

static void warn_of_unread_lists(const ProjectReader *reader)
{
    static const char *const files[] = {"pdm.lock", "Pipfile", "pylock.toml", "conda-lock.yml"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (project_has(reader, files[i]))
            note_warning(reader, "Export it as requirements.txt, or add a `run` step for its tool.",
                         "no kind of step reads %s, so its versions are not followed", files[i]);
    }
}

/* Returns the files and commands that the steps follow. */
static StringList survey_unmanaged(PythonProject *project)
{
    const ProjectReader *reader = project->reader;
    Arena *arena = reader->arena;
    Survey *survey = reader->survey;
    survey->is_installable =
        value_get(project->pyproject, "project") || value_get(project->pyproject, "build-system") ||
        TOML_GET(project->pyproject, "tool", "poetry") || project_has(reader, "setup.py");
    if (survey->environment.says.uses_torch)
        project->torch_file = survey->environment.name;
    choose_pip_installs(project);
    warn_of_unread_lists(reader);

    StringList sources = {0};
    if (survey->environment.name)
        list_push(arena, &sources, survey->environment.name);
    list_each (file, &survey->requirements)
        list_push(arena, &sources, file->name);
    if (survey->is_installable)
        list_push(arena, &sources, "the project itself");
    list_each (instruction, &project->instructions) {
        if (instruction->is_followed &&
            survey->first_installs.count + survey->last_installs.count &&
            !strings_contain(&sources, instruction->file))
            list_push(arena, &sources, instruction->file);
    }
    return sources;
}

static void report_other_instructions(const PythonProject *project)
{
    Arena *arena = project->reader->arena;
    StringList lines = {0};
    const char *file = NULL;
    list_each (instruction, &project->instructions) {
        if (instruction->is_followed || instruction->type == DOES_MAKE_ENVIRONMENT ||
            is_makefile(instruction) || (file && file != instruction->file))
            continue;
        file = instruction->file;
        const char *line = arena_printf(arena, "%u", instruction->line);
        if (!strings_contain(&lines, line))
            list_push(arena, &lines, line);
    }
    if (file)
        note_omission(project->reader, "the install command%s of %s, line%s %s",
                      lines.count == 1 ? "" : "s", file, lines.count == 1 ? "" : "s",
                      strings_join(arena, &lines, ", "));
}

static bool has_python_files(const ProjectReader *reader)
{
    const StringList names = project_names(reader, ".");
    list_each (name, &names) {
        if (ends_with(*name, ".py") || ends_with(*name, ".ipynb"))
            return true;
    }
    return GIT_LINE(reader, "ls-files", "--", "*.py", "*/pyproject.toml", "*requirements*.txt");
}

void survey_python(const ProjectReader *reader)
{
    Survey *survey = reader->survey;
    PythonProject project = {.reader = reader, .pyproject = project_toml(reader, "pyproject.toml")};
    const char *package = value_text(TOML_GET(project.pyproject, "project", "name"));
    package = package ? package : value_text(TOML_GET(project.pyproject, "tool", "poetry", "name"));
    project.package = requirement_name(reader->arena, package ? package : survey->name);
    project.pixi = project_has(reader, "pixi.toml") ? project_toml(reader, "pixi.toml")
                                                    : TOML_GET(project.pyproject, "tool", "pixi");
    project.instructions = read_instructions(reader, project.package);
    choose_by_lock(&project);
    if (!project.lock_name)
        survey->manager = manager_without_lock(&project);
    if (survey->manager != MANAGER_CONDA) {
        survey_managed(&project);
    } else {
        const StringList sources = survey_unmanaged(&project);
        if (sources.count)
            note_finding(reader, "packages", "conda and pip, from %s",
                         strings_join(reader->arena, &sources, ", "));
        else if (!survey->is_installable && has_python_files(reader))
            note_warning(
                reader, "Add `conda` and `pip` steps, or run init in the folder that has the list.",
                "init found no list of the project's Python packages, and no file names torch");
        if (!sources.count && !survey->is_installable && !project_has(reader, ".python-version")) {
            survey->manager = MANAGER_NONE;
            return;
        }
    }
    if (survey->manager != MANAGER_PIXI && !survey->environment.name)
        choose_python_version(&project);
    survey_torch(&project);
    survey_toolkit(&project);
    report_other_instructions(&project);
}
