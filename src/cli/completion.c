#include "cli/completion.h"

#include "base/text.h"
#include "events/listing.h"
#include "fields/field.h"

#define METRIC_KINDS (BIT(LISTED_METRIC) | BIT(LISTED_METRIC_GROUP))

struct Completion {
    const char *word; /* all that has been typed of the last word */
    const char *part; /* the end of `word` that is being completed */
    GString *out;
};

static void offer(const Completion *to, const char *before, const char *name, const char *meaning)
{
    g_autofree char *whole = g_strconcat(before, name, NULL);
    if (!g_str_has_prefix(whole, to->part))
        return;
    text_bytes(to->out, to->word, (size_t)(to->part - to->word));
    text_untrusted(to->out, whole);
    if (meaning)
        text_untrusted(g_string_append_c(to->out, '\t'), meaning);
    text_char(to->out, '\n');
}

/* Takes ownership of `names`, which are separated by ", ". */
static void offer_each(const Completion *to, char *names)
{
    g_auto(GStrv) each = g_strsplit(names, ", ", -1);
    for (char **name = each; *name; name++)
        offer(to, "", *name, NULL);
    g_free(names);
}

static void offer_listed(const Completion *to, u64 kinds)
{
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    g_autoptr(GArray) all = listing_collect(&sources, kinds & LISTED_USUALLY);
    FOR_EACH(ListedEvent, listed, all) {
        offer(to, "", listed->name, listed->brief);
        if (listed->alias)
            offer(to, "", listed->alias, listed->brief);
    }
}

void complete_events(const Completion *to)
{
    offer_listed(to, ~(BIT(LISTED_FORM) | METRIC_KINDS));
}

void complete_metrics(const Completion *to)
{
    offer_listed(to, METRIC_KINDS);
}

void complete_events_and_metrics(const Completion *to)
{
    offer_listed(to, ~BIT(LISTED_FORM));
}

void complete_sort_keys(const Completion *to)
{
    offer_each(to, field_names(FIELD_IN_REPORT));
}

void complete_sample_fields(const Completion *to)
{
    offer_each(to, field_names(FIELD_IN_SCRIPT));
}

void complete_numbers(const Completion *to)
{
    offer_each(to, field_names(FIELD_AS_NUMBER));
}

void complete_stack_methods(const Completion *to)
{
    offer_each(to, g_strdup("live, fp, dwarf, lbr"));
}

/* Completes the last item of a list such as "cs,task-c", "{cpu-cl" or "+srcl". */
static void offer_values(Completion to, const Option *option)
{
    for (const char *at = to.part; *at; at++)
        if (strchr(",{", *at) || (at == to.part && strchr("+-", *at)))
            to.part = at + 1;
    if (option->complete)
        option->complete(&to);
}

/* The option whose value follows this word or its equals sign. In a cluster such as -ge, that is
 * the last letter. */
static const Option *option_before_value(const GArray *options, const char *word)
{
    const size_t size = strcspn(word, "=");
    if (word[0] != '-' || size < 2)
        return NULL;
    for (const char *letter = word + 1; word[1] != '-' && *letter; letter++)
        FOR_EACH(Option, option, options)
            if (option->letter == *letter && option->value)
                return letter[1] || option_has_optional_value(option) ? NULL : option;
    FOR_EACH(Option, option, options)
        if (option->name && option->value && word[1] == '-' &&
            (word[size] || !option_has_optional_value(option)) &&
            bytes_equal_string(bytes_of((const u8 *)word + 2, size - 2), option->name))
            return option;
    return NULL;
}

static void offer_options(const Completion *to, const GArray *options)
{
    FOR_EACH(Option, option, options) {
        if (option->name)
            offer(to, "--", option->name, option->help);
        if (option_can_be_negated(option) && g_str_has_prefix(to->part, "--no"))
            offer(to, "--no-", option->name, NULL);
        if (option->letter && str_equal(to->part, "-"))
            offer(to, "-", (const char[]){option->letter, '\0'}, option->help);
    }
    offer(to, "--", "help", "show the examples and the options");
}

static void offer_commands(const Completion *to, const Command *const *list)
{
    for (; list && *list; list++)
        offer(to, "", command_word(*list), (*list)->summary);
}

static void complete_in(const Command *const *commands, const Command *command, char *const *words,
                        const Completion *to)
{
    g_autoptr(GArray) options = options_flatten(ALL_OPTIONS_OF(command));
    const Command *const *subcommands =
        command->operands_are_commands ? commands : command->subcommands;
    for (; words[1]; words++) {
        const Option *option = strchr(*words, '=') ? NULL : option_before_value(options, *words);
        if (option && !words[2])
            return offer_values(*to, option);
        const Command *subcommand =
            !option && subcommands ? command_find(subcommands, *words, NULL) : NULL;
        if (subcommand)
            return complete_in(commands, subcommand, words + 1, to);
        if (str_equal(*words, "--") ||
            (**words != '-' && command->runs_a_command && g_strcmp0(*words, command->verb) != 0))
            return;
        words += option != NULL;
    }
    const char *equals = strchr(to->word, '=');
    const Option *option = equals ? option_before_value(options, to->word) : NULL;
    if (option)
        offer_values((Completion){.word = to->word, .part = equals + 1, .out = to->out}, option);
    else if (*to->word == '-')
        offer_options(to, options);
    else if (command->complete_operand)
        command->complete_operand(to);
    else
        offer_commands(to, subcommands);
}

void completion_write(const Command *const *commands, char *const *words, GString *out)
{
    const char *word = *words ? words[g_strv_length((char **)words) - 1] : "";
    const Completion to = {.word = word, .part = word, .out = out};
    while (*words && words[1] && **words == '-')
        words += str_equal(*words, "--buildid-dir") && words[2] ? 2 : 1;
    const Command *command = *words && words[1] ? command_find(commands, *words, NULL) : NULL;
    if (command)
        complete_in(commands, command, words + 1, &to);
    else if (!*words || !words[1])
        offer_commands(&to, commands);
}
