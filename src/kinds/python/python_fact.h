/* What a Python environment on the host holds, read from its directories alone. */
#pragma once

#include "envboot/facts.h"
#include "versions.h"

typedef struct {
    const char *name;
    const char *version; /* "" if its entry does not say */
    const char *build;   /* conda's */
    const char *entry;   /* in conda-meta or in site-packages */
    bool is_direct;      /* pip's: it came from a path or a URL */
} Installed;

typedef LIST_OF(Installed) InstalledList;

/* A conda package whose entry in site-packages is gone. */
typedef struct {
    Installed record;
    Installed dist;
} Orphan;

/* Text that does not apply is "". */
typedef struct {
    /* "conda" or "venv" for an environment; "system" for a Python that is in none; "occupied" if
     * something else is at the prefix; and "" if nothing is. */
    const char *layout;
    bool is_system;
    bool is_adopted; /* by a `python` step; adopted.sh says what `prefix` is then */
    const char *prefix;
    const char *python;
    const char *site;
    const char *tool;  /* the host's conda, mamba or micromamba */
    const char *root;  /* that tool's */
    const char *torch; /* as eb_python_torch prints it */
    StringList flags;  /* see python_env.sh */
    StringList receipts;

    InstalledList records; /* conda's */
    InstalledList dists;   /* in site-packages, whoever installed them */
    /* The names of those that came with an adopted image, or that a venv has from its base. */
    StringList image;
    StringList managed; /* the entries of an adopted system's that its package manager owns */
    /* Removed or replaced since envboot last changed the environment. */
    InstalledList lost_records;
    InstalledList lost_dists;
    LIST_OF(Orphan) orphans;
} PythonFact;

/* Before the `path` of a `python` step, which may be empty. */
#define IMAGE_PYTHON "image:"

/* `which` is a prefix, a conda name, an IMAGE_PYTHON, or "" for the python3 on PATH. `user` is as
 * for fact_ask. */
const PythonFact *fact_python(Planner *planner, const char *user, const char *which);
/* Reads the lines of python_env.sh, and passes over others. */
PythonFact *python_fact_from(Arena *arena, const char *text);
/* Looks again, between actions. */
const PythonFact *task_python_fact(Task *task, const PythonFact *before, Error *error);

/* What eb_python_enter takes: "" for a Python that has no activation. */
const char *python_to_enter(const PythonFact *host);
/* False if no Python is at the prefix. */
bool python_fact_exists(const PythonFact *host);
/* NULL if there is none of that name. */
const Installed *installed_named(const InstalledList *list, const char *name);
/* Whether conda's records meet a spec. */
Match conda_match_among(Arena *arena, const InstalledList *records, const char *text);
/* From NAME-VERSION-BUILD and one more extension. */
Installed installed_record(Arena *arena, const char *entry);
Installed installed_dist(Arena *arena, const char *entry);
/* " and 2 more" or "", to follow the name of the first. A conda package and the Python metadata of
 * its name count as one. */
const char *installed_others(Arena *arena, const InstalledList *list);
bool python_has_flag(const PythonFact *host, const char *flag);
bool python_has_same_packages(const PythonFact *one, const PythonFact *other);
/* What follows `start` and a space in a receipt; "" if that is all of it; NULL if there is none. */
const char *python_receipt(const PythonFact *host, const char *start);

/* Why the tool ("conda" or "pip") must be asked although no package is plainly missing, or NULL.
 * `key` names what is asked for, and `is_certain` says that the listing shows all of it. */
const char *python_reason_to_ask(Arena *arena, const PythonFact *host, const char *tool,
                                 const char *key, bool is_certain);
/* The name that pip knows a conda package by. */
const char *conda_to_pip_name(Arena *arena, const char *name);
