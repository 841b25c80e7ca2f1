#include "cli/options.h"

#include "base/error.h"
#include "base/quantity.h"
#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 32 };

/* The value that a switch gets for --no-NAME. Its address distinguishes it from a typed "no". */
static const char negated[] = "no";

bool option_flag(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    *(bool *)target = value != negated;
    return true;
}

bool option_choice(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    *(Choice *)target = value == negated ? CHOICE_NO : CHOICE_YES;
    return true;
}

bool option_choice_no(void *target, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    *(Choice *)target = CHOICE_NO;
    return true;
}

bool option_text(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    *(const char **)target = value;
    return true;
}

bool option_count(void *target, const char *value, GError **error)
{
    return g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT64, target, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a whole number above zero", value);
}

bool option_number(void *target, const char *value, GError **error)
{
    return g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT64, target, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a whole number", value);
}

bool option_percent(void *target, const char *value, GError **error)
{
    return percent_parse(value, target, error);
}

bool option_repeated(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    unsigned *count = target;
    *count = value == negated ? 0 : *count + 1;
    return true;
}

bool option_list(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(*(GPtrArray **)target, (char *)value);
    return true;
}

bool option_words(void *target, const char *value, G_GNUC_UNUSED GError **error)
{
    g_strfreev(*(GStrv *)target);
    *(GStrv *)target = g_strsplit(value, ",", -1);
    return true;
}

bool option_existing_path(void *target, const char *value, GError **error)
{
    *(const char **)target = value;
    return access(value, R_OK) == 0 ||
           fail(error, error_kind(errno), "cannot read %s: %s", value, g_strerror(errno));
}

bool option_without_effect(G_GNUC_UNUSED void *target, G_GNUC_UNUSED const char *value,
                           G_GNUC_UNUSED GError **error)
{
    return true;
}

bool option_refused(G_GNUC_UNUSED void *target, G_GNUC_UNUSED const char *value,
                    G_GNUC_UNUSED GError **error)
{
    return false;
}

/* An earlier option hides a later one's name or letter, so a command can redefine options of a
 * table that it includes. */
static void add_unless_hidden(GArray *options, Option option)
{
    FOR_EACH(Option, earlier, options) {
        if (option.name && earlier->name && str_equal(option.name, earlier->name))
            return;
        if (option.letter == earlier->letter)
            option.letter = 0;
    }
    g_array_append_val(options, option);
}

static void flatten(const Option *table, size_t base, GArray *options)
{
    for (; table->help || table->include; table++) {
        Option option = *table;
        option.offset += option.is_general ? 0 : base;
        if (option.include)
            flatten(option.include, option.offset, options);
        else
            add_unless_hidden(options, option);
    }
}

GArray *options_flatten(const Option *table)
{
    GArray *options = ARRAY_OF(Option);
    flatten(table, 0, options);
    for (guint i = options->len; i--;)
        if (g_array_index(options, Option, i).parse == option_refused)
            g_array_remove_index(options, i);
    return options;
}

bool option_has_optional_value(const Option *option)
{
    return option->value && (option->value[0] == '[' || option->parse == option_refused);
}

bool option_can_be_negated(const Option *option)
{
    return option->name && !g_str_has_prefix(option->name, "no-") &&
           (option->parse == option_flag || option->parse == option_choice ||
            option->parse == option_repeated);
}

/* Adds the options as getopt_long wants them. A long option's code holds its index, and whether it
 * is negated. */
static void add_for_getopt(const GArray *options, GString *letters, GArray *names)
{
    ARRAY_ADD(struct option, names, .name = "help", .val = 'h');
    int code = FIRST_LONG_CODE;
    FOR_EACH(Option, option, options) {
        int colons = !option->value                      ? no_argument
                     : option_has_optional_value(option) ? optional_argument
                                                         : required_argument;
        if (option->letter)
            g_string_append_printf(letters, "%c%.*s", option->letter, colons, "::");
        if (option->name)
            ARRAY_ADD(struct option, names, .name = option->name, .has_arg = colons, .val = code);
        if (option_can_be_negated(option)) {
            g_autofree char *name = g_strconcat("no-", option->name, NULL);
            ARRAY_ADD(struct option, names, .name = g_intern_string(name), .val = code + 1);
        }
        code += 2;
    }
}

static const Option *option_for_code(const GArray *options, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &g_array_index(options, Option, (code - FIRST_LONG_CODE) / 2);
    FOR_EACH(Option, option, options)
        if (option->letter == code)
            return option;
    return NULL;
}

static void explain_refusal(int code, const char *word, const GArray *names, GError **error)
{
    g_autofree char *typed = optopt && optopt < FIRST_LONG_CODE
                                 ? g_strdup_printf("-%c", optopt)
                                 : g_strndup(word, strcspn(word, "="));
    g_autoptr(GString) matches = g_string_new(NULL);
    FOR_EACH(struct option, name, names)
        if (g_str_has_prefix(typed, "--") && g_str_has_prefix(name->name, typed + 2))
            g_string_append_printf(matches, "%s--%s", matches->len ? ", " : "", name->name);
    if (code == ':')
        error_set(error, ERROR_INVALID, "%s needs a value", typed);
    else if (optopt >= FIRST_LONG_CODE)
        error_set(error, ERROR_INVALID, "%s takes no value", typed);
    else if (matches->len)
        error_set(error, ERROR_INVALID, "%s could be any of %s", typed, matches->str);
    else
        error_set(error, ERROR_INVALID, "the option %s is not supported", typed);
}

static bool apply(const Option *option, const OptionTargets *targets, const char *value,
                  GError **error)
{
    void *target =
        (u8 *)(option->is_general ? targets->invocation : targets->settings) + option->offset;
    if (option->parse == option_refused)
        return fail(error, ERROR_UNSUPPORTED, "not supported: %s", option->help);
    if (option->name && option->parse != option_without_effect && !option->is_general)
        g_ptr_array_add(targets->given, (char *)option->name);
    if (!option->mask)
        return !option->parse || option->parse(target, value, error);
    u64 *bits = target;
    *bits = value == negated ? *bits & ~option->mask : *bits | option->mask;
    return true;
}

OptionsResult options_parse(const Option *table, const OptionTargets *targets,
                            bool precedes_command, char ***words, GError **error)
{
    g_autoptr(GArray) options = ARRAY_OF(Option);
    flatten(table, 0, options);
    g_autoptr(GString) letters = g_string_new(precedes_command ? "+:h" : ":h");
    g_autoptr(GArray) names = g_array_new(true, true, sizeof(struct option));
    add_for_getopt(options, letters, names);
    char **argv = *words;
    const int argc = (int)g_strv_length(argv);

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters->str, (struct option *)names->data,
                                       NULL)) != -1;) {
        if (code == 'h')
            return OPTIONS_WANT_HELP;
        const Option *option = option_for_code(options, code);
        if (!option) {
            explain_refusal(code, argv[optind - 1], names, error);
            return OPTIONS_WRONG;
        }
        const char *value = code >= FIRST_LONG_CODE && code % 2 ? negated : optarg;
        const bool is_optional = option_has_optional_value(option);
        if (is_optional && value && value[0] == '=') /* as in cargo flamegraph's -z=3 */
            value++;
        else if (is_optional && !value && !precedes_command && argv[optind] && *argv[optind] != '-')
            value = argv[optind++];
        if (!apply(option, targets, value, error)) {
            if (code < FIRST_LONG_CODE)
                g_prefix_error(error, "-%c: ", code);
            else
                g_prefix_error(error, "--%s: ", option->name);
            return OPTIONS_WRONG;
        }
    }
    *words = argv + optind;
    return OPTIONS_PARSED;
}

void option_write_syntax(const Option *option, GString *out)
{
    if (option->letter)
        g_string_append_printf(out, "-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        g_string_append_printf(out, "--%s", option->name);
    if (option->value)
        g_string_append_printf(out, "%s%s", g_str_has_prefix(option->value, "[=") ? "" : " ",
                               option->value);
}

void options_write_help(const GArray *options, GString *out)
{
    FOR_EACH(Option, option, options) {
        size_t start = out->len;
        option_write_syntax(option, g_string_append(out, option->letter ? "  " : "      "));
        if (out->len - start >= HELP_COLUMN - 1) {
            text_char(out, '\n');
            start = out->len;
        }
        text_align(out, start, -HELP_COLUMN);
        g_string_append_printf(out, "%s\n", option->help);
    }
}

bool word_asks_for_help(const char *word)
{
    return word && text_list_has("-h --help", " ", word);
}
