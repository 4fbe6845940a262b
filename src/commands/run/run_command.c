#include "commands/commands.h"
#include "commands/project.h"

#include "envboot/address.h"
#include "envboot/detached.h"
#include "envboot/process.h"
#include "envboot/recipe.h"
#include "envboot/refresh.h"
#include "envboot/text.h"
#include "ports.h"
#include "run_secrets.h"
#include "runs.h"

typedef struct {
    const char *task;
    const char *name;
    bool terminal;
    bool detach;
    bool logs;
    bool follow;
    bool stream;
    bool distributed;
    const char *then;
    double grace;
} RunFlags;

static const Option run_options[] = {
    {"task", 0, "NAME", take_one_text, offsetof(RunFlags, task),
     .help = "One of the recipe's `tasks`. The words after `--` are its arguments."},
    {"tty", 't', NULL, take_flag, offsetof(RunFlags, terminal),
     .help = "Give the command this terminal and stdin, on one host. It ends with the connection. "
             "Its output is neither logged nor masked."},
    {"detach", 0, NULL, take_flag, offsetof(RunFlags, detach),
     .help = "Start it, and leave it running."},
    {"then", 0, "ACTION", take_one_text, offsetof(RunFlags, then), .choices = "stop",
     .help = "With --detach: `stop` has the machine stop itself when the command has ended. It "
             "waits for other jobs first, and `run --stop` calls it off. If the machine has no way "
             "to stop, the command is not started."},
    {"distributed", 0, NULL, take_flag, offsetof(RunFlags, distributed),
     .help = "The hosts are one job. Each gets NNODES, NODE_RANK, MASTER_ADDR and MASTER_PORT, and "
             "a failure on one stops the rest."},
    {"name", 0, "NAME", take_one_text, offsetof(RunFlags, name),
     .help = "What --logs and --stop call the command. By default it is the task's name, or "
             "`command`."},
    {"logs", 0, NULL, take_flag, offsetof(RunFlags, logs),
     .help = "Show the output of a task or a detached command, and whether it still runs. It shows "
             "the last megabyte, and exits with 1 if the command failed or was stopped."},
    {"follow", 'f', NULL, take_flag, offsetof(RunFlags, follow),
     .help = "As --logs, and go on until it ends. Ctrl-C leaves it running."},
    {"stream", 0, NULL, take_flag, offsetof(RunFlags, stream),
     .help = "With more than 8 hosts, show each line as it comes, instead of each different output "
             "once."},
    {"grace", 0, "TIME", take_duration, offsetof(RunFlags, grace),
     .help = "How long a command that is being stopped gets between TERM and KILL, to save its "
             "work; 5s by default."},
    {0},
};

static RunMode mode_of(const Options *options)
{
    const RunFlags *flags = options->flags;
    if (options->stop)
        return RUN_STOP;
    if (flags->follow || flags->logs)
        return flags->follow ? RUN_FOLLOW : RUN_SHOW;
    return flags->detach ? RUN_DETACH : flags->terminal ? RUN_TERMINAL : RUN_WAIT;
}

static bool has_terminal(const RunRequest *request)
{
    return request->mode == RUN_TERMINAL || request->mode == RUN_SHELL;
}

static bool starts(const RunRequest *request)
{
    return request->mode == RUN_WAIT || request->mode == RUN_DETACH || has_terminal(request);
}

/* Whether envboot stays with the command. */
static bool stays(const RunRequest *request)
{
    return request->mode == RUN_WAIT || request->mode == RUN_FOLLOW || has_terminal(request);
}

static int check_flags_fit(const Options *options, const RunRequest *request, Error *error)
{
    const RunFlags *flags = options->flags;
    if (flags->terminal && request->mode != RUN_TERMINAL) {
        fail(error, ERROR_USAGE, "-t does not go with --detach, --logs, --follow or --stop");
        return with_hint(error, "Leave out -t: a command on a terminal ends with envboot.");
    }
    if (!starts(request) && (options->cwd || options->env.count)) {
        fail(error, ERROR_USAGE, "--logs, --follow and --stop take no --cwd or --env");
        return with_hint(error, "Give them when you start the command.");
    }
    if (flags->then && (!text_equal(flags->then, "stop") || request->mode != RUN_DETACH)) {
        fail(error, ERROR_USAGE, "--then takes only `stop`, and needs --detach");
        return with_hint(error, "Write `envboot run --detach --then stop`.");
    }
    if (options->ports.count && !stays(request)) {
        fail(error, ERROR_USAGE, "--port does not go with --detach, --logs or --stop");
        return with_hint(error, "A port is forwarded while envboot runs. For a detached command, "
                                "give --port with --follow.");
    }
    return 0;
}

static int read_request(const Options *options, RunRequest *request, Error *error)
{
    const RunFlags *flags = options->flags;
    *request = (RunRequest){
        .mode = mode_of(options),
        .task = flags->task,
        .then_stops = flags->then != NULL,
        .grace = strings_contain(&options->given, "grace") ? flags->grace : USUAL_GRACE_SECONDS,
        .name = flags->name ? flags->name : flags->task};
    for (size_t i = options->first_quoted; i < options->operands.count; i++)
        list_push(options->arena, &request->words, options->operands.items[i]);
    if (flags->detach + (flags->logs || flags->follow) + options->stop > 1) {
        fail(error, ERROR_USAGE, "give only one of --detach, --logs or --follow, and --stop");
        return with_hint(error, "Start it with --detach, and use the others in a later call.");
    }
    if (!starts(request) && request->words.count) {
        fail(error, ERROR_USAGE, "--logs, --follow and --stop take no command");
        return with_hint(error, "Choose one that was started with --task or --name.");
    }
    if (starts(request) && !request->task && (!request->words.count || !*request->words.items[0])) {
        fail(error, ERROR_USAGE, "there is nothing to run");
        return with_hint(error, "Put the command after `--`, as in `envboot run -- uptime`, or "
                                "give --task NAME.");
    }
    if (flags->name && !is_run_name(flags->name)) {
        fail(error, ERROR_USAGE, "'%s' cannot name a command", flags->name);
        return with_hint(error, RUN_NAME_RULE);
    }
    if (!request->name && request->mode == RUN_DETACH)
        request->name = "command";
    return check_flags_fit(options, request, error);
}

static int check_task(Project *project, RunRequest *request, Error *error)
{
    const Recipe *recipe = project->recipe;
    const StringList names = task_names(recipe->arena, recipe);
    if (request->task && !strings_contain(&names, request->task)) {
        fail(error, ERROR_USAGE, "the recipe has no task '%s'", request->task);
        return with_hint(error, "%s",
                         names.count ? hint_from_candidates(recipe->arena, request->task, &names,
                                                            "Its tasks are")
                                     : "Add it under `tasks:`; see `envboot help run`.");
    }
    list_each (host, &project->targets) {
        if (request->task && starts(request))
            task_check(recipe, request->task, &host->scope, &request->needs, &project->diagnostics);
    }
    return 0;
}

static int check_terminal(const Project *project, const Options *options, const RunRequest *request,
                          Error *error)
{
    if (!has_terminal(request))
        return 0;
    if (options->report.json) {
        fail(error, ERROR_USAGE, "--json does not go with a terminal");
        return with_hint(error, "For JSON, use `envboot run` without -t.");
    }
    if (project->targets.count <= 1)
        return 0;
    fail(error, ERROR_USAGE, "a terminal is for one host, and %zu are selected",
         project->targets.count);
    return with_hint(error, "Choose one with -H, as in `-H %s`.",
                     project->targets.items[0].argument);
}

static StringList task_ports(const RunRequest *request, const Host *host)
{
    const Recipe *recipe = request->recipe;
    return request->task ? task_preview(recipe->arena, recipe, request->task, &host->scope).ports
                         : (StringList){0};
}

/* Ports lead to the first host, which in a job of several nodes has rank 0. */
static int equip_first_host(Project *project, const Options *options, const RunRequest *request,
                            Error *error)
{
    Host *host = project->targets.items;
    if (!project->targets.count || !stays(request))
        return 0;
    host->target.needs_terminal = has_terminal(request);
    const StringList of_task = task_ports(request, host);
    return ports_choose(options->arena, &options->ports, &of_task, host, error);
}

/* A job that lacks a node would hang, so it needs all of them at once. */
static int choose_distributed(const Project *project, const Options *options, RunRequest *request,
                              const Totals *totals, Error *error)
{
    const Recipe *recipe = project->recipe;
    const HostList *hosts = &project->targets;
    if (!starts(request) || !hosts->count ||
        !(strings_contain(&options->given, "distributed") ||
          (request->task &&
           task_preview(recipe->arena, recipe, request->task, &hosts->items->scope).distributed)))
        return 0;
    const size_t jobs =
        strings_contain(&options->given, "jobs") ? options->engine.jobs : JOBS_LIMIT;
    if (hosts->count > jobs) {
        fail(error, ERROR_USAGE,
             "a distributed job runs on its %zu hosts at once, not %zu at a time", hosts->count,
             jobs);
        return with_hint(error, "Leave out -j, or choose fewer hosts with -H.");
    }
    request->distributed = distributed_new(options->arena, hosts);
    request->needs.probes |= probe_bit(&probe_address);
    if (totals->unreachable)
        distributed_fail(request->distributed);
    return project_lacks_address(project, error) ? -1 : 0;
}

static void stop_the_rest(void *context)
{
    distributed_fail(((RunRequest *)context)->distributed);
}

static void say_how_to_go_on(const Options *options, const RunRequest *request)
{
    const RunFlags *flags = options->flags;
    const char *which = flags->name   ? arena_printf(options->arena, " --name %s", request->name)
                        : flags->task ? arena_printf(options->arena, " --task %s", request->name)
                                      : "";
    report_notice(NULL,
                  "It keeps running. `envboot run%s --logs` shows its output, and --stop ends it.",
                  which);
    if (task_ports(request, request->hosts->items).count)
        report_notice(NULL, "`envboot run --task %s --follow` forwards its ports.", request->task);
}

static void serve(const Project *project, Options *options, RunRequest *request, Outcome *outcome)
{
    request->hosts = &project->targets;
    request->in = options->in;
    request->cwd = options->cwd;
    request->env = options->env;
    /* The ranks of one job wait for each other, so none may wait for a thread. */
    if (!strings_contain(&options->given, "jobs"))
        options->engine.jobs = JOBS_LIMIT;
    request->groups = request->hosts->count > FEW_HOSTS && request->mode != RUN_FOLLOW &&
                      !strings_contain(&options->given, "stream") && !options->report.json &&
                      options->report.verbosity <= 0;
    project_begin_report(project);
    project_begin_fleet(project);
    visit_hosts(&(VisitRequest){project->recipe, &options->engine, run_on_host, request,
                                .probes = request->needs.probes, .refresh = request->refresh,
                                .on_failure = stop_the_rest},
                request->hosts, outcome);
    report_closing_notices();
    if (request->mode == RUN_DETACH && request->leaves_a_job)
        say_how_to_go_on(options, request);
}

static void choose_refresh(Project *project, const Options *options, RunRequest *request)
{
    if (!starts(request) || options->no_sync)
        return;
    Refresh *refresh =
        refresh_for(project->recipe, &project->targets, &options->selection, &project->diagnostics);
    if (refresh)
        refresh->only_warns_of_conflicts = request->mode == RUN_SHELL;
    request->refresh = refresh;
}

static ExitStatus carry_out(Options *options, const char *path, RunRequest *request)
{
    Error error;
    Project project;
    options->selection.only_validating = true;
    if (!project_open(&project, options, request->task ? path : recipe_or_none(options, path)))
        return refused(options);
    request->recipe = project.recipe;
    if (check_task(&project, request, &error) < 0)
        return refuse(options, &error);
    const double started = clock_now();
    Outcome outcome = {0};
    choose_refresh(&project, options, request);
    if (!project_prepare(&project, options, &request->needs, &outcome.totals))
        return refused(options);
    if (check_terminal(&project, options, request, &error) < 0 ||
        choose_distributed(&project, options, request, &outcome.totals, &error) < 0 ||
        equip_first_host(&project, options, request, &error) < 0)
        return refuse(options, &error);
    run_read_stored_secrets(project.recipe);
    serve(&project, options, request, &outcome);
    outcome.totals.seconds = clock_now() - started;
    if (!has_terminal(request))
        report_summary(&outcome.totals);
    return status_of(&outcome);
}

static ExitStatus run(Options *options, const char *path)
{
    RunRequest request;
    Error error;
    return read_request(options, &request, &error) < 0 ? refuse(options, &error)
                                                       : carry_out(options, path, &request);
}

static ExitStatus shell(Options *options, const char *path)
{
    return carry_out(options, path, &(RunRequest){.mode = RUN_SHELL});
}

const CliCommand command_run = {
    .name = "run",
    .use = USE_WORK,
    .order = 50,
    .operand = "[RECIPE]",
    .takes_words = true,
    .shared_options = TAKES_RECIPE_HOSTS | TAKES_TAGS | TAKES_JOBS | TAKES_MAX_FAILURES | TAKES_IN |
                      TAKES_STOP | TAKES_SESSION | TAKES_NO_SYNC | TAKES_LOCK_WAIT,
    .options = run_options,
    .flags_size = sizeof(RunFlags),
    .options_order = 50,
    .run = run,
    .summary = "Run a command, or one of the recipe's tasks, on every host.",
    .details =
        "The command follows `--`. One word is shell text, and several are a program and its "
        "arguments. It runs on all hosts at once, as the user of the recipe's `sudo`, in the "
        "profile and in the environment of the last Python step. It goes on if the connection "
        "drops or the terminal closes, and Ctrl-C stops all its processes but daemons. The exit "
        "status is 1 if it fails on any host, and otherwise 3 if a host was not reached. With -H "
        "it needs no recipe. A recipe in a folder above the current one is not used.\n\n"
        "If the recipe has a `sync` step, it first sends your edits and updates an environment "
        "whose "
        "lock has changed. The command then starts in that step's `path`.",
    .example = "envboot run -- nvidia-smi -L\n"
               "envboot run -t -- python\n"
               "envboot run --task train --detach\n"
               "envboot run --task train --logs\n"
               "envboot run --task train --stop",
};

const CliCommand command_shell = {
    .name = "shell",
    .use = USE_WORK,
    .order = 51,
    .operand = "[RECIPE]",
    .shared_options =
        TAKES_RECIPE_HOSTS | TAKES_IN | TAKES_SESSION | TAKES_NO_SYNC | TAKES_LOCK_WAIT,
    .run = shell,
    .summary = "Open a terminal in the project's folder and environment.",
    .details =
        "It works on one host. It first sends your edits as `run` does, but a conflict is only a "
        "warning. It exits with 1 if the shell exits with an error. With -H it needs no recipe.",
    .example = "envboot shell --port 8888",
};
