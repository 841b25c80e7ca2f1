#include "commands/trace/syscall_events.h"

#include "base/file/file.h"
#include "probe/dynamic_events.h"
#include "probe/temporary.h"
#include "system/host.h"
#include "system/tracefs.h"

/* The kernel takes a filter of at most a page. */
enum { LONGEST_FILTER = 3000 };

/* Only a call's exit records its stack. */
#define NO_STACK "/call-graph=no/"

typedef struct {
    Selection *selection;
    const SyscallEventOptions *options;
    SyscallTable *native, *compat;
    int tracefs;
    bool follows_descriptors;
} EventChooser;

static void select_events(const EventChooser *chooser, const char *events, const char *own_filter)
{
    const char *filters[] = {own_filter, chooser->options->filter};
    selection_add(chooser->selection,
                  (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(events)});
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (filters[i])
            selection_add(chooser->selection, (SelectionStep){.kind = STEP_FILTER,
                                                              .text = g_intern_string(filters[i])});
}

static bool is_needed(const EventChooser *chooser, const Syscall *syscall)
{
    return syscall_filter_has(chooser->options->calls, syscall) ||
           (chooser->follows_descriptors && syscall->fd_effect);
}

static bool number_is_needed(const EventChooser *chooser, u32 number)
{
    return is_needed(chooser, syscall_table_find(chooser->native, number)) ||
           is_needed(chooser, syscall_table_find(chooser->compat, number));
}

/* A tracepoint filter for the needed calls, which may admit others too. NULL if it would be too
 * long. */
static char *number_filter(const EventChooser *chooser)
{
    g_autoptr(GString) filter = g_string_new(NULL);
    g_string_printf(filter, "id >= %d", USUAL_SYSCALLS);
    for (u32 first = 0, end; first < USUAL_SYSCALLS; first = end + 1) {
        for (end = first; end < USUAL_SYSCALLS && number_is_needed(chooser, end);)
            end++;
        if (end == first + 1)
            g_string_append_printf(filter, "||id==%u", first);
        else if (end > first)
            g_string_append_printf(filter, "||(id>=%u&&id<%u)", first, end);
    }
    return filter->len <= LONGEST_FILTER ? g_strdup(filter->str) : NULL;
}

static bool any_needed_takes(const EventChooser *chooser, ArgumentFormat format)
{
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->native, number);
        if (is_needed(chooser, syscall) && syscall_takes(syscall, format))
            return true;
    }
    return false;
}

static bool has_string_field(int tracefs, const char *tracepoint)
{
    g_autoptr(GBytes) format = tracefs_read_event_file(tracefs, tracepoint, "format");
    return format && strstr(g_bytes_get_data(format, NULL), "__data_loc char[] __");
}

/* From Linux 6.19, a call's own tracepoint copies its strings. */
static bool select_string_tracepoints(const EventChooser *chooser)
{
    g_autoptr(GString) events = g_string_new(NULL);
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->native, number);
        if (!syscall_takes(syscall, AS_TEXT) || !is_needed(chooser, syscall))
            continue;
        const char *name = str_equal(syscall->name, "umount2") ? "umount" : syscall->name;
        g_autofree char *names =
            g_strdup_printf("syscalls:sys_enter_%s|syscalls:sys_enter_new%s", name, name);
        g_autofree char *found = tracefs_find_first(chooser->tracefs, names);
        if (found && has_string_field(chooser->tracefs, found))
            g_string_append_printf(events, events->len ? ",%s" NO_STACK : "%s" NO_STACK, found);
    }
    if (events->len)
        select_events(chooser, events->str, NULL);
    return events->len;
}

/* getname_flags returns a struct that starts with the kernel's copy of a path and the user's
 * pointer. Its callers may instead call a part that the compiler split off. */
static bool select_path_probe(const EventChooser *chooser)
{
    static const char *const functions[] = {"getname_flags", "getname_flags.part.0", "getname"};
    if (!dynamic_events_check(chooser->tracefs, PROBE_KERNEL, NULL))
        return false;
    Selection *selection = chooser->selection;
    selection->probes = selection->probes ?: temporary_probes_new();
    g_autofree char *arguments =
        g_strdup_printf("pathname=+0(+0($retval)):string uptr=+%zu($retval)", sizeof(long));
    ProbeDefinition probe = {
        .kind = PROBE_KERNEL, .is_return = true, .event = "vfs_getname", .arguments = arguments};
    g_autofree char *event = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        probe.place = functions[i];
        g_autofree char *added = temporary_probes_add(selection->probes, &probe, NULL);
        if (added && !event)
            event = g_strconcat(added, NO_STACK, NULL);
    }
    if (event)
        select_events(chooser, event, NULL);
    return event;
}

bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           RecordOptions *record, GError **error)
{
    g_autoptr(SyscallTable) native = syscall_table_new(host_machine(), false);
    g_autoptr(SyscallTable) compat = syscall_table_new(host_machine(), true);
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0)
        return false;
    EventChooser chooser = {.selection = selection,
                            .options = options,
                            .native = native,
                            .compat = compat,
                            .tracefs = tracefs};
    chooser.follows_descriptors = options->follows_descriptors && any_needed_takes(&chooser, AS_FD);
    g_autofree char *numbers =
        syscall_filter_is_set(options->calls) ? number_filter(&chooser) : NULL;
    select_events(&chooser, "raw_syscalls:sys_enter" NO_STACK ",raw_syscalls:sys_exit", numbers);
    if (str_equal(host_machine(), "x86_64"))
        record->sampling.user_registers |=
            BIT(CALL_CX) | BIT(CALL_SI) | BIT(CALL_DI) | BIT(CALL_IP);
    if (options->wants_strings && any_needed_takes(&chooser, AS_TEXT) &&
        !select_string_tracepoints(&chooser) && !select_path_probe(&chooser))
        record->measurement.warn("note: paths are shown as addresses, as capturing them takes "
                                 "Linux 6.19, or kprobes and root");
    return true;
}
