/* Finds or installs a project's tool, runs it, and names the cause when it fails. */
#include "envboot/files.h"
#include "envboot/text.h"
#include "micromamba.h"
#include "project_tools.h"
#include "scripts.h"

#include <string.h>

typedef struct {
    Task *task;
    Arena *arena;
    const ProjectRun *run;
    const char *program;    /* the tool's path on the host */
    const char *version;    /* of the last one that was tried, or NULL */
    StringList tried;       /* versions */
    const char *python_bin; /* a directory to add to PATH, or "" */
    const char *conda;      /* the host's, or "" */
    bool has_installed;     /* the tool or a Python */
    /* Of the last call. */
    const char *output;
    ProjectFailure failure;
    const char *said; /* the line that shows the failure */
} Runner;

static bool find_sign(Runner *runner, const ProjectSign *signs)
{
    const StringList lines = text_split(runner->arena, runner->output, "\r\n");
    for (; signs->text; signs++) {
        list_each (line, &lines) {
            if (!strstr(*line, signs->text))
                continue;
            const char *said = text_trim(runner->arena, safe_text(runner->arena, bytes_of(*line)));
            runner->said = after_prefix(said, "error: ") ? after_prefix(said, "error: ") : said;
            runner->failure = signs->failure;
            return true;
        }
    }
    return false;
}

static void name_cause(const Runner *runner, Error *error)
{
    const ProjectTool *tool = runner->run->tool;
    const char *root = runner->run->root;
    switch (runner->failure) {
    case PROJECT_STALE_LOCK:
        fail(error, ERROR_STEP, "%s/%s is stale: it does not match the project", root, tool->lock);
        with_hint(error,
                  "Run `%s lock` where you edit the project, and bring the new %s to the host.",
                  tool->name, tool->lock);
        break;
    case PROJECT_UNKNOWN_CHOICE:
        fail(error, ERROR_STEP, "the step names something that the project does not define: %s",
             runner->said);
        with_hint(error,
                  "Correct the name in the step. The project's manifest lists those it has.");
        break;
    case PROJECT_CONFLICTING_CHOICES:
        fail(error, ERROR_STEP, "the step's extras or groups conflict: %s", runner->said);
        with_hint(error, "Name only one of those that conflict, as in `extras: [gpu]`.");
        break;
    case PROJECT_TOOL_TOO_OLD:
        fail(error, ERROR_STEP, "%s %s is too old for this project or its lock: %s", tool->name,
             runner->version, runner->said);
        with_hint(error, "Install a newer %s on the host%s.", tool->name,
                  tool->program ? ", or give the step an `installer` that has one" : "");
        break;
    case PROJECT_TOOL_MISMATCH:
        fail(error, ERROR_STEP, "%s %s is too old or too new for this project: %s", tool->name,
             runner->version, runner->said);
        with_hint(
            error,
            "Install that version of %s on the host, or give the step an `installer` that has it.",
            tool->name);
        break;
    case PROJECT_NO_PYTHON:
        fail(error, ERROR_STEP, "%s has no Python for the project: %s", tool->name, runner->said);
        with_hint(error,
                  "Install that version in an earlier step, or correct the step's `python`.");
        break;
    case PROJECT_FULL_DISK:
        fail(error, ERROR_STEP, "the disk is full, so %s cannot install %s", tool->name, root);
        with_hint(error, "Free some space for the project and for %s's cache, and apply again.",
                  tool->name);
        break;
    case PROJECT_OTHER_FAILURE:
        break;
    }
}

/* `phase` is "check", "install" or "both". */
static int call_tool(Runner *runner, const char *phase, Error *error)
{
    static const ProjectSign full_disk[] = {{"No space left on device", PROJECT_FULL_DISK},
                                            {"uota exceeded", PROJECT_FULL_DISK},
                                            {"[envboot: the disk was full", PROJECT_FULL_DISK},
                                            {0}};
    const ProjectRun *run = runner->run;
    Arena *arena = runner->arena;
    Action action = {.script = run->tool->script,
                     .args = project_arguments(arena, run),
                     .detached = true,
                     .failure =
                         arena_printf(arena, "%s could not install the project", run->tool->name)};
    strings_push_all(arena, &action.args,
                     STRINGS(phase, runner->program, run->key, runner->python_bin,
                             task_context(runner->task)->update ? "update" : "",
                             runner->has_installed ? "changed" : ""));
    if (run->tool->helper)
        list_push(arena, &action.args, run->tool->helper->text);
    strings_extend(arena, &action.args, &run->options);
    Reply reply = {.status = -1};
    const int result = task_run(runner->task, &action, &reply, error);
    runner->failure = PROJECT_OTHER_FAILURE;
    runner->output = reply.status >= 0 && reply.out.data ? reply.out.data : "";
    if (result < 0 && (find_sign(runner, full_disk) || find_sign(runner, run->tool->signs)))
        name_cause(runner, error);
    return result;
}

/* Installs a package of conda-forge in an environment of its own, and returns its bin directory. */
static const char *install_with_conda(Runner *runner, const char *name, const char *spec,
                                      Error *error)
{
    const ProjectRun *run = runner->run;
    const char *installer = run->tool->program ? NULL : run->spec->installer;
    const char *conda =
        *runner->conda ? runner->conda : micromamba_install(runner->task, installer, error);
    if (!conda)
        return NULL;
    runner->conda = conda;
    const char *prefix = conda_tool_install(runner->task, conda, name, spec, error);
    return prefix ? path_join(runner->arena, prefix, "bin") : NULL;
}

static const char *install_tool(Runner *runner, Error *error)
{
    const ProjectTool *tool = runner->run->tool;
    if (tool->program)
        return program_install(runner->task, tool->program, runner->run->spec->installer, error);
    const char *bin = install_with_conda(runner, tool->name, tool->conda_spec, error);
    return bin ? path_join(runner->arena, bin, tool->name) : NULL;
}

/* For a host that cannot reach the place where the tool gets its Pythons. */
static int add_python(Runner *runner, bool is_exact, Error *error)
{
    const char *at = strstr(runner->said, "ython 3.");
    at = at ? at : strstr(runner->said, "ython-3.");
    if (!at)
        return -1;
    at += strlen("ython ");
    const char *version =
        leading_numbers(runner->arena, arena_copy(runner->arena, at, strspn(at, "0123456789.")),
                        is_exact || strstr(runner->said, "exactly Python") ? 3 : 2);
    Error problem = {0};
    const char *bin =
        install_with_conda(runner, arena_printf(runner->arena, "python%s", version),
                           arena_printf(runner->arena, "python=%s", version), &problem);
    if (!bin && problem.category != ERROR_STEP)
        *error = problem;
    if (!bin)
        return -1;
    runner->python_bin = bin;
    runner->has_installed = true;
    return 0;
}

enum {
    NEEDS_NEWER = 1
};

/* The GPU is judged between the check and the install, if the lock has not told enough. Otherwise
 * one job does both. */
static const char *first_phase(const ProjectRun *run)
{
    return run->gpu.gpus ? "check" : "both";
}

/* Runs the first phase with each copy, up to the first that is new enough. */
static int start_with(Runner *runner, const PairList *tools, Error *error)
{
    const char *least = runner->run->tool->least_version;
    const char *phase = first_phase(runner->run);
    list_each (tool, tools) {
        if (strings_contain(&runner->tried, tool->value))
            continue;
        list_push(runner->arena, &runner->tried, tool->value);
        runner->program = tool->name;
        runner->version = tool->value;
        if (conda_version_compare(tool->value, least) < 0) {
            runner->failure = PROJECT_TOOL_TOO_OLD;
            runner->said = arena_printf(runner->arena, "envboot needs %s or newer", least);
            continue;
        }
        int result = call_tool(runner, phase, error);
        /* The version that a tool names may be the newest release, or the only one that will do. */
        for (int attempt = 0; attempt < 2 && runner->failure == PROJECT_NO_PYTHON &&
                              add_python(runner, attempt == 1, error) == 0;
             attempt++)
            result = call_tool(runner, phase, error);
        if (runner->failure != PROJECT_TOOL_TOO_OLD && runner->failure != PROJECT_TOOL_MISMATCH)
            return result;
    }
    return NEEDS_NEWER;
}

/* `path` is that of a tool that was just installed, or NULL if that failed. */
static int start_with_new(Runner *runner, const char *path, Error *error)
{
    runner->has_installed = true;
    if (path) {
        PairList tools;
        return task_project_tools(runner->task, runner->run->tool, path, &tools, error) < 0
                   ? -1
                   : start_with(runner, &tools, error);
    }
    if (runner->version && error->category == ERROR_STEP) {
        runner->said =
            arena_printf(runner->arena, "%s; and another version could not be installed: %s",
                         runner->said, error->message);
        name_cause(runner, error);
    }
    return -1;
}

static int start(Runner *runner, Error *error)
{
    const ProjectRun *run = runner->run;
    const ProjectTool *tool = run->tool;
    Task *task = runner->task;
    int result = start_with(runner, run->tools, error);
    if (result == NEEDS_NEWER)
        result = start_with_new(runner, install_tool(runner, error), error);
    if (result == NEEDS_NEWER && tool->program && !run->spec->installer)
        result = start_with_new(runner, program_install_release(task, tool->program, error), error);
    if (result != NEEDS_NEWER)
        return result;
    if (runner->version) {
        name_cause(runner, error);
        return -1;
    }
    fail(error, ERROR_STEP, "the %s that was installed does not report its version", tool->name);
    return with_hint(error, "Correct the step's `installer`.");
}

/* Reads the check's line "about to install: NAME==VERSION...". */
static PairList coming_packages(const Runner *runner)
{
    static const char label[] = "about to install:";
    Arena *arena = runner->arena;
    const char *line = strstr(runner->output, label);
    line = line ? line + strlen(label) : "";
    const StringList words = text_split(arena, arena_copy(arena, line, strcspn(line, "\n")), " ");
    PairList packages = {0};
    list_each (word, &words) {
        const char *sign = strstr(*word, "==");
        if (sign)
            list_push(arena, &packages,
                      {arena_copy(arena, *word, (size_t)(sign - *word)), sign + 2});
    }
    return packages;
}

int project_run(Task *task, const void *data, Error *error)
{
    const ProjectRun *run = data;
    Runner runner = {.task = task,
                     .arena = task_arena(task),
                     .run = run,
                     .output = "",
                     .python_bin = "",
                     .conda = run->environment->host->tool};
    if (start(&runner, error) < 0)
        return -1;
    if (text_equal(first_phase(run), "both"))
        return 0;
    const PairList coming = coming_packages(&runner);
    if (task_check_gpu(task, &run->gpu, &coming, error) < 0)
        return -1;
    return call_tool(&runner, "install", error);
}
