/* A recipe: its steps, secrets, tasks and other maps, and what they may know of a host. It is
 * loaded once, checked before any connection, and then read by all hosts' threads.
 *
 * Steps stay YAML nodes, since their values may depend on the host. They are decoded once with
 * stand-ins, to find every error up front, and again on each host. */
#pragma once

#include "envboot/kind.h"

enum {
    STEP_LIMIT = 50000,
    INCLUDE_DEPTH_LIMIT = 16,
};

typedef struct {
    bool exists;
    const char *name;
    uint32_t uid;
    uint32_t gid;
    const char *home;
    uint32_t umask; /* that its steps run with */
} Account;

/* What a host says of itself in its greeting. */
typedef struct {
    const char *os; /* os-release's ID, or "macos" */
    /* Its ID_LIKE, VERSION_ID and VERSION_CODENAME. Each is NULL or "" where there is none. */
    const char *os_like;
    const char *os_version;
    const char *codename;
    bool is_linux;
    const char *arch; /* "x86_64", "aarch64", or what uname says */
    bool in_container;
    const struct Target *target; /* by which it was reached */
    Account login;
    Map probed;      /* from the name of each probe that was asked to its ProbeResult */
    PairList values; /* what those found, and then what steps have exported; the last counts */
} HostFacts;

typedef struct {
    const void *data;   /* the probe's own */
    const Error *error; /* why a recipe cannot use the probe's values, or NULL */
    bool may_change;    /* so it is asked again after a step has changed the host */
} ProbeResult;

/* Facts that take a host time, and so come with its greeting only if the recipe uses them. An area
 * of kinds defines `const Probe probe_NAME = {`; the Makefile finds it. */
struct Probe {
    const char *name;     /* also a fact of `when`, whose value is "true" or "false" */
    bool has_only_values; /* it is no such fact */
    /* For `host.NAME`: each name, and its value where nothing was asked. It ends with {0}. */
    const Pair *values;
    const struct Script *script;
    /* Reads what the script printed, and adds the values, and that of `name`, to the host's. */
    ProbeResult (*read)(Arena *arena, Bytes printed, HostFacts *host);
};

/* NULL-terminated. */
extern const Probe *const all_probes[];
/* Bit N stands for all_probes[N]. */
typedef uint32_t ProbeSet;
ProbeSet probe_bit(const Probe *probe);

/* The variables of one recipe file, as one `include` uses it; or the one item of a loop. */
typedef struct VarTable {
    const struct VarTable *parent; /* the including file's; NULL for the recipe itself */
    const Node *declared;          /* the file's `vars`, or NULL */
    const Node *passed;            /* the include's `vars`, which are read in the parent */
    bool is_personal;              /* of personal.yaml, or of a file that it includes */
    const struct Loop *loop;       /* or NULL */
    size_t position;               /* of the item in the loop */
} VarTable;

typedef struct Step {
    const Kind *kind;
    size_t index; /* from 1, within `local` or `steps`, with includes written out */
    const Node *node;
    const Node *body; /* the value of the kind's key */
    const VarTable *vars;
    const Node *default_sudo;       /* of the file that it is in, or NULL */
    const struct Step *included_by; /* whose options it inherits */
    /* Stays the same while the step keeps its name or, with none, its text before substitution. */
    const char *identity;
    const char *meaning; /* a digest of what it says, whichever file and form it is written in */
    size_t repeat;       /* how many earlier steps say the same as it does */
    bool is_personal;    /* from personal.yaml */
    bool selected;       /* by --tags and --skip-tags; set by recipe_check */
    ProbeSet probes;     /* whose facts it uses; set by recipe_check */
} Step;

/* `local` or `steps`. What is below `steps` here is filled by recipe_check. */
typedef struct {
    bool is_local;
    LIST_OF(Step) steps;
    StringList secrets;                 /* that its selected steps use */
    StringList sudo_users;              /* that its selected steps run as */
    ProbeSet probes;                    /* whose facts its selected steps use */
    const struct HeadStart *head_start; /* the first that they ask for, or NULL */
} Section;

typedef struct Lockfile Lockfile;

/* What a host gives to substitutions and to `when`. */
typedef struct {
    const char *name;
    const char *group; /* the recipe's name for the range or list that it came from, or NULL */
    StringList groups; /* its `groups` */
    size_t index;
    const Node *vars[2];    /* from the personal file and from the recipe; either may be NULL */
    const HostFacts *facts; /* NULL before the connection */
} HostScope;

typedef LIST_OF(HostScope) HostScopes;

/* True if `name` is that of the host, of its range or list, or of one of its groups. */
bool host_is_called(const HostScope *host, const char *name);

/* The hosts that `fleet.NAME` is about. Any thread may call the functions. */
typedef struct Fleet {
    size_t size;
    /* The first one's address, as the others reach it; NULL on failure. */
    const char *(*find_head)(struct Fleet *fleet, Error *error);
    /* Appends those of a group, or with NULL all, in order and without their facts. */
    int (*list)(struct Fleet *fleet, const char *group, Arena *arena, HostScopes *hosts,
                Error *error);
    /* The facts of one of a group's hosts, with those of the probes; NULL on failure. It connects
     * to all of the group's hosts that have not told these yet. */
    const HostFacts *(*find_facts)(struct Fleet *fleet, const char *group, const HostScope *host,
                                   ProbeSet probes, Error *error);
    /* Each visit tells of its login, and then of the greeting, with NULL if there was none. */
    void (*expect_greeting)(struct Fleet *fleet, const HostScope *host);
    void (*take_greeting)(struct Fleet *fleet, const HostScope *host, const HostFacts *facts);
} Fleet;

struct Recipe {
    Arena *arena;
    const char *path;
    const char *directory;
    const char *name;
    const Node *root;
    const char *personal_path; /* a.local.yaml, for a.yaml */
    const Node *personal;      /* its root, or NULL */
    const char *lock_path;     /* a.lock, for a.yaml */
    Lockfile *lock;            /* the one to follow, or that is being made; or NULL */
    Fleet *fleet;              /* NULL where there are no hosts, as in a bake */
    bool baking;               /* the steps are for an image */
    VarTable vars;
    PairList overrides;    /* --var */
    StringList var_names;  /* declared anywhere */
    StringList files;      /* the recipe and all that it includes */
    StringList host_names; /* of its hosts and their groups, and of those that -H adds; or none */
    StringList secret_names;
    Map secrets;
    Section local;
    Section steps;
};

/* The keys that a step may have beside its kind. */
typedef struct {
    const char *name;
    const char *sudo; /* after step_read_options: a user, or NULL for the login user */
    const Node *when;
    StringList tags;
    PairList env;
    PairList env_without_secrets; /* set by step_read_options */
    const char *in;
    double timeout; /* 0 for none */
    uint32_t retries;
    bool once;
    const Node *each;
    /* These two are not inherited, and `creates` has a stand-in for `~`; see step_read_guard. */
    const char *creates;
    const char *unless;
} StepOptions;

/* The spec of the `include` kind, which the loader writes out. */
typedef struct {
    const char *file;
    const Node *vars;
} IncludeSpec;

extern const Field recipe_fields[];
extern const Field step_option_fields[];
extern const Field secret_fields[];
StringList when_fact_names(Arena *arena);

const Kind *kind_named(const char *name);
/* The first step of that kind, or NULL. */
const Step *section_first(const Section *section, const Kind *kind);
/* True if the recipe gives the field by name: for a flag whose absence means "leave it". */
bool step_gives(const Step *step, const char *field);

/* Reads the recipe, its personal file and its includes. Returns NULL only if there is nothing to
 * check further; errors are in `diagnostics` either way. */
Recipe *recipe_load(Arena *arena, const char *path, const PairList *overrides,
                    Diagnostics *diagnostics);

/* Appends the steps of ~/.config/envboot/personal.yaml, if there is one, to the recipe's `steps`.
 * Those that are for other recipes, or for none of the named hosts, are left out. */
void recipe_add_personal(Recipe *recipe, const StringList *host_names, Diagnostics *diagnostics);

typedef struct {
    StringList tags;
    StringList skip_tags;
    bool skips_personal;
    const Kind *only_kind; /* selects no step of another kind; or NULL */
    bool only_refreshing;  /* selects no step of a kind without `refreshes` */
    /* Nothing will run, so a variable that has no value yet is no error. */
    bool only_validating;
    /* `local` is done, so every input file must be there by now. */
    bool local_has_run;
} CheckOptions;

/* Decodes every step for each of the hosts (or for none, if there are none), and selects steps. */
void recipe_check(Recipe *recipe, const HostScope *hosts, size_t host_count,
                  const CheckOptions *options, Diagnostics *diagnostics);

/* Reads the secrets that a section uses, and has them masked. With `only_variables`, files and
 * commands are left for later, since `local` may yet provide them. */
void recipe_read_secrets(const Recipe *recipe, const Section *section, bool only_variables,
                         Diagnostics *diagnostics);
/* The value that recipe_read_secrets read. NULL for one that is unread, or optional and missing. */
const char *secret_value(const Recipe *recipe, const char *name);
/* A secret that is not text has a value that stands for its bytes, and may go only into a field
 * with FIELD_BINARY_SECRET. This gives what such a field's text stands for, which is mostly itself.
 * It fails if the text has anything beside a binary secret. */
int secret_bytes(const Recipe *recipe, const char *text, Bytes *bytes, Error *error);
/* The files that the recipe's secrets come from. */
StringList secret_files(Arena *arena, const Recipe *recipe);

/* One step on one host. The functions below fail with the step's first problem, and its place. */
typedef struct {
    Arena *arena;
    const Recipe *recipe;
    const Step *step;
    const HostScope *host;
    bool used_secret; /* out */
} StepReader;

/* What output calls the step: its name, or the value of its first field. */
const char *step_title(const StepReader *reader);
/* What tells the step from its neighbours in `section` that have the same `title`, or NULL. */
const char *step_difference(const StepReader *reader, const Section *section, const char *title);
/* Whether its `when`, and that of the includes around it, holds. */
int step_applies(StepReader *reader, bool *applies, Error *error);
/* False if the host's own list for `each` is too short for this repetition of the step. */
bool step_has_item(const StepReader *reader);
/* "creates" or "unless": the step's own option of that name, unless its kind takes it as a field.
 */
bool step_has_guard(const Step *step, const char *name);
/* The value of such an option. Returns NULL on failure. */
const char *step_read_guard(StepReader *reader, const char *name, const char *home,
                            const char *base, Error *error);
int step_read_options(StepReader *reader, StepOptions *options, Error *error);
/* `home` and `base` are where `~` and relative paths lead. Returns NULL on failure. */
const void *step_read_spec(StepReader *reader, const char *home, const char *base, Error *error);
/* The same with stand-ins for secrets, which need not have been read. */
const void *step_read_spec_without_secrets(StepReader *reader, const char *home, const char *base,
                                           Error *error);
int step_expand_template(StepReader *reader, const char *path, Bytes *expanded, Error *error);

/* Where steps leave secrets and private keys. A bake removes them before it takes the image, and
 * the keys of `local` are offered to hosts first. */
struct Traces {
    /* For a kind's `traces` function: the step, whose `used_secret` is about its spec. */
    StepReader reader;
    const char *home; /* of the step's user */
    PairList secrets; /* to look for, by name */
    /* What that function adds to, in the reader's arena. */
    StringList files; /* that hold a secret */
    PairList lines;   /* a file, and text in it whose lines hold a secret */
    StringList keys;  /* paths of private keys */
};

/* True if `text`, which may be NULL, has one of the secrets in it. */
bool traces_match(const Traces *traces, const char *text);
/* The traces of the `steps` that ran on a host. `homes` has those of the users that `sudo` names.
 */
int recipe_traces(Arena *arena, const Recipe *recipe, const HostScope *host, const PairList *homes,
                  Traces *traces, Error *error);
/* The private keys that the `local` steps make, selected or not. They may not exist yet. */
StringList recipe_local_keys(const Recipe *recipe);

/* Reads the maps of a recipe that are no steps, such as `bake`, by field tables. */
typedef struct {
    const Recipe *recipe;
    /* Nothing will run, so a variable with no value yet is no error, and gives a stand-in. */
    bool only_validating;
    Diagnostics *diagnostics;
} SectionReader;

typedef struct {
    const char *name; /* for messages, such as "bake" */
    const Field *fields;
    bool has_shorthand;
    /* Optional, as a kind's is. It may read a FIELD_ANY or FIELD_MAP member with check_read_map. */
    void (*check)(Check *check, void *spec);
} MapShape;

/* Fills `spec`, in the recipe's arena. `vars` and `env` are substituted; a FIELD_PATH is one on the
 * controller, from the recipe's directory. `node` may be NULL. Returns -1 after a diagnostic. */
int section_read_map(const SectionReader *reader, const MapShape *shape, const Node *node,
                     void *spec);
/* The same for a map within the one that is being checked. */
int check_read_map(Check *check, const MapShape *shape, const Node *node, void *spec);

/* One of a recipe's `tasks`: named commands for `envboot run`. */
typedef struct {
    const char *command;
    const char *cwd; /* or NULL */
    const char *in;  /* or NULL */
    PairList env;
    StringList ports;
    bool distributed;
} TaskSpec;

extern const Field task_fields[];

/* True for what may name a task, or any other run. */
bool is_run_name(const char *name);
#define RUN_NAME_RULE "Use up to 64 letters, digits, `_`, `-` and `.`, the first a letter or digit."

StringList task_names(Arena *arena, const Recipe *recipe);

/* Decodes a task with stand-ins for secrets and the host's facts. `needs` learns which of those it
 * uses. Without `needs` it will not run, so a variable with no value yet is no error. */
void task_check(const Recipe *recipe, const char *name, const HostScope *host, Section *needs,
                Diagnostics *diagnostics);
/* The task as task_check sees it, for what must be known before the connection. */
TaskSpec task_preview(Arena *arena, const Recipe *recipe, const char *name, const HostScope *host);
/* Checks the names, and each task as one that will not run. */
void tasks_check(const Recipe *recipe, const HostScope *host, Diagnostics *diagnostics);

/* `home` is where `~` and relative paths lead. */
int task_read(Arena *arena, const Recipe *recipe, const char *name, const HostScope *host,
              const char *home, TaskSpec *task, Error *error);
