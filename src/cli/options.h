/* A command's options, as one table that feeds both the parser and --help. */
#pragma once

#include "base/types.h"

/* `value` is NULL if the option takes none, or may take one and was given none. */
typedef bool OptionParser(void *target, const char *value, GError **error);

typedef struct Option {
    char letter;       /* 0: none */
    const char *name;  /* NULL: none */
    const char *value; /* as help shows it; in [brackets] if optional; NULL if it takes none */
    const char *help;
    size_t offset; /* of the target, in the command's settings */
    OptionParser *parse;
    const struct Option *include; /* in place of all but `offset`: a shared table */
    u64 mask; /* for option_flag: the target is a u64, and these are its bits to set */
} Option;

/* A flag or a choice can also be turned off, with --no-NAME. */
OptionParser option_flag;          /* bool */
OptionParser option_choice;        /* Choice */
OptionParser option_against;       /* Choice: it says no */
OptionParser option_text;          /* const char * */
OptionParser option_count;         /* u64, from 1 */
OptionParser option_number;        /* u64, from 0 */
OptionParser option_percent;       /* double */
OptionParser option_repeated;      /* unsigned: how many times it was given */
OptionParser option_list;          /* GPtrArray *, of each value */
OptionParser option_words;         /* GStrv, from a list with commas */
OptionParser option_existing_path; /* const char * */
OptionParser option_noted;         /* no target: it is only among those that were given */
/* For an option that cannot change the result. The docs list these. */
OptionParser option_without_effect;

#define NO_EFFECT(name, value, reason)                                 \
    {                                                                  \
        0, name, value, "no effect: " reason, 0, option_without_effect \
    }

#define OPTIONS_END \
    {               \
        0           \
    }

typedef enum { OPTIONS_PARSED, OPTIONS_WANT_HELP, OPTIONS_WRONG } OptionsResult;

/*
 * `words` start with the command's name, and are left at the first that is not an option. With
 * `precedes_command`, that word ends the options, and an optional value must be joined to its
 * option. The long name of each option met is added to `given`.
 */
OptionsResult options_parse(const Option *table, void *settings, bool precedes_command,
                            char ***words, GPtrArray *given, GError **error);
/* Returns Options, with those of shared tables in their places. */
GArray *options_flatten(const Option *table);
bool option_has_optional_value(const Option *option);
bool option_can_be_negated(const Option *option);
/* "-s, --sort KEYS" */
void option_write_syntax(const Option *option, GString *out);
void options_write_help(const Option *table, GString *out);

/* Lists of options' or commands' names are one string, with spaces between. */
bool word_is_among(const char *word, const char *list);
/* `word` may be NULL. */
bool word_asks_for_help(const char *word);
