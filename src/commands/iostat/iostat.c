/* `stat --iostat`, whose value is an operand here. */
#include "commands/stat/stat.h"

static bool is_selection(const char *word)
{
    return word && (str_equal(word, "list") ||
                    (strchr(word, ':') && !word[strspn(word, "0123456789abcdefABCDEF:,")]));
}

static bool run(Invocation *invocation, GError **error)
{
    char **rest = invocation->words + 1;
    g_autofree char *option =
        is_selection(*rest) ? g_strconcat("--iostat=", *rest++, NULL) : g_strdup("--iostat");
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, *invocation->words);
    g_ptr_array_add(words, option);
    do
        g_ptr_array_add(words, *rest);
    while (*rest++);
    invocation->words = (char **)words->pdata;
    return stat_run(invocation, error);
}

static const Example examples[] = {
    {"iostat list", "the root ports"},
    {"iostat -I 1000", "each second's traffic on all of them"},
    {"iostat 0000:17,0000:3a ./program", "two of them, while a program runs"},
    {0},
};

const Command command_iostat = {
    .name = "iostat",
    .operands = "[list | PORT,...] " WORKLOAD_OPERANDS,
    .summary = "Measure the traffic through each PCIe root port",
    .options = stat_options,
    .runs_a_command = true,
    .run = run,
    .examples = examples,
};
