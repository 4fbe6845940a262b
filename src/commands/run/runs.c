/* `envboot run` on each host: start, follow, show or stop, and say how it stands. */
#include "runs.h"
#include "ports.h"
#include "run_secrets.h"
#include "run_terminal.h"
#include "scripts.h"
#include "then_stop.h"

#include "commands/commands.h"
#include "envboot/files.h"
#include "envboot/process.h"
#include "envboot/python.h"
#include "envboot/recipe.h"
#include "envboot/refresh.h"
#include "envboot/report.h"
#include "envboot/shell.h"
#include "envboot/text.h"

#include <string.h>

enum {
    MOST_COLLECTED = 64 * 1000,
    LOG_SHOWN = 1000 * 1000,
    TITLE_LIMIT = 60,
};

/* What a run prints on one host: shown line by line, or collected for its result. */
typedef struct {
    const char *host;
    Activity *activity;
    bool collects; /* it turns false, and shows all, when there is too much */
    Buffer collected;
    LineCutter lines;
    Error failure; /* why envboot's script could not start the command, if it has a message */
} RunOutput;

static void stop_collecting(RunOutput *output)
{
    SCOPED_ARENA(scratch);
    Bytes rest = bytes_of(buffer_text(&output->collected));
    for (Bytes line; next_line(&rest, &line);)
        report_output(output->host, text_of(&scratch, line));
    buffer_release(&output->collected);
    output->collects = false;
}

static void show_line(RunOutput *output, const char *line)
{
    if (!output->collects) {
        activity_update(output->activity, "");
        report_output(output->host, line);
        return;
    }
    activity_output(output->activity, line);
    buffer_printf(&output->collected, "%s\n", line);
    if (output->collected.size > MOST_COLLECTED)
        stop_collecting(output);
}

static void take_line(void *context, char *line)
{
    RunOutput *output = context;
    const char *text;
    const RemarkType remark = remark_take(line, &text);
    if (remark == REMARK_ERROR) {
        fail(&output->failure, ERROR_STEP, "%s", text);
        with_hint(&output->failure, "Run `envboot apply` first, or correct --cwd or the task's "
                                    "`cwd`. Write --cwd '~/x' with quotes.");
    }
    if (remark == REMARK_NONE || *line)
        show_line(output, line);
}

static bool show_update(void *context, const char *line)
{
    const RunOutput *output = context;
    /* Collected outputs are compared, so they get only the last update. */
    return activity_update(output->activity, line) || output->collects;
}

/* Returns the collected lines as they are to be shown, or NULL, and frees the rest. */
static const char *run_output_finish(RunOutput *output, Arena *arena)
{
    lines_finish(&output->lines);
    const char *all = output->collects ? buffer_save(&output->collected, arena) : NULL;
    buffer_release(&output->collected);
    return all;
}

static const char *as_words(Arena *arena, const StringList *words)
{
    StringList parts = {0};
    list_each (word, words)
        list_push(arena, &parts, quoted(arena, *word));
    return strings_join(arena, &parts, " ");
}

/* The words as shell text. A lone word is shell text already. */
static const char *run_text(Arena *arena, const StringList *words)
{
    return words->count == 1 ? words->items[0] : as_words(arena, words);
}

static int read_command(Arena *arena, const HostScope *scope, const RunRequest *request,
                        const char *home, TaskSpec *task, Error *error)
{
    *task = (TaskSpec){.command = run_text(arena, &request->words)};
    if (!request->task)
        return 0;
    if (task_read(arena, request->recipe, request->task, scope, home, task, error) < 0)
        return -1;
    if (request->words.count)
        task->command =
            arena_printf(arena, "set -- %s; %s", as_words(arena, &request->words), task->command);
    return 0;
}

static int find_directory(Visit *visit, const RunRequest *request, const TaskSpec *task,
                          const char *home, const char **directory, Error *error)
{
    *directory = home;
    if (refresh_folder(visit, directory, error) < 0)
        return -1;
    if (request->cwd)
        *directory = path_resolve(visit_arena(visit), request->cwd, *directory, home);
    else if (task->cwd)
        *directory = task->cwd;
    return 0;
}

/* The command, in the recipe's environment and as its user. */
static int make_work(Visit *visit, const Host *host, const RunRequest *request, RunStart *start,
                     Error *error)
{
    Arena *arena = visit_arena(visit);
    HostScope scope = host->scope;
    scope.facts = visit_facts(visit);
    TaskSpec *task = arena_new(arena, TaskSpec);
    CommandEnv found;
    /* The first reading gives `in`, which leads to the home that the second needs. */
    if (read_command(arena, &scope, request, "/", task, error) < 0 ||
        visit_command_env(visit, request->in ? request->in : task->in, &found, error) < 0 ||
        read_command(arena, &scope, request, found.home, task, error) < 0 ||
        find_directory(visit, request, task, found.home, &start->directory, error) < 0)
        return -1;
    list_each (variable, &request->env)
        list_push(arena, &task->env, *variable);
    expand_homes(arena, &task->env, found.home);
    if (strlen(task->command) > COMMAND_LIMIT)
        return fail(error, ERROR_USAGE, "the command is longer than the limit of 128 kB");
    start->work =
        (Call){.script = request->mode == RUN_SHELL ? &script_run_shell : &script_run_command,
               .user = found.user,
               .env = &task->env};
    strings_push_all(arena, &start->work.args,
                     STRINGS(found.python.prefix, start->directory, task->command));
    list_each (name, &request->needs.secrets)
        strings_push_all(arena, &start->secrets, STRINGS(secret_value(request->recipe, *name)));
    /* What goes to a terminal is neither logged nor masked. */
    if (request->mode == RUN_TERMINAL || request->mode == RUN_SHELL)
        return 0;
    return run_add_profile_secrets(visit, request->recipe, &scope, found.user, &start->secrets,
                                   error);
}

typedef struct {
    const RunRequest *request;
    const Host *host;
    RunStore store;
    Detached run; /* it has no id if there is none */
    RunOutput output;
    const char *directory; /* of the run, once it is found */
    uint64_t offset;
    bool has_stopped_it;
    bool is_left_out; /* of a distributed job, since another host has failed */
    Error error;
} HostCommand;

static bool is_alive(const Detached *run)
{
    return detached_is(run, "running");
}

static bool is_wanted(const HostCommand *command)
{
    return !interrupted() && report_has_reader() &&
           (command->request->mode == RUN_WAIT || !report_write_error());
}

static int read_on(HostCommand *command, unsigned tenths)
{
    SCOPED_ARENA(scratch);
    Bytes log;
    if (run_read(&command->store, &command->run, command->offset, tenths, &scratch, &log,
                 &command->error) < 0)
        return -1;
    detached_feed(&command->run, &command->offset, log, &command->output.lines);
    return 0;
}

/* Only as far as the log goes now, since the command may write faster than we read. */
static int catch_up(HostCommand *command)
{
    const uint64_t end = command->run.log_size;
    while (command->offset < end && command->offset < command->run.log_size && is_wanted(command)) {
        if (read_on(command, 0) < 0)
            return -1;
    }
    return 0;
}

static int follow(HostCommand *command)
{
    while (is_alive(&command->run) && is_wanted(command) &&
           !distributed_has_failed(command->request->distributed)) {
        if (read_on(command, detached_patience(&command->run, command->offset)) < 0)
            return -1;
    }
    return catch_up(command);
}

static int prepare(HostCommand *command, RunStart *start)
{
    *start = (RunStart){.name = command->request->name};
    if (make_work(command->store.visit, command->host, command->request, start, &command->error) <
        0)
        return -1;
    const RunRequest *request = command->request;
    Visit *visit = command->store.visit;
    if (request->then_stops && then_stop_program(visit, command->host->scope.name, start->work.env,
                                                 &start->then_stop, &command->error) < 0)
        return -1;
    const int joined = distributed_join(request->distributed, visit, &start->work, &command->error);
    command->is_left_out = joined == ANOTHER_HOST_FAILED;
    if (joined != 0)
        return -1;
    return interrupted() ? fail_interrupted(&command->error) : 0;
}

/* `log` gets the output that came within so many tenths of a second. */
static int start(HostCommand *command, unsigned tenths, Bytes *log)
{
    const RunStore *store = &command->store;
    RunStart start;
    if (prepare(command, &start) < 0)
        return -1;
    StoredRun started = {.run = run_new(store->arena, start.name)};
    const int result = run_start(store, &start, &started, tenths, log, &command->error);
    command->run = started.run;
    if (result == 0 && started.directory && start.name)
        report_warning(command->host->scope.name,
                       "Free some space there. A reboot may remove this log.",
                       "the home has no room, so the log is in %s", started.directory);
    return result;
}

static int end_processes(HostCommand *command)
{
    const double grace = command->request->grace;
    const int killed = run_stop(&command->store, &command->run, grace, &command->error);
    if (killed > 0)
        report_warning(command->host->scope.name,
                       "If it needs longer to save its work, give it that with `--grace 2m`.",
                       "the command did not end within %s of TERM, and was killed",
                       format_duration(command->store.arena, grace));
    return killed < 0 ? -1 : 0;
}

static const char *how_to_return(const HostCommand *command)
{
    Arena *arena = command->store.arena;
    return arena_printf(arena,
                        "For the same recipe and hosts, `envboot run --name %s --logs` shows its "
                        "output, and --stop ends it.",
                        run_name(arena, &command->run));
}

/* Ctrl-C, TERM and `| head` ask for its end. A terminal that closes is like a lost link. */
static int wait_or_stop(HostCommand *command)
{
    if (follow(command) < 0)
        return -1;
    if (!is_alive(&command->run))
        return 0;
    if (!hung_up())
        return end_processes(command) < 0 ? -1 : read_on(command, 0);
    report_warning(command->host->scope.name, how_to_return(command),
                   "the terminal has closed, and the command goes on");
    return 0;
}

static int forget_if_unnamed(HostCommand *command)
{
    return command->request->name || is_alive(&command->run)
               ? 0
               : run_remove(&command->store, &command->run, &command->error);
}

static int start_and_wait(HostCommand *command)
{
    Error *error = &command->error;
    Bytes log;
    if (start(command, detached_patience(&command->run, 0), &log) == 0) {
        detached_feed(&command->run, &command->offset, log, &command->output.lines);
        if (wait_or_stop(command) == 0)
            return forget_if_unnamed(command);
    } else if (!command->run.id || shell_is_usable(visit_shell(command->store.visit))) {
        return -1;
    }
    if (error->category == ERROR_INTERRUPTED)
        fail(error, ERROR_CONNECT, "the host does not answer");
    return with_hint(error, "The command may still be running. %s", how_to_return(command));
}

/* A second's wait catches a misspelt program, while the user is still there. */
static int detach(HostCommand *command)
{
    if (start(command, 10, &(Bytes){0}) < 0)
        return -1;
    Distributed *job = command->request->distributed;
    if (!is_alive(&command->run) && (!detached_is(&command->run, "exited") || command->run.status))
        distributed_fail(job);
    distributed_await_start(job);
    if (distributed_has_failed(job) && end_processes(command) < 0)
        return -1;
    return is_alive(&command->run) ? 0 : catch_up(command);
}

/* If ssh ends first, as after TERM or `~.`, nobody sees the command any more. */
static int attach(HostCommand *command)
{
    const RunStore *store = &command->store;
    Error *error = &command->error;
    RunStart start;
    if (prepare(command, &start) < 0)
        return -1;
    command->run = run_new(store->arena, start.name);
    if (run_on_terminal(store, &start.work, start.directory, &command->run, error) < 0 ||
        run_read(store, &command->run, 0, 0, store->arena, &(Bytes){0}, error) < 0 ||
        end_processes(command) < 0)
        return -1;
    return forget_if_unnamed(command);
}

/* A shell is no job: one that stays open all day must not hold anything back. */
static int open_shell(HostCommand *command)
{
    RunStart start;
    if (prepare(command, &start) < 0)
        return -1;
    const int status =
        run_on_terminal(&command->store, &start.work, start.directory, NULL, &command->error);
    command->run = (Detached){.id = "shell", .state = "exited", .status = status};
    return status < 0 ? -1 : 0;
}

/* The run of the name that was given; or else the one that is alive, or the newest. */
static int find(HostCommand *command)
{
    const char *wanted = command->request->name;
    Arena *arena = command->store.arena;
    Runs runs = {0};
    StringList alive = {0};
    if (runs_list(&command->store, &runs, &command->error) < 0)
        return -1;
    list_each (stored, &runs) {
        const Detached *run = &stored->run;
        if (wanted && !text_equal(run_name(arena, run), wanted))
            continue;
        if (!command->run.id || is_alive(run)) {
            command->run = *run;
            command->directory = stored->directory;
        }
        if (is_alive(run))
            list_push(arena, &alive, run_name(arena, run));
    }
    if (alive.count <= 1)
        return 0;
    command->run = (Detached){0};
    fail(&command->error, ERROR_STEP, "several commands are running: %s",
         strings_join(arena, &alive, ", "));
    return with_hint(&command->error, "Choose one with --task or --name.");
}

/* An earlier release logged them in clear. If sudo refuses to tell them, the log is shown anyway.
 */
static int mask_profile_secrets(HostCommand *command)
{
    Visit *visit = command->store.visit;
    HostScope scope = command->host->scope;
    scope.facts = visit_facts(visit);
    Error error;
    if (run_add_profile_secrets(visit, command->request->recipe, &scope, command->run.user,
                                &(StringList){0}, &error) == 0 ||
        shell_is_usable(visit_shell(visit)))
        return 0;
    return fail_as(&command->error, &error);
}

static int show(HostCommand *command)
{
    const RunRequest *request = command->request;
    if (find(command) < 0)
        return -1;
    if (!command->run.id) {
        fail(&command->error, ERROR_STEP, "this recipe has no log%s%s here",
             request->name ? " of " : "", request->name ? request->name : "");
        return with_hint(&command->error,
                         "Only tasks, and commands that were started with --detach, keep a log.");
    }
    if (mask_profile_secrets(command) < 0)
        return -1;
    if (command->run.log_size > LOG_SHOWN) {
        command->offset = command->run.log_size - LOG_SHOWN;
        lines_skip(&command->output.lines);
        report_notice(command->host->scope.name, "This is the last megabyte of %s/log.",
                      command->directory);
    }
    return request->mode == RUN_FOLLOW ? follow(command) : catch_up(command);
}

static int stop(HostCommand *command)
{
    if (find(command) < 0)
        return -1;
    command->has_stopped_it = is_alive(&command->run);
    return end_processes(command);
}

static StepResult result_of(const HostCommand *command)
{
    const Detached *run = &command->run;
    const RunMode mode = command->request->mode;
    StepResult result = {.status = STEP_FAILED, .state = run->id ? run->state : "none"};
    if (detached_is(run, "exited"))
        result.exit_status = &run->status;
    if (mode == RUN_STOP) {
        result.status = command->has_stopped_it ? STEP_CHANGED : STEP_OK;
        result.message = command->has_stopped_it ? "stopped" : "it is not running";
    } else if (is_alive(run)) {
        result.status = mode == RUN_DETACH ? STEP_CHANGED : STEP_OK;
        result.message = mode == RUN_DETACH ? "started" : "still running";
    } else if (result.exit_status) {
        result.status = run->status ? STEP_FAILED : STEP_OK;
        result.message = arena_printf(command->store.arena, "exited with status %d", run->status);
    } else if (detached_is(run, "stopped")) {
        result.message = distributed_has_failed(command->request->distributed) && !interrupted()
                             ? "it was stopped, since another host of the job failed"
                             : "it was stopped";
    } else {
        result.message = "it left no exit status: it was killed, the host restarted, or the disk "
                         "is full";
    }
    return result;
}

static const char *title(const HostCommand *command)
{
    const RunRequest *request = command->request;
    Arena *arena = command->store.arena;
    if (request->name || !request->words.count)
        return request->name     ? request->name
               : command->run.id ? run_name(arena, &command->run)
                                 : "";
    const char *text = run_text(arena, &request->words);
    /* Cutting could leave half of a secret. */
    return strlen(text) <= TITLE_LIMIT && !strchr(text, '\n') ? text : "";
}

/* It follows the steps of a refresh, whose results a fleet shows in order. */
static StepLabel label_of(const HostCommand *command)
{
    const Refresh *refresh = command->request->refresh;
    const size_t index = refresh ? refresh->steps.steps.count + 1 : 1;
    return (StepLabel){command->host->scope.name, index, index,
                       command->request->mode == RUN_SHELL ? "shell" : "run",
                       .title = title(command)};
}

static void report_not_started(const HostCommand *command, Totals *totals)
{
    const StepLabel label = label_of(command);
    report_step(&label, &(StepResult){STEP_SKIPPED,
                                      "not started; add --no-sync to start without your edits",
                                      .state = "none"});
    totals->steps[STEP_SKIPPED]++;
}

static void run_and_report(HostCommand *command, Totals *totals)
{
    static int (*const modes[])(HostCommand *) = {
        [RUN_WAIT] = start_and_wait, [RUN_DETACH] = detach, [RUN_SHOW] = show,
        [RUN_FOLLOW] = show,         [RUN_STOP] = stop,     [RUN_TERMINAL] = attach,
        [RUN_SHELL] = open_shell};
    const double started = clock_now();
    const RunMode mode = command->request->mode;
    activity_set(command->output.activity, "run %s", title(command));
    const bool failed = modes[mode](command) < 0;
    const char *output = run_output_finish(&command->output, command->store.arena);
    StepResult result = result_of(command);
    if (failed)
        result = (StepResult){.status = STEP_FAILED, .message = "", .state = "unknown"};
    if (command->is_left_out)
        result = (StepResult){STEP_SKIPPED, "not started, since another host of the job failed",
                              .state = "none"};
    result.output = output;
    result.seconds = mode == RUN_WAIT ? clock_now() - started : 0;
    const StepLabel label = label_of(command);
    /* On a terminal, as with ssh, the output is the command's alone. */
    if (mode != RUN_SHELL && (mode != RUN_TERMINAL || (result.status == STEP_FAILED && !failed)))
        report_step(&label, &result);
    const Error *error = failed ? &command->error : &command->output.failure;
    if (result.status == STEP_FAILED && *error->message && error->category != ERROR_INTERRUPTED)
        report_error(label.host, error);
    if (failed && !command->is_left_out && status_of_failure(error->category) == EXIT_UNREACHABLE)
        totals->unreachable++;
    else
        totals->steps[result.status]++;
}

int run_on_host(Visit *visit, void *context, Error *unused)
{
    (void)unused;
    RunRequest *request = context;
    const Host *host = &request->hosts->items[visit_position(visit)];
    Arena *arena = visit_arena(visit);
    HostCommand command = {.request = request,
                           .host = host,
                           .store = {arena, visit, run_scope(arena, request->recipe)},
                           .output = {.host = host->scope.name,
                                      .activity = visit_activity(visit),
                                      .collects = request->groups}};
    command.output.lines = (LineCutter){.on_line = take_line,
                                        .on_update = show_update,
                                        .context = &command.output,
                                        .keeps_empty = true};
    if (!visit_refresh(visit)) {
        if (!interrupted())
            report_not_started(&command, visit_totals(visit));
        return 0;
    }
    ports_announce(host);
    run_and_report(&command, visit_totals(visit));
    if (command.run.looks && is_alive(&command.run))
        request->leaves_a_job = true;
    return 0;
}
