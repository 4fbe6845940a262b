#include "envboot/shell.h"

#include "request.h"

#include "scripts.h"

#include "round_trip.h"

#include "envboot/digest.h"
#include "envboot/process.h"
#include "envboot/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    GREETING_SECONDS = 60,
    ORDERLY_GRACE_SECONDS = 15,
};

typedef enum {
    PASSWORD_UNUSED,
    PASSWORD_IN_USE,
    PASSWORD_REJECTED,
} PasswordState;

struct Shell {
    Arena arena;
    Transport *transport;
    ShellOptions options;
    RequestWriter writer;
    PasswordState password;
    const char *password_complaint;
    StringList known_users;
    size_t exchanges;
    bool broken;
};

static double grace_for(const CallList *calls)
{
    double grace = 0.5;
    list_each (call, calls) {
        if (call->outlasts_interrupt)
            grace = MAX(grace, ORDERLY_GRACE_SECONDS) + call->extra_seconds;
    }
    return grace;
}

static int explain_silence(const Buffer *out, const Buffer *err, bool ended, Error *error)
{
    SCOPED_ARENA(scratch);
    const char *printed = last_lines(
        &scratch, arena_printf(&scratch, "%s%s", buffer_text(out), buffer_text(err)), 10);
    fail(error, ERROR_SHELL, "the login worked, but no shell %s%s%s",
         ended ? "ran envboot's commands" : "answered within a minute",
         *printed ? ". The host printed:\n" : "", printed);
    return with_hint(
        error, "If an rc file such as ~/.bashrc starts tmux, fish or another shell, have it do "
               "so only in interactive shells: `case $- in *i*) exec fish ;; esac`. If this is "
               "a provider's SSH proxy, use the machine's direct address. If the home is on "
               "NFS, check its server.");
}

static int explain_loss(const Buffer *err, Error *error)
{
    SCOPED_ARENA(scratch);
    const char *printed = last_lines(&scratch, buffer_text(err), 3);
    fail(error, ERROR_CONNECT, "the connection was lost, or the host's shell was killed%s%s",
         *printed ? ": " : "", printed);
    return with_hint(error, "Run envboot again: it continues where this run stopped.");
}

static RoundTrip trip_for(Shell *shell, const Buffer *request, Buffer *out, Buffer *err)
{
    return (RoundTrip){.transport = shell->transport,
                       .mark = shell->writer.mark,
                       .options = &shell->options,
                       .request = {request->data, request->size},
                       .out = out,
                       .err = err};
}

/* One compound command, so that the shell has read all of it before any runs. Nothing else is sent
 * until the greeting shows that the dispatcher has taken over. */
static void write_greeting(Shell *shell, const CallList *greeting, bool checks_shell,
                           Buffer *request)
{
    shell->writer.defined = (Map){0};
    buffer_printf(request, "{ eb_nl='\n'; eb_mark=%s; ", shell->writer.mark);
    /* An rc file that ends with `exec zsh` leaves that shell reading in place of sh. */
    if (checks_shell)
        buffer_add_text(request, "case $0 in sh | */sh) ;; *) printf '\\n%s again\\n\\n%s done\\n' "
                                 "$eb_mark $eb_mark; exec sh ;; esac; ");
    request_define(&shell->writer, &script_common, request);
    request_define(&shell->writer, &script_dispatch, request);
    buffer_add_text(request, "eb_reset_shell; ");
    if (shell->options.head_start)
        request_write_head_start(&shell->writer, shell->options.head_start, request);
    buffer_add_text(request, "eb_log_in; ");
    request_write_greeting(&shell->writer, greeting, request);
    buffer_add_text(request, "; eb_dispatch; exit; }\n");
}

static int send_greeting(Shell *shell, const CallList *greeting, bool checks_shell, Buffer *out,
                         Error *error)
{
    SCOPED_BUFFER(request);
    SCOPED_BUFFER(err);
    write_greeting(shell, greeting, checks_shell, &request);
    buffer_truncate(out, 0);
    RoundTrip trip = trip_for(shell, &request, out, &err);
    trip.deadline = clock_now() + GREETING_SECONDS;
    /* A later shell may be needed to cancel a job: a scheduler's TERM ends a local one as well. */
    trip.grace = greeting->count ? 0 : ORDERLY_GRACE_SECONDS;
    const int result = round_trip(&trip, error);
    if (result == SHELL_ENDED || (result < 0 && error->category == ERROR_TIMEOUT))
        return explain_silence(out, &err, result == SHELL_ENDED, error);
    return result;
}

static int greet(Shell *shell, Arena *arena, CallList *greeting, Error *error)
{
    SCOPED_BUFFER(out);
    const char *again = arena_printf(&shell->arena, "\n%s again\n", shell->writer.mark);
    if (send_greeting(shell, greeting, true, &out, error) < 0 ||
        (memmem(out.data, out.size, again, strlen(again)) &&
         send_greeting(shell, greeting, false, &out, error) < 0))
        return -1;
    response_read(arena, &out, shell->writer.mark, greeting);
    return 0;
}

Shell *shell_open(Transport *transport, const ShellOptions *options, Arena *arena,
                  CallList *greeting, Error *error)
{
    Shell *shell = must_realloc(NULL, sizeof(*shell));
    *shell = (Shell){.transport = transport, .options = *options};
    shell->writer = (RequestWriter){.arena = &shell->arena, .mark = random_hex(&shell->arena, 24)};
    if (greet(shell, arena, greeting, error) == 0)
        return shell;
    shell_close(shell);
    return NULL;
}

/* `preamble` is shell text that runs in the dispatcher itself. */
static int send_calls(Shell *shell, Arena *arena, const char *preamble, CallList *calls,
                      double deadline, RefusalList *refusals, Error *error)
{
    SCOPED_BUFFER(request);
    SCOPED_BUFFER(out);
    SCOPED_BUFFER(err);
    request_write(&shell->writer, preamble, calls, &request);
    RoundTrip trip = trip_for(shell, &request, &out, &err);
    trip.upload = request_upload(calls);
    trip.calls = calls;
    trip.deadline = deadline;
    trip.grace = grace_for(calls);
    shell->exchanges++;
    const int result = round_trip(&trip, error);
    shell->broken = result < 0;
    if (shell->broken)
        return result == SHELL_ENDED ? explain_loss(&err, error) : -1;
    *refusals = response_read(arena, &out, shell->writer.mark, calls);
    return 0;
}

/* The words of sudo and of sudo-rs. They are translated, so what is not known here is taken to be
 * about a password. */
static const char *remedy_other_than_password(const char *complaint)
{
    static const char no_right[] = "Log in as root or as a user who may use sudo, or give these "
                                   "steps `tags` and leave them out with --skip-tags.";
    static const char no_user[] = "Create the user in an earlier step, or correct the name.";
    static const char expired[] =
        "Renew this user's password with `passwd` on the host, or have the account unlocked.";
    static const Pair remedies[] = {
        {"is not installed", no_right},
        {"not in the sudoers", no_right},
        {"not allowed to", no_right},
        {"may not run", no_right},
        {"afraid I can't do that", no_right},
        {"must be owned by uid 0",
         "This host's sudo is damaged, or on a nosuid mount. Log in as root."},
        {"must have a tty", "The host's sudoers has `requiretty`. Have `Defaults:USER !requiretty` "
                            "added for this user, or log in as root."},
        {"unknown user", no_user},
        {"does not exist", no_user},
        {"' not found", no_user},
        {"is expired", expired},
        {"Password expired", expired},
        {"account locked", expired},
        {"no new privileges", "This container forbids sudo. Log in as root."},
    };
    return hint_for(complaint, remedies, COUNT_OF(remedies));
}

/* False if the complaint shows that no password would help. */
static bool sudo_may_want_password(const char *complaint)
{
    return remedy_other_than_password(complaint) == NULL;
}

/* The line that says what is wrong. Advice may follow it, or a complaint about the input's end. */
static const char *telling_line(Arena *arena, const char *complaint)
{
    const StringList lines = text_split(arena, complaint, "\n");
    list_each (line, &lines) {
        if (remedy_other_than_password(*line) || strstr(*line, "Authentication failed"))
            return text_trim(arena, *line);
    }
    return last_lines(arena, complaint, 1);
}

/* An ERROR_SUDO with its remedy. */
static const Error *sudo_refusal(Arena *arena, const char *user, const char *complaint,
                                 bool tried_password)
{
    Error *error = arena_new(arena, Error);
    const char *remedy = remedy_other_than_password(complaint);
    const char *said = telling_line(arena, complaint);
    if (!remedy && tried_password) {
        fail(error, ERROR_SUDO, "cannot become %s: sudo rejected the password (%s)", user, said);
        with_hint(error, "Give the login user's own password, with --ask-sudo-password or in "
                         "ENVBOOT_SUDO_PASSWORD.");
        return error;
    }
    fail(error, ERROR_SUDO, "cannot become %s: %s", user, *said ? said : "its shell ended early");
    with_hint(error, "%s",
              remedy ? remedy
                     : "Pass --ask-sudo-password or set ENVBOOT_SUDO_PASSWORD. If this "
                       "user may not use sudo at all, log in as one who may.");
    return error;
}

static const Refusal *refusal_for_password(const Shell *shell, const RefusalList *refusals)
{
    if (!shell->options.sudo_password || shell->password != PASSWORD_UNUSED)
        return NULL;
    list_each (refusal, refusals) {
        if (sudo_may_want_password(refusal->complaint))
            return refusal;
    }
    return NULL;
}

/* The password goes to the host only now that sudo has asked for one, and a single try of it gates
 * the calls that are still open. */
static int resend_with_password(Shell *shell, Arena *arena, CallList *calls, const char *user,
                                double deadline, RefusalList *refusals, Error *error)
{
    CallList again = {0};
    Call attempt = {.script = &script_try_password, .gates = true};
    list_push(arena, &attempt.args, user);
    list_push(arena, &again, attempt);
    list_each (call, calls)
        list_push(arena, &again, *call);

    SCOPED_BUFFER(preamble);
    buffer_add_text(&preamble, "eb_password=");
    quote_word_on_one_line(&preamble, shell->options.sudo_password);
    buffer_add_text(&preamble, "; ");
    RefusalList later = {0};
    if (send_calls(shell, arena, preamble.data, &again, deadline, &later, error) < 0)
        return -1;

    const Call *tried = &again.items[0];
    if (!tried->ran || tried->reply.status != 0) {
        shell->password = PASSWORD_REJECTED;
        shell->password_complaint = arena_strdup(&shell->arena, tried->ran ? tried->reply.err : "");
        return 0;
    }
    shell->password = PASSWORD_IN_USE;
    for (size_t i = 0; i < calls->count; i++)
        calls->items[i] = again.items[i + 1];
    list_each (refusal, &later)
        refusal->index -= refusal->index > 0;
    *refusals = later;
    return 0;
}

static void mark_refused(const Shell *shell, Arena *arena, CallList *calls, const Refusal *refusal)
{
    const char *user = calls->items[refusal->index].user;
    const bool rejected =
        shell->password == PASSWORD_REJECTED && sudo_may_want_password(refusal->complaint);
    const Error *error =
        sudo_refusal(arena, user ? user : "another user",
                     rejected ? shell->password_complaint : refusal->complaint, rejected);
    for (size_t i = refusal->index; i < calls->count && text_equal(calls->items[i].user, user);
         i++) {
        if (!calls->items[i].ran)
            calls->items[i].refusal = error;
    }
}

int shell_exchange(Shell *shell, Arena *arena, CallList *calls, double deadline, Error *error)
{
    if (shell->broken)
        return fail(error, ERROR_CONNECT, "the connection was lost");
    RefusalList refusals = {0};
    const char *preamble = shell->password == PASSWORD_REJECTED ? "eb_password=; " : "";
    if (send_calls(shell, arena, preamble, calls, deadline, &refusals, error) < 0)
        return -1;
    const Refusal *asking = refusal_for_password(shell, &refusals);
    if (asking && calls->items[asking->index].user &&
        resend_with_password(shell, arena, calls, calls->items[asking->index].user, deadline,
                             &refusals, error) < 0)
        return -1;
    list_each (refusal, &refusals)
        mark_refused(shell, arena, calls, refusal);
    list_each (call, calls) {
        if (call->ran && !call->only_reads_paths && !shell_can_become(shell, call->user))
            list_push(&shell->arena, &shell->known_users, arena_strdup(&shell->arena, call->user));
    }
    return 0;
}

Transport *shell_hand_over(Shell *shell, const Call *call, Buffer *request)
{
    SCOPED_ARENA(scratch);
    buffer_printf(request, "%s ", shell->writer.mark);
    if (call->user) {
        request_define(&shell->writer, &script_switch_user, request);
        buffer_printf(request, "eb_switch_user %s ", quoted(&scratch, call->user));
    } else {
        buffer_add_text(request, "eval ");
    }
    quote_word_on_one_line(request, request_program(&scratch, call, true));
    buffer_printf(request, "%s; exit\n", call->user ? " feed" : "");
    shell->broken = true;
    return shell->transport;
}

int shell_run_terminal(Shell *shell, const char *command, Error *error)
{
    return transport_run_terminal(shell->transport, command, error);
}

bool shell_can_become(const Shell *shell, const char *user)
{
    return !user || strings_contain(&shell->known_users, user);
}

size_t shell_exchange_count(const Shell *shell)
{
    return shell->exchanges;
}

bool shell_is_usable(const Shell *shell)
{
    return shell && !shell->broken;
}

void shell_close(Shell *shell)
{
    if (!shell)
        return;
    transport_close(shell->transport);
    arena_release(&shell->arena);
    free(shell);
}
