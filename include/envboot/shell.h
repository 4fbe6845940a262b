/* Running scripts in a host's shell, and reading what they print. src/shell/request.h describes
 * what travels. */
#pragma once

#include "envboot/transport.h"

/* A file of a scripts/ folder, embedded at build time. The generated "scripts.h" declares a
 * `script_NAME` for each NAME.sh, which defines the shell function `eb_NAME`. */
typedef struct Script {
    const char *name;
    const struct Script *const *needs; /* the scripts that it calls; NULL-terminated */
    const char *text;
} Script;

/* Shell text that defines these scripts, which end with NULL, and all that they need. */
const char *scripts_text(Arena *arena, const Script *const *scripts);

/* What a script printed. A NUL follows `out`. */
typedef struct {
    int status;
    Bytes out;
    const char *err;
} Reply;

/* Bytes for a script's stdin: from memory, streamed from the start of a file, or made on the way.
 */
typedef struct {
    const char *data; /* NULL to read `fd`, which is left open and where it was */
    int fd;
    uint64_t size;
    /* Optional, in place of both. Gives the bytes from `offset` on, at least one, which last until
     * its next call. Its failure ends the shell. */
    int (*produce)(void *context, uint64_t offset, Bytes *chunk, Error *error);
    void *context;
} Upload;

/* Takes a script's stdout piece by piece as it arrives, so that it may be of any size. If `take`
 * fails, so does the exchange. */
typedef struct {
    int (*take)(void *context, Bytes piece, Error *error);
    void *context;
} Receiver;

/* One run of a script. Its arguments are those of a shell function, not of a process, so they may
 * hold secrets, and be long. */
typedef struct {
    const Script *script;
    StringList args;
    const char *user;         /* whom to run it as; NULL for the login user */
    const PairList *env;      /* if not NULL, it runs in the user's profile, plus these variables */
    const Upload *upload;     /* at most one call of an exchange has one */
    const Receiver *receiver; /* in place of `reply.out`; not for visit_exchange, which repeats */
    bool gates;               /* if its status is not 0, the calls after it are not run */
    double seconds_here; /* its time under call_run_here, or 0 for that of any helper program */
    /* Its arguments are absolute paths, and all who can read them get the same answer. Root's call
     * then runs as the login user where that is enough, which spares sudo and its password. */
    bool only_reads_paths;
    /* It changes nothing. Of such calls of the login user in a row, each script that `is_slow` runs
     * beside the others. */
    bool only_looks;
    bool is_slow;
    bool takes_head_start; /* its script is that of the HeadStart, and nothing has changed since */
    /* It starts, follows or ends a detached process, and so gets some seconds after Ctrl-C. */
    bool outlasts_interrupt;
    double extra_seconds; /* that it gets then, since it waits on purpose */

    bool ran;             /* out */
    Reply reply;          /* out, if it ran */
    const Error *refusal; /* out: why it could not be run as `user`, or NULL */
} Call;

typedef LIST_OF(Call) CallList;

/* Lets the work of a slow script, which as a rule prints nothing, overlap the greeting. `test` gets
 * the path, only looks, and succeeds only if `script` would print nothing for that first argument.
 * It runs before the shell knows its user. A wrong guess at the path does no harm. */
typedef struct HeadStart {
    const Script *test;
    const Script *script;
    const char *path; /* absolute, or from the login user's home */
} HeadStart;

typedef struct {
    const char *sudo_password; /* or NULL */
    void (*on_upload)(void *context, uint64_t sent, uint64_t size);
    void *context;
    const HeadStart *head_start; /* or NULL */
} ShellOptions;

typedef struct Shell Shell;

/* Starts the dispatcher, and runs the `greeting` calls in the same round trip. Takes over the
 * transport, also when it fails. */
Shell *shell_open(Transport *transport, const ShellOptions *options, Arena *arena,
                  CallList *greeting, Error *error);

/* Runs the calls in order, in one round trip; the first use of a sudo password adds one. Replies
 * go into `arena`. A failure means that the shell is lost. Past `deadline` (on clock_now; 0 for
 * none) it fails with ERROR_TIMEOUT. */
int shell_exchange(Shell *shell, Arena *arena, CallList *calls, double deadline, Error *error);

/* Appends the shell's last request, which runs the call unframed, on the stream itself. The caller
 * sends it, and uses the transport until shell_close. */
Transport *shell_hand_over(Shell *shell, const Call *call, Buffer *request);

/* As transport_run_terminal, between two exchanges. */
int shell_run_terminal(Shell *shell, const char *command, Error *error);

/* True if a call has run as this user already, or if `user` is NULL. */
bool shell_can_become(const Shell *shell, const char *user);

/* Round trips since the greeting. */
size_t shell_exchange_count(const Shell *shell);
/* False once an exchange has failed, and for NULL. */
bool shell_is_usable(const Shell *shell);
void shell_close(Shell *shell);

/* Runs one call on the controller, in a shell of its own. A status other than 0 is no failure. */
int call_run_here(Arena *arena, Call *call, Error *error);

/* A whole program for a new shell, which runs one call unframed and ends with its status. */
const char *request_program(Arena *arena, const Call *call, bool keeps_stdin);

/* What scripts tell the engine among their output, with eb_note, eb_warn, eb_fail and
 * eb_unchanged. */

typedef enum {
    REMARK_NONE, /* ordinary output */
    REMARK_NOTE,
    REMARK_HINT, /* for the warning or error that follows */
    REMARK_WARNING,
    REMARK_ERROR,
    REMARK_UNCHANGED,
} RemarkType;

/* Cuts any remark off the end of a line, and points `text` at what it says. */
RemarkType remark_take(char *line, const char **text);

/* Fills the error from the stderr of a script that failed. Returns -1. */
int fail_from_script(Error *error, const char *what, const char *output);

/* Fails with the call's refusal, or as fail_from_script unless it ran and succeeded. */
int call_check(const Call *call, const char *what, Error *error);
/* The remedy for a failure that any step can meet, or NULL. */
const char *usual_hint(const char *output);

/* A FactType's `read` whose fact is the script's output, as `const char *`. */
int fact_read_text(Arena *arena, const Reply *reply, const StringList *args, const void **values,
                   Error *error);
/* The same for a batch, whose script ends each answer with a NUL. White space around it is dropped.
 */
int fact_read_fields(Arena *arena, const Reply *reply, const StringList *args, const void **values,
                     Error *error);
/* Takes the next NUL-terminated field off a script's output; NULL if there is none. */
const char *next_field(Bytes *rest);
/* For a `read` that got something else than its script prints. Returns -1. */
int fail_unreadable_fact(Error *error, const Reply *reply, const char *what);
/* `dead` is what reach.sh leaves in eb_dead. Returns -1. */
int fail_dead_mount(Error *error, const char *dead);
