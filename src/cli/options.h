/* A command's options, as one table that feeds the parser, --help, the manual and completion. */

#pragma once

#include "base/types.h"

/* `value` is NULL if the option takes none, or may take one and was given none. */
typedef bool OptionParser(void *target, const char *value, GError **error);

/* Offers a shell the values that an option or an operand can take. See completion.c. */
typedef struct Completion Completion;
typedef void Completer(const Completion *completion);
Completer complete_events, complete_metrics, complete_events_and_metrics, complete_sort_keys,
    complete_sample_fields, complete_numbers, complete_stack_methods;

typedef struct Option {
    char letter;       /* 0: none */
    const char *name;  /* NULL: none */
    const char *value; /* as help shows it; in [brackets] if optional; NULL if it takes none */
    const char *help;
    size_t offset;                /* of the target, in the command's settings */
    OptionParser *parse;          /* NULL: it is only listed in Invocation.given */
    const struct Option *include; /* a shared table to splice in; only `offset` is set with it */
    u64 mask;            /* for option_flag: the target is a u64, and these are its bits to set */
    Completer *complete; /* NULL: the shell offers file names */
    bool is_general;     /* every command has it, and its target is in the Invocation */
} Option;

/* A flag, a choice or a repeated option can also be turned off, with --no-NAME. */
OptionParser option_flag;          /* bool */
OptionParser option_choice;        /* Choice */
OptionParser option_choice_no;     /* Choice: sets CHOICE_NO */
OptionParser option_text;          /* const char * */
OptionParser option_count;         /* u64, from 1 */
OptionParser option_number;        /* u64, from 0 */
OptionParser option_percent;       /* double */
OptionParser option_repeated;      /* unsigned: how many times it was given */
OptionParser option_list;          /* GPtrArray *, of each value */
OptionParser option_words;         /* GStrv, from a list with commas */
OptionParser option_existing_path; /* const char * */
/* For an option that cannot change the result. The docs list these. */
OptionParser option_without_effect;
/* For an option of perf's that stays out. Help does not show it. */
OptionParser option_refused;

#define NO_EFFECT(name, value, reason)                                 \
    {                                                                  \
        0, name, value, "no effect: " reason, 0, option_without_effect \
    }

/* `advice` says why, and what to type instead. */
#define REFUSED(letter, name, value, advice)           \
    {                                                  \
        letter, name, value, advice, 0, option_refused \
    }

#define OPTIONS_END \
    {               \
        0           \
    }

/* A key of ~/.perfconfig that stands for one of a command's options. */
typedef struct ConfigKey {
    const char *name;
    const char *option;   /* the key's value is appended to it, as to "--sort=" */
    const char *on, *off; /* for a boolean key, in place of `option`; either may be NULL */
    const struct ConfigKey *include; /* in place of all the others: a shared table to splice in */
} ConfigKey;

typedef enum { OPTIONS_PARSED, OPTIONS_WANT_HELP, OPTIONS_WRONG } OptionsResult;

/* Where parsed options go. */
typedef struct {
    void *settings;
    void *invocation;
    GPtrArray *given; /* gets the long name of each, but for the general ones */
} OptionTargets;

/* `words` starts at the command's name, and is advanced to the first operand. With
 * `precedes_command`, that operand ends the options, and an optional value must be joined to its
 * option. */
OptionsResult options_parse(const Option *table, const OptionTargets *targets,
                            bool precedes_command, char ***words, GError **error);
/* Returns an array of Option, with the included tables spliced in and the refused left out. */
GArray *options_flatten(const Option *table);
bool option_has_optional_value(const Option *option);
bool option_can_be_negated(const Option *option);
/* "-s, --sort KEYS" */
void option_write_syntax(const Option *option, GString *out);
void options_write_help(const GArray *options, GString *out);

/* `word` may be NULL. */
bool word_asks_for_help(const char *word);
