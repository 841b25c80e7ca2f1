#include "cli/shared_options/format_options.h"

const Option format_options[] = {
    {0, "csv", NULL, "print CSV", 0, option_flag, .mask = TABLE_CSV},
    {0, "json", NULL, "print JSON", 0, option_flag, .mask = TABLE_JSON},
    OPTIONS_END,
};

bool format_options_check(Invocation *invocation, const char *text_only, const char *not_in_csv,
                          GError **error)
{
    return invocation_excludes(invocation, "csv", "json", error) &&
           invocation_excludes(invocation, "json", text_only, error) &&
           invocation_excludes(invocation, "csv", text_only, error) &&
           invocation_excludes(invocation, "csv", not_in_csv, error);
}
