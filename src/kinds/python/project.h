/* What uv, pixi and Poetry share: an environment that a project's own tool makes from its own lock.
 *
 * The tool decides what is right. After a good run, envboot notes a digest of the tool's inputs,
 * the packages that the tool installed, and their files. The tool is started again only when one of
 * those differs, and then twice: a check that changes nothing, and the install.
 *
 * A kind has a ProjectSpec as its spec, a ProjectTool, and two scripts. uv.c is the example, and
 * scripts/project.sh and project_state.sh say what the scripts define. The layer does the rest: it
 * gets the tool, repairs a killed install, takes back a failed one, and activates the result. */
#pragma once

#include "gpu_check.h"
#include "program.h"

/* A kind's field table has those members that its tool knows. */
typedef struct {
    const char *project;
    StringList extras;
    StringList groups;
    const char *python;
    const char *environment;
    StringList args;
    bool prune;
    const char *activate;
    const char *installer;
} ProjectSpec;

#define FIELD_PROJECT                                                                              \
    FIELD(ProjectSpec, project, FIELD_PATH, .flags = FIELD_REQUIRED,                               \
          .help = "The project's folder on the host.")
#define FIELDS_PROJECT_SELECTION                                                                   \
    FIELD(ProjectSpec, extras, FIELD_TEXT, .flags = FIELD_MANY,                                    \
          .help = "The project's extras to install, or `all`."),                                   \
        FIELD(ProjectSpec, groups, FIELD_TEXT, .flags = FIELD_MANY,                                \
              .help = "Dependency groups to install beside the default ones, or `all`."),          \
        FIELD(ProjectSpec, python, FIELD_TEXT,                                                     \
              .help = "A version such as 3.12, or an interpreter's path. By default the project "  \
                      "decides.")
/* `command` is such as "uv sync". */
#define FIELDS_PROJECT_TOOL(command, installer_help)                                               \
    FIELD(ProjectSpec, args, FIELD_TEXT, .flags = FIELD_MANY,                                      \
          .help = "More arguments for `" command "`, one an item."),                               \
        FIELD(ProjectSpec, prune, FIELD_BOOL,                                                      \
              .help = "Whether to remove the packages that the lock does not ask for."),           \
        FIELD_ACTIVATE(ProjectSpec),                                                               \
        FIELD(ProjectSpec, installer, FIELD_INPUT, .stays_text = is_url, .help = (installer_help))

typedef enum {
    PROJECT_OTHER_FAILURE,
    PROJECT_STALE_LOCK,
    PROJECT_UNKNOWN_CHOICE, /* an extra, a group or an environment */
    PROJECT_CONFLICTING_CHOICES,
    PROJECT_TOOL_TOO_OLD,  /* the layer tries a newer one first */
    PROJECT_TOOL_MISMATCH, /* the same, where the project may also want an older one */
    /* The line has "ython 3.N" or "ython-3.N", or "exactly Python 3.N.M". The layer puts
     * conda-forge's on PATH first. */
    PROJECT_NO_PYTHON,
    PROJECT_FULL_DISK, /* the layer knows its signs */
} ProjectFailure;

/* A line of the tool's output that has `text` means that failure. */
typedef struct {
    const char *text;
    ProjectFailure failure;
} ProjectSign;

typedef struct {
    const char *name;
    const char *manifest;      /* a file name that will do in place of pyproject.toml, or NULL */
    const char *lock;          /* its file name */
    const char *folder;        /* the environment's in the root, or that of named ones */
    const char *least_version; /* an older tool on the host is passed over */
    const FactType *state;     /* {&script_NAME_state, .read = fact_read_text} */
    const Script *script;      /* NAME.sh */
    const Script *helper;      /* a Python file whose text comes before the options, or NULL */
    /* The words that the script's functions get. A change in them starts the tool again. */
    StringList (*options)(Arena *arena, const ProjectSpec *spec);
    const ProjectSign *signs; /* the first that fits counts; it ends with {0} */
    const char *const
        *own_flags; /* refused in `args`, since they would ignore or rewrite the lock */

    /* For a host with no tool that will do: one of these two. */
    const Program *program;
    const char *conda_spec; /* a package of conda-forge; `installer` is then micromamba's */
} ProjectTool;

/* For a kind's check. */
void check_project(Check *check, const ProjectTool *tool, const ProjectSpec *spec);
/* For a back end's `declare`. `in` knows the environment by the name of the project's folder. */
Declaration project_declaration(Arena *arena, const ProjectTool *tool, const ProjectSpec *spec,
                                const char *root);
/* A kind's whole plan. `root` is the folder of the lock: the project's, or its workspace's. */
int plan_project(Planner *planner, const ProjectTool *tool, const ProjectSpec *spec,
                 const char *root);
/* Adds `all` if the names are just "all", and else `each` and a name for every one. */
void project_add_choices(Arena *arena, const StringList *names, const char *each, const char *all,
                         StringList *words);

/* The packages that a project's lock has put in the environment, which pip may not replace. */
InstalledList project_dists(Arena *arena, const Environment *environment);

/* One run of the tool, from project_plan.c to project_run.c. */
typedef struct {
    const ProjectTool *tool;
    const ProjectSpec *spec;
    const Environment *environment;
    const char *root;
    const char *slot; /* the step's number among those that declare the environment */
    const char *key;  /* a digest of what the step asks for */
    StringList options;
    const PairList *tools; /* as fact_project_tools gives them */
    LateCheck gpu;
} ProjectRun;

int project_run(Task *task, const void *data, Error *error);
/* The arguments that both scripts start with. */
StringList project_arguments(Arena *arena, const ProjectRun *run);
