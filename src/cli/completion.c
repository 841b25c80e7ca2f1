#include "cli/completion.h"

#include "base/text.h"
#include "cli/command.h"
#include "events/listing.h"
#include "fields/field.h"
#include "fields/script_fields.h"

#define EVENT_KINDS (~(BIT(LISTED_FORM) | METRIC_KINDS))
#define METRIC_KINDS (BIT(LISTED_METRIC) | BIT(LISTED_METRIC_GROUP))

typedef struct {
    const char *word; /* all that has been typed of it */
    const char *part; /* its end, which is being completed */
    GString *out;
} Offer;

static void offer(const Offer *to, const char *before, const char *name, const char *meaning)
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

static void offer_each(const Offer *to, char *names)
{
    g_auto(GStrv) each = g_strsplit(names, ", ", -1);
    for (char **name = each; *name; name++)
        offer(to, "", *name, NULL);
    g_free(names);
}

static void offer_listed(const Offer *to, u64 kinds)
{
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    g_autoptr(GArray) all = listing_collect(&sources, kinds & (BIT(LISTED_KIND_COUNT) - 1));
    FOR_EACH(Listed, listed, all) {
        offer(to, "", listed->name, listed->brief);
        if (listed->alias)
            offer(to, "", listed->alias, listed->brief);
    }
}

static bool takes(const Command *command, const char *name)
{
    g_autoptr(GArray) options = options_flatten(command->options);
    FOR_EACH(Option, option, options)
        if (g_strcmp0(option->name, name) == 0)
            return true;
    return false;
}

static void offer_values(Offer to, const Command *command, const Option *option)
{
    const char *name = option->name ?: "";
    for (const char *at = to.part; *at; at++)
        if (strchr(",{", *at) || (at == to.part && strchr("+-", *at)))
            to.part = at + 1;
    if (str_equal(name, "event") && takes(command, "filter"))
        offer_listed(&to, EVENT_KINDS);
    else if (str_equal(name, "metrics"))
        offer_listed(&to, METRIC_KINDS);
    else if (str_equal(name, "fields") && takes(command, "gen-script"))
        offer_each(&to, script_field_names());
    else if ((str_equal(name, "sort") || str_equal(name, "fields")) && takes(command, "percentage"))
        offer_each(&to, field_names());
    else if (str_equal(name, "call-graph") && takes(command, "freq"))
        offer_each(&to, g_strdup("live, fp, dwarf, lbr"));
}

/* The option whose value follows this word, or its equals sign. In -ge, it is the last. */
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
            bytes_equal_string((Bytes){(const u8 *)word + 2, size - 2}, option->name))
            return option;
    return NULL;
}

static void offer_options(const Offer *to, const GArray *options)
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

static void offer_commands(const Offer *to, const Command *const *list)
{
    for (; list && *list; list++)
        offer(to, "", command_word(*list), (*list)->summary);
}

static void complete_in(const Command *command, char *const *words, const Offer *to)
{
    g_autoptr(GArray) options = options_flatten(command->options);
    const Command *const *subcommands = command == &command_help ? commands : command->subcommands;
    for (; words[1]; words++) {
        const Option *option = strchr(*words, '=') ? NULL : option_before_value(options, *words);
        if (option && !words[2])
            return offer_values(*to, command, option);
        const Command *subcommand =
            !option && subcommands ? command_find(subcommands, *words, NULL) : NULL;
        if (subcommand)
            return complete_in(subcommand, words + 1, to);
        if (str_equal(*words, "--") ||
            (**words != '-' && command->runs_a_command && !str_equal(*words, "record")))
            return;
        words += option != NULL;
    }
    const char *equals = strchr(to->word, '=');
    const Option *option = equals ? option_before_value(options, to->word) : NULL;
    if (option)
        offer_values((Offer){to->word, equals + 1, to->out}, command, option);
    else if (*to->word == '-')
        offer_options(to, options);
    else if (command == &command_list)
        offer_listed(to, EVENT_KINDS | METRIC_KINDS);
    else
        offer_commands(to, subcommands);
}

void completion_write(char *const *words, GString *out)
{
    const char *word = *words ? words[g_strv_length((char **)words) - 1] : "";
    const Offer to = {word, word, out};
    while (*words && words[1] && **words == '-')
        words += str_equal(*words, "--buildid-dir") && words[2] ? 2 : 1;
    const Command *command = *words && words[1] ? command_find(commands, *words, NULL) : NULL;
    if (command)
        complete_in(command, words + 1, &to);
    else if (!*words || !words[1])
        offer_commands(&to, commands);
}
