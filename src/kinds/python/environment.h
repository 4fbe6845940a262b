/* What the Python kinds share. A back end declares an environment, and pip and cuda steps fill it.
 * Steps that share an environment must agree: an earlier pin binds a later install, and a `cuda`
 * step binds every solve. */
#pragma once

#include "envboot/file_plan.h"
#include "envboot/python.h"
#include "python_fact.h"
#include "requirements.h"

typedef struct Environment Environment;

/* What a back end's step says of its environment. */
typedef struct {
    const char *name;      /* by which `in` knows it */
    const char *alias;     /* a second such name, or NULL */
    const char *prefix;    /* NULL if it is wherever the host's conda has that name */
    const char *which;     /* for fact_python, if neither of those finds it; or NULL */
    const char *activate;  /* one of activate_choices */
    const char *installer; /* or NULL */
    const char *python;    /* its minor version, if no solve decides that; or NULL */
} Declaration;

/* A way to make an environment. Its file defines `const PythonBackend backend_NAME = {`, and a kind
 * whose PythonRole names that. */
typedef struct PythonBackend {
    const char *name;
    /* How its environments look on disk, as PythonFact.layout says. An environment that no step
     * declares is taken to be of the back end that has its layout's name. NULL for any layout. */
    const char *layout;
    /* Returns as a plan function does. `is_ahead`: the step has not run yet, so its files on the
     * host may not be there. */
    int (*declare)(Planner *planner, const void *spec, bool is_ahead, Declaration *declaration);

    /* Optional. Gives the environment packages that meet conda's `specs`, and returns as plan_pip
     * does. With it, CUDA comes from conda, and a lock has a conda entry. */
    int (*install_conda)(Planner *planner, const Environment *environment, const StringList *specs);
    /* Optional. Adds to the profile what the tool needs in shells, beyond the activation. */
    void (*add_to_profile)(Arena *arena, const PythonFact *found, ProfileEntries *entries);
} PythonBackend;

/* NULL-terminated, in the order of their names. */
extern const PythonBackend *const all_backends[];

extern const char *const activate_choices[];
#define FIELD_ACTIVATE(Spec)                                                                       \
    FIELD(Spec, activate, FIELD_CHOICE, .fallback = "true", .choices = activate_choices,           \
          .help = "Whether the user's shells start with the environment activated. `system` also " \
                  "serves services and CI "                                                        \
                  "runners, which read no rc file, and needs root. "                               \
                  "`never` is like `false`, and does not set up `conda activate` either.")

/* What steps ask of conda. */
typedef struct {
    StringList specs;
    StringList channels;
    StringList overridable; /* those specs whose environment.yml has a pip section */
    const char *cuda;       /* the release that a `cuda` step names, or NULL */
    bool uses_pip;
    bool builds_for_torch;
    bool names_archs; /* a `cuda` step has `arch` */
} CondaRequest;

/* The Kind.role of a Python kind. Each member is optional. */
typedef struct {
    const PythonBackend *backend; /* for a kind that declares an environment */
    /* These two add to `request`, and return as a plan function does. */
    int (*request_conda)(Planner *planner, const void *spec, CondaRequest *request);
    int (*request_pip)(Planner *planner, const void *spec, PipRequest *request);
    bool is_cuda;
} PythonRole;

static inline const PythonRole *python_role(const Peer *step)
{
    return step->role;
}

/* The environment that the step being planned works on. */
struct Environment {
    const char *which;                /* a prefix, a conda name, or "" for none */
    const PythonBackend *declared_by; /* NULL if no step declares it */
    Declaration declaration;
    const Account *owner;   /* the declaring step's user, else the step's own */
    bool is_default;        /* no later step activates another one for that user */
    bool has_personal_step; /* which is among `steps` only for other personal steps */
    Peers steps;            /* all that work on it */
    const PythonFact *host; /* as the step's user sees it */
};

/* Fills all but `host`. With `own`, a declaring step gets its own environment, and not the one that
 * it is in. */
int plan_choose_environment(Planner *planner, bool own, Environment *environment);
/* The same with `own`, and `host` too. An earlier change to it makes the step of a plan unknown. */
int plan_environment(Planner *planner, Environment *environment);
/* The same, but it does not wait for earlier steps that change the environment. */
int plan_find_environment(Planner *planner, Environment *environment);
/* That wait alone, for a caller that has filled `host`. */
int wait_on_environment(Planner *planner, const Environment *environment);
/* The back end of what is on the host; NULL if no environment is there. */
const PythonBackend *environment_backend(const Environment *environment);
/* Whether the environment that is on the host can get conda's packages. */
bool environment_takes_conda(const Environment *environment);
/* Fails unless the environment is there, or is the system's Python. */
int expect_environment(Planner *planner, const Environment *environment);
/* For one that must change, and that the step's user cannot write to. Returns -1. */
int fail_read_only(Planner *planner, const PythonFact *host);
/* For messages. */
const char *environment_title(Planner *planner, const Environment *environment);
/* For a kind's check: a prefix must be able to stand in PATH. */
void check_prefix(Check *check, const char *field, const char *prefix);

/* The plan_ functions below return 0 if all is right, -1 as a plan function does, or PLANNED if
 * they added actions. The caller then adds none that depend on the facts which it has. */
enum {
    PLANNED = 1
};

/* What all the environment's steps ask of conda. */
int environment_conda_request(Planner *planner, const Environment *environment,
                              CondaRequest *request);
/* conda's PythonBackend.install_conda. It makes the environment if that is absent. The step is
 * planned again afterwards. */
int plan_conda(Planner *planner, const Environment *environment, const StringList *specs);
int plan_pip(Planner *planner, const Environment *environment, const PipRequest *request);
/* Gives the environment variables, under an `id` of the caller's. The value for a search path, such
 * as CPATH, goes in front of what that holds. */
int plan_environment_variables(Planner *planner, const Environment *environment, const char *id,
                               const PairList *variables);
/* The file that holds them. `when` is "activate" or "deactivate". */
const char *variables_script(Arena *arena, const char *prefix, const char *when, const char *id);
bool is_search_path(const char *name);
/* Makes shells start in the environment or not, as its declaring step says. */
int plan_activation(Planner *planner, const Environment *environment);
/* After an action that may add programs, which `activate: system` must then offer too. */
void plan_new_programs(Planner *planner, const Environment *environment);

/* The `lock` function of every Python kind. An environment's first step locks all of it. */
int lock_environment(Planner *planner, const void *spec);
/* `tool` is "conda" or "pip". */
const char *environment_lock_key(Planner *planner, const Environment *environment,
                                 const char *tool);
/* What a pin of conda's, a URL, installs. */
Installed locked_record(Arena *arena, const char *url);
