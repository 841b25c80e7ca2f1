/* A subcommand: an option table, and what to do with the result. */
#pragma once

#include "cli/options.h"
#include "ui/terminal.h"

#define PERCH_USAGE "perch [--no-pager] [--buildid-dir DIR] COMMAND [OPTION...]"
#define WORKLOAD_OPERANDS "[[--] COMMAND [ARGUMENT...]]"

enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

/* What `kvm` asks of the command that it runs. */
typedef struct {
    bool hides_host, hides_guests;
    const char *guest_kallsyms;
} Sides;

/* What every command is run with. */
typedef struct {
    const struct Command *command;
    char **command_line; /* all of perch's */
    char **words;        /* from the command's name on; after parsing, those that are not options */
    GPtrArray *given;    /* the long names of the options that were */
    void *settings;      /* for a subcommand: its family's, with the options before its name */
    const Sides *sides;  /* NULL unless `kvm` runs it */
    const GPtrArray *preferences;    /* ConfigFiles */
    const struct Command *preferred; /* the last that they were given to */
    Terminal terminal;
    bool is_watching;           /* running programs, whose files are theirs to change */
    char *_Atomic changed_file; /* says which of those did, while it was being read */
    int status; /* for when `run` returns without an error, or with one and a status of its own */
} Invocation;

typedef struct Command {
    const char *name;     /* a subcommand's starts with its family's, as in "sched map" */
    const char *operands; /* as the usage line shows them; NULL if it takes none */
    const char *summary;
    const Option *options;
    bool runs_a_command;
    bool (*run)(Invocation *invocation, GError **error);
    const struct Command *const *subcommands; /* if it is a family: each, then NULL */
} Command;

extern const Command command_record, command_report, command_top, command_annotate, command_script,
    command_diff, command_data, command_stat, command_list, command_test, command_evlist,
    command_buildid_list, command_buildid_cache, command_archive, command_inject, command_version,
    command_help, command_probe, command_trace, command_sched, command_lock, command_kmem,
    command_kvm, command_mem, command_c2c, command_config, command_check;

/* --clobber, for each command that writes a file. */
extern const Option clobber_options[];

/* Every command, then NULL. */
extern const Command *const commands[];

/* By its name, or by a start of it that no other has. */
const Command *command_find(const Command *const *list, const char *name, GError **error);

/* False if the command is to go no further: on an error, or after showing its help. */
bool invocation_parse(Invocation *invocation, void *settings, GError **error);

/* Parses a family's own options, and runs the subcommand that comes next. */
bool invocation_run_subcommand(Invocation *invocation, void *settings, GError **error);

/* For a family whose options are all its subcommands': they may come before the name, too. */
bool invocation_hand_over(Invocation *invocation, GError **error);

/* Whether any option in a list that has spaces between was given. */
bool invocation_has_any(const Invocation *invocation, const char *names);

/* What --clobber asks for. */
OutputFlags invocation_output_flags(const Invocation *invocation);

/* Publishes an output, unless an input changed while it was being read. */
bool invocation_publish(const Invocation *invocation, OutputFile *file, GError **error);

/* If the option `mode` was given, refuses those in such a list, or all but those. */
bool invocation_excludes(Invocation *invocation, const char *mode, const char *names,
                         GError **error);
bool invocation_allows_only(Invocation *invocation, const char *mode, const char *names,
                            GError **error);

/* Marks the error as one of usage. It is false. */
bool invocation_is_wrong(Invocation *invocation);
/* As fail, for such an error. */
#define fail_usage(invocation, error, ...) \
    (error_set(error, ERROR_INVALID, __VA_ARGS__), invocation_is_wrong(invocation))

/* Refuses any words beyond so many. */
bool invocation_limit_operands(Invocation *invocation, guint most, GError **error);

/* The last word of its name. */
const char *command_word(const Command *command);
/* What follows "usage: ". */
void command_write_usage(const Command *command, GString *out);
void command_write_help(const Command *command, GString *out);
void command_write_list(const Command *const *list, GString *out);
