/* What a kind's plan function works with: scripts observe and act, and C decides.
 *
 * The function asks for facts (facts.h). It answers with changes, which are for people, and
 * actions, which are for the engine. No actions means "already right".
 *
 *     const PathFact *found = fact_path(planner, spec->path);
 *     if (!found)
 *         return -1;
 *     if (found->type == PATH_ABSENT) {
 *         plan_change(planner, "make %s", spec->path);
 *         plan_action(planner, &script_make_it, STRINGS(spec->path));
 *         plan_leaves_unknown(planner, spec->path);
 *     }
 *     return 0;
 *
 * A fact that is not at hand is NULL. The function then returns -1, and the engine fetches the fact
 * and calls again; after plan_fail, -1 fails the step. So ask for every fact before testing any,
 * and they travel together. Facts may depend on facts only once, which the plan cases enforce. */
#pragma once

#include "envboot/hosts.h"
#include "envboot/shell.h"

/* The step that is being planned, and the run that it belongs to. */
typedef struct {
    const Recipe *recipe;
    const Section *section;
    const Step *step;
    const HostFacts *host;
    const Account *user; /* whom the step runs as */
    const char *name;    /* the step's `name`, or NULL */
    const char *base;    /* where a relative path starts: the user's home, or under `local` the
                          * recipe's directory */
    const PairList *env; /* the step's `env` */
    const PairList *env_without_secrets; /* with stand-ins, for what is stored */
    const char *in;                      /* the step's, as it is written, or NULL */
    double timeout;                      /* the step's, or 0 */
    bool under_local;                    /* the step is in the recipe's `local` list */
    bool is_remote;                      /* the host is reached over SSH */
    bool uses_secret;
    bool update;                  /* --update */
    bool force;                   /* --force */
    bool sends_outputs;           /* --outputs */
    bool is_plan;                 /* `envboot plan`: nothing may be written, and diffs are shown */
    bool follows_a_change;        /* in `envboot plan`: an earlier step would change something */
    const LoginKeys *login_keys;  /* that envboot got into this host with */
    const Host *recipe_host;      /* this one */
    const HostList *recipe_hosts; /* all that have an address, whether -H selects them or not */
    const StringList *default_keys; /* for those of them that name no key */
    Lockfile *lock;                 /* the recipe's, or NULL */
    bool stands_in;                 /* `lock --platform`: there is no host, and so no fact */
    /* A command is waiting: bring over the user's edits, and mend nothing else. */
    bool is_refresh;
} StepContext;

typedef struct Task Task;

/* Either a script on the host, or a function on the controller. */
typedef struct {
    const Script *script;
    StringList args;
    const char *user;     /* if not the step's own, such as "root" */
    const Upload *upload; /* its stdin; not for a detached action */
    /* For what may take long. It runs apart from the connection, in the user's profile and the
     * step's `env`, with its output streamed, and can be cancelled. */
    bool detached;
    /* For task_run: it prints a fact for the function, which no later failure shows as output. */
    bool prints_fact;
    const char *command; /* what a failure shows as the command, or NULL */
    /* Optional. What a failure says before its cause, such as "cannot install the tool". */
    const char *failure;
    /* Optional: a hint for this failure, or NULL for the usual ones. */
    const char *(*explain)(int status, const char *output);

    /* Called at apply only. It may run scripts with task_run. */
    int (*function)(Task *task, const void *data, Error *error);
    const void *data;
} Action;

typedef struct {
    const char *path;
    Bytes before;
    Bytes after;
} Diff;

/* What a kind with `checks_first` found. It is read also when the plan function fails. */
typedef struct {
    bool is_unmet;    /* the host fails the check, and no other step will mend that */
    const char *file; /* the one on the host that the result rests on, or NULL */
    PairList values;  /* what it found, by the names of the host's values */
    bool exports;     /* later steps get those as `host.NAME` */
} Precondition;

/* The answer so far. The functions below fill the usual members; a kind sets the others itself. */
typedef struct {
    StringList changes;
    StringList notes;
    PairList warnings; /* messages, and their hints or NULL */
    LIST_OF(Action *) actions;
    bool again; /* see plan_again */

    LIST_OF(Diff) diffs;        /* shown only if the step uses no secret */
    const char *closing_notice; /* shown at the end of an apply in which the step succeeded */
    bool always;                /* the change comes on every run by design, and so is no drift */
    bool leaves_anything;       /* the actions may change anything, as a command does */
    bool may_mount;             /* they may add a network mount, whose server may go away */
    bool changes_accounts;      /* they change the uid, gid or home of a user who exists */
    Precondition precondition;

    /* For a result that does not fit one line. All three are optional. */
    const char *summary;  /* stands for all changes, such as "created" */
    const char *outcome;  /* the last pass's follows the summary, such as "with 34 packages" */
    bool has_minor_notes; /* what the actions note is left to -v */
} Plan;

const StepContext *plan_context(const Planner *planner);
Plan *plan_of(Planner *planner);
/* Lasts until the step's actions have run. */
Arena *plan_arena(Planner *planner);
/* Fails the step with a cause and a remedy, and returns -1. */
int plan_fail(Planner *planner, const char *hint, const char *format, ...) PRINTF(3);
/* The step's failure, for a function that fills an Error. */
Error *plan_error(Planner *planner);

/* Describes a change in the imperative, such as "install tmux". */
void plan_change(Planner *planner, const char *format, ...) PRINTF(2);
/* Adds to the step's message, whether it changes or not. */
void plan_note(Planner *planner, const char *format, ...) PRINTF(2);
/* Shown when the step runs, whether it changes or not. `hint` may be NULL. */
void plan_warning(Planner *planner, const char *hint, const char *format, ...) PRINTF(3);

/* Actions run in order, up to the first that fails. The caller may fill in more of the result. */
Action *plan_action(Planner *planner, const Script *script, const char *const *args);
Action *plan_function(Planner *planner, int (*function)(Task *, const void *, Error *),
                      const void *data);
/* After the actions, plan the step again with fresh facts: for a tool that must be there before
 * the rest can be seen. */
void plan_again(Planner *planner);

/* `envboot plan` runs no action, so later steps would see a host on which this one never ran. The
 * next three functions, and plan_waits_on_* in facts.h, make up for that. An apply ignores them. */

typedef struct PathFact PathFact;

/* The path will be `after`. For a regular file, `digest` is its SHA-256 (NULL if its content stays
 * as it is on the host), and `content` its bytes if they are known (else NULL). */
void plan_leaves(Planner *planner, const char *path, const PathFact *after, const char *digest,
                 const Bytes *content);
/* What will be at and below the path cannot be told. */
void plan_leaves_unknown(Planner *planner, const char *path);
/* Call after a failure that an earlier step might have prevented, such as a missing directory. If
 * an earlier step would change, this one is then "unknown" instead. Returns -1. */
int plan_blame_earlier_steps(Planner *planner);
