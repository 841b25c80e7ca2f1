/* What a command consists of, and the state of one run of it. */
#pragma once

#include "cli/options.h"
#include "symbols/binary_identity.h"
#include "ui/terminal.h"

#define PERCH_USAGE "perch [--no-pager] [--buildid-dir DIR] COMMAND [OPTION...]"
#define WORKLOAD_OPERANDS "[[--] COMMAND [ARGUMENT...]]"

enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

/* Which side of a virtual machine `kvm` wants from the command that it runs. */
typedef struct {
    bool hides_host, hides_guests;
    GuestNaming naming;
} GuestOptions;

typedef struct Command Command;

/* One run of a command. */
typedef struct {
    const Command *command;
    const Command *const *commands; /* every top-level command, then NULL */
    char **command_line;            /* perch's whole argv */
    char **words;     /* from the command's name on; after parsing, only the operands */
    GPtrArray *given; /* the long names of the options that were given */
    void *settings;   /* for a subcommand: its family's, from the options before its name */
    const GuestOptions *guests;   /* NULL unless `kvm` runs the command */
    const GPtrArray *preferences; /* ConfigFiles */
    const Command *configured;    /* the last command that got its options from those files */
    unsigned verbosity; /* -v and -q, unless the command has a meaning of its own for them */
    bool is_quiet;
    Choice pages;
    Terminal terminal;
    bool is_measuring;          /* it measures running programs, which may change their own files */
    char *_Atomic changed_file; /* the message about the first such file that changed */
    int status;                 /* the exit status; if 0, an error from `run` makes it 1 */
} Invocation;

/* A line of --help and of the manual page. */
typedef struct {
    const char *words; /* what follows "perch " */
    const char *purpose;
    bool in_overview; /* perch(1) shows it too */
} Example;

/* All that perch knows about a command. The arrays end with a zeroed element. */
struct Command {
    const char *name;     /* a subcommand's starts with its family's, as in "sched map" */
    const char *operands; /* as the usage line shows them; NULL if it takes none */
    const char *summary;
    const Option *options;
    bool runs_a_command; /* the first operand starts a workload, and ends the options */
    bool (*run)(Invocation *invocation, GError **error);
    const Command *const *subcommands; /* only a family has them */

    /* The rest is for top-level commands. */
    const Example *examples;      /* its subcommands' too */
    const ConfigKey *config_keys; /* the keys of ~/.perfconfig that stand for its options */
    const char *aliases;          /* options that also select it, as in "--version -v" */
    const char *verb;             /* an operand that starts no workload, as in `stat record` */
    Completer *complete_operand;  /* NULL: the shell offers file names */
    bool operands_are_commands;
    bool ignores_config;      /* so that it works however broken ~/.perfconfig is */
    bool reads_live_binaries; /* a binary that changes under it costs a warning, not the result */
};

/* --clobber, for each command that writes a file. */
extern const Option clobber_options[];

/* -q and -v. A command lists them only to say what they do there. */
#define QUIET_OPTION(help)                                                                        \
    {                                                                                             \
        'q', "quiet", NULL, help, offsetof(Invocation, is_quiet), option_flag, .is_general = true \
    }
#define VERBOSE_OPTION(help)                                                          \
    {                                                                                 \
        'v', "verbose", NULL, help, offsetof(Invocation, verbosity), option_repeated, \
            .is_general = true                                                        \
    }

/* Those that come before the command's name. Their targets are in the Invocation. */
extern const Option leading_options[];

/* Those that every command has, unless it has its own by that name. */
extern const Option general_options[];
/* A table of a command's own options and the general ones. */
#define ALL_OPTIONS_OF(command) \
    ((const Option[]){{.include = (command)->options}, {.include = general_options}, OPTIONS_END})

/* Finds a command by its name, or by an unambiguous prefix. */
const Command *command_find(const Command *const *list, const char *name, GError **error);
/* The last word of the command's name. */
const char *command_word(const Command *command);
/* Writes what follows "usage: ". */
void command_write_usage(const Command *command, GString *out);
void command_write_help(const Command *const *commands, const Command *command, GString *out);
void command_write_list(const Command *const *list, GString *out);

/* Returns false if the command must stop: on an error, or after showing its help. */
bool invocation_parse(Invocation *invocation, void *settings, GError **error);

/* Parses a family's own options, and runs the subcommand that comes next. */
bool invocation_run_subcommand(Invocation *invocation, void *settings, GError **error);

/* For a family with no options of its own: runs the subcommand with all the options, including
 * those typed before its name. */
bool invocation_dispatch(Invocation *invocation, GError **error);

/* What prints the lines of -v, and what prints notes. Each may discard them. */
MessageFunction *invocation_explainer(const Invocation *invocation);
MessageFunction *invocation_notifier(const Invocation *invocation);

/* Whether any of the space-separated options was given. */
bool invocation_has_any(const Invocation *invocation, const char *names);

/* OUTPUT_CLOBBERS if --clobber was given. */
OutputFlags invocation_output_flags(const Invocation *invocation);

/* Publishes an output, unless an input changed while it was being read. */
bool invocation_publish(const Invocation *invocation, OutputFile *file, GError **error);

/* If the option `mode` was given, the first refuses the options in `names`, and the second refuses
 * all others. */
bool invocation_excludes(Invocation *invocation, const char *mode, const char *names,
                         GError **error);
bool invocation_allows_only(Invocation *invocation, const char *mode, const char *names,
                            GError **error);

/* Marks the error as a usage error. Returns false. */
bool invocation_mark_usage_error(Invocation *invocation);
/* As `fail`, for a usage error. */
#define fail_usage(invocation, error, ...) \
    (error_set(error, ERROR_INVALID, __VA_ARGS__), invocation_mark_usage_error(invocation))

/* Fails if there are more than `most` operands. */
bool invocation_limit_operands(Invocation *invocation, guint most, GError **error);
