#include "commands/trace/syscall_filter.h"

#include "base/error.h"
#include "base/suggestion.h"
#include "events/parse/parse.h"
#include "events/syscalls/syscall_signature.h"
#include "system/host.h"

#include <fnmatch.h>

/* Whether the pattern stands for all the calls that take a path or other string. */
static bool is_group(const char *pattern)
{
    return str_equal(pattern, "file") || str_equal(pattern, "%file") ||
           str_equal(pattern, "string");
}

/* The names of this machine's calls and the usual ones of other machines, since a recording may be
 * from anywhere. */
static GPtrArray *known_names(void)
{
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    for (const char *const *signature = syscall_signatures; *signature; signature++)
        g_ptr_array_add(names, g_strndup(*signature, strcspn(*signature, " ")));
    for (int is_compat = 0; is_compat < 2; is_compat++) {
        g_autoptr(SyscallTable) table = syscall_table_new(host_machine(), is_compat);
        for (u32 number = 0; number < USUAL_SYSCALLS; number++)
            g_ptr_array_add(names, g_strdup(syscall_table_find(table, number)->name));
    }
    return names;
}

static bool names_a_call(const GPtrArray *names, const char *pattern)
{
    FOR_EACH_POINTER(char, name, names)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return is_group(pattern);
}

static bool check_event(const GPtrArray *names, const char *item, GError **error)
{
    g_auto(EventList) events;
    event_list_init(&events);
    if (strpbrk(item, ":/{") || event_list_try(&events, item))
        return true;
    Suggestion suggestion = {.typed = item};
    FOR_EACH_POINTER(char, name, names)
        suggestion_offer(&suggestion, name);
    g_autofree char *hint = suggestion_hint(&suggestion, "");
    return fail(error, ERROR_NOT_FOUND, "'%s' is neither a system call nor an event%s", item, hint);
}

/* The length of a list's first item. Commas inside an event's terms or a group do not end it. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (bool in_terms = false, in_group = false;
         text[length] && (text[length] != ',' || in_terms || in_group); length++) {
        in_terms ^= text[length] == '/';
        in_group = text[length] == '{' || (in_group && text[length] != '}');
    }
    return length;
}

static void add_pattern(GPtrArray **patterns, const char *pattern)
{
    *patterns = *patterns ?: POINTERS_FREED_BY(g_free);
    g_ptr_array_add(*patterns, g_strdup(pattern));
}

void syscall_filter_want(SyscallFilter *filter, const char *pattern)
{
    add_pattern(&filter->wanted, pattern);
}

char *syscall_filter_add(SyscallFilter *filter, const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = known_names();
    g_autoptr(GString) rest = g_string_new(NULL);
    list += g_str_has_prefix(list, "trace=") ? strlen("trace=") : 0; /* as strace has it */
    for (bool negates = false; *list; list += item_length(list), list += *list == ',') {
        g_autofree char *whole = g_strstrip(g_strndup(list, item_length(list)));
        const char *item = whole + strspn(whole, "\\!");
        negates |= item != whole;
        if (names_a_call(names, item)) {
            add_pattern(negates ? &filter->unwanted : &filter->wanted, item);
        } else if (*item) {
            if (!check_event(names, item, error))
                return NULL;
            if (item != whole)
                return fail_null(error, ERROR_INVALID,
                                 "'%s' cannot be left out, as it is not a system call", item);
            g_string_append_printf(rest, rest->len ? ",%s" : "%s", item);
        }
    }
    return g_strdup(rest->str);
}

void syscall_filter_clear(SyscallFilter *filter)
{
    g_clear_pointer(&filter->wanted, g_ptr_array_unref);
    g_clear_pointer(&filter->unwanted, g_ptr_array_unref);
}

static bool matches_any(const GPtrArray *patterns, const Syscall *syscall)
{
    FOR_EACH_POINTER(char, pattern, patterns)
        if (is_group(pattern) ? syscall_takes(syscall, AS_TEXT)
                              : fnmatch(pattern, syscall->name, 0) == 0)
            return true;
    return false;
}

bool syscall_filter_has(const SyscallFilter *filter, const Syscall *syscall)
{
    return (!filter->wanted || matches_any(filter->wanted, syscall)) &&
           !(filter->unwanted && matches_any(filter->unwanted, syscall));
}
