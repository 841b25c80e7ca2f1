#include "hwtrace/itrace_options.h"

enum { USUAL_PERIOD = 100000, USUAL_BRANCH_COUNT = 64 };
#define LONGEST_PERIOD BIT(40)

/* Leaves `value` alone if there are no digits. */
static bool take_number(const char **text, u64 *value)
{
    if (!g_ascii_isdigit(**text))
        return false;
    *value = g_ascii_strtoull(*text, (char **)text, 10);
    return true;
}

static bool take(const char **text, const char *word)
{
    const bool is_next = g_str_has_prefix(*text, word);
    *text += is_next ? strlen(word) : 0;
    return is_next;
}

static bool take_period(ItraceOptions *options, const char **text, GError **error)
{
    options->instructions = true;
    if (!take_number(text, &options->period))
        return true;
    if (options->period > LONGEST_PERIOD)
        return fail(error, ERROR_INVALID, "the period is too long");
    options->unit = take(text, "i")   ? PERIOD_IN_INSTRUCTIONS
                    : take(text, "t") ? PERIOD_IN_TICKS
                                      : PERIOD_IN_NS;
    if (options->unit == PERIOD_IN_NS && !take(text, "ns"))
        options->period *= take(text, "ms") ? NS_PER_MS : take(text, "us") ? 1000 : 1;
    if (!options->period) {
        options->period = 1;
        options->unit = PERIOD_IN_INSTRUCTIONS;
    }
    return true;
}

static bool take_size(const char **text, u64 size, u32 most, u32 *result, GError **error)
{
    take_number(text, &size);
    *result = (u32)size;
    return (size && size <= most) ||
           fail(error, ERROR_INVALID, "the size after g or l must be from 1 to %u", most);
}

static bool take_error_flags(ItraceOptions *options, const char **text, GError **error)
{
    options->errors = true;
    for (; **text == '+' || **text == '-'; *text += 2) {
        const char flag = (*text)[1];
        if (flag != 'o' && flag != 'l')
            return fail(error, ERROR_INVALID, "e takes only -o and -l");
        *(flag == 'o' ? &options->hides_overflows : &options->hides_losses) = **text == '-';
    }
    return true;
}

static bool refuse(char letter, GError **error)
{
    static const struct {
        const char *letters, *reason;
    } refusals[] = {
        {"yA", "perch takes no cycle counts from a trace (i samples by time)"},
        {"GL", "perch adds nothing to other events' samples (use ig or il)"},
        {"q", "perch always decodes in full (leave it out)"},
        {"d", "perch writes no debug log (e shows each error)"},
        {"oI", "libipt does not decode those packets"},
        {"T", "perch uses CoreSight's timestamps whenever the recording says how"},
        {"fmMta", "Arm SPE's samples are of one event (see perch mem report)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (strchr(refusals[i].letters, letter))
            return fail(error, ERROR_UNSUPPORTED, "'%c' is not supported: %s", letter,
                        refusals[i].reason);
    return fail(error, ERROR_INVALID, "the letters are i, b, c, r, x, w, p, e, g, l, s and Z");
}

static bool take_letter(ItraceOptions *options, const char **text, GError **error)
{
    const char letter = *(*text)++;
    switch (letter) {
    case 'i':
        return take_period(options, text, error);
    case 'b':
        return options->branches = true;
    case 'c':
        return options->calls = true;
    case 'r':
        return options->returns = true;
    case 'x':
        return options->transactions = true;
    case 'w':
        return options->ptwrites = true;
    case 'p':
        return options->power = true;
    case 'Z':
        return options->ignores_times = true;
    case 'e':
        return take_error_flags(options, text, error);
    case 'g':
        return take_size(text, MOST_SYNTHESIZED_FRAMES, MOST_SYNTHESIZED_FRAMES,
                         &options->stack_depth, error);
    case 'l':
        return take_size(text, USUAL_BRANCH_COUNT, MOST_SYNTHESIZED_BRANCHES,
                         &options->branch_count, error);
    case 's':
        return take_number(text, &options->skipped) ||
               fail(error, ERROR_INVALID, "s needs the number of samples to skip");
    default:
        return letter == ',' || letter == ' ' || refuse(letter, error);
    }
}

static bool take_letters(ItraceOptions *options, const char *text, GError **error)
{
    while (*text)
        if (!take_letter(options, &text, error))
            return false;
    return true;
}

bool itrace_options_parse(ItraceOptions *options, const char *text, const char *usual,
                          GError **error)
{
    *options = (ItraceOptions){.period = USUAL_PERIOD};
    if (!take_letters(options, text, error))
        return false;
    const bool names_samples = options->instructions || options->branches || options->calls ||
                               options->returns || options->transactions || options->ptwrites ||
                               options->power || options->errors;
    options->fits_period = !names_samples;
    const bool has_stacks = options->stack_depth || options->branch_count;
    if (names_samples)
        return !has_stacks || options->instructions || options->transactions ||
               fail(error, ERROR_INVALID, "g and l add to samples of instructions (give i too)");
    options->instructions = has_stacks;
    return take_letters(options, has_stacks ? "e" : usual, error) &&
           take_letters(options, text, error);
}
