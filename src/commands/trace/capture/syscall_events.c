#include "commands/trace/capture/syscall_events.h"

#include "base/file/file.h"
#include "base/text.h"
#include "commands/trace/capture/copy_probes.h"
#include "commands/trace/capture/number_filter.h"
#include "events/syscalls/call_memory.h"
#include "system/host.h"
#include "system/tracefs.h"

/* Only a call's exit records its stack. */
#define NO_STACK "call-graph=no,"
#define WRITES "write pwrite64"

typedef struct {
    Selection *selection;
    const SyscallEventOptions *options;
    SyscallTable *tables[2]; /* the second is for 32-bit programs */
    int tracefs;
    bool follows_descriptors;
    bool tracepoints_copy_writes;
} EventChooser;

/* Each of the `terms` ends in a comma. */
static void select_event(const EventChooser *chooser, const char *event, const char *terms,
                         const char *own_filter)
{
    const char *filters[] = {own_filter, chooser->options->filter};
    /* `perf trace -i` finds an event by its name, which would otherwise include the terms. */
    g_autofree char *text = g_strdup_printf("%s/%sname='%s'/", event, terms, event);
    selection_add(chooser->selection,
                  (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(text)});
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (filters[i])
            selection_add(chooser->selection, (SelectionStep){.kind = STEP_FILTER,
                                                              .text = g_intern_string(filters[i])});
}

static bool is_shown(const EventChooser *chooser, const Syscall *syscall)
{
    return syscall_filter_has(chooser->options->calls, syscall);
}

static bool is_needed(const EventChooser *chooser, const Syscall *syscall)
{
    return is_shown(chooser, syscall) || (chooser->follows_descriptors && syscall->fd_effect);
}

static bool any_needed_takes(const EventChooser *chooser, ArgumentFormat format)
{
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->tables[0], number);
        if (is_needed(chooser, syscall) && syscall_takes(syscall, format))
            return true;
    }
    return false;
}

static bool any_is_shown(const EventChooser *chooser, const char *globs)
{
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->tables[0], number);
        if (is_shown(chooser, syscall) && text_matches_any(syscall->name, globs))
            return true;
    }
    return false;
}

/* From Linux 6.19, a call's own tracepoint copies its strings, or the start of what it writes. */
static bool select_own_tracepoint(const EventChooser *chooser, const Syscall *syscall)
{
    const char *name = str_equal(syscall->name, "umount2") ? "umount" : syscall->name;
    g_autofree char *names =
        g_strdup_printf("syscalls:sys_enter_%s|syscalls:sys_enter_new%s", name, name);
    g_autofree char *found = tracefs_find_first(chooser->tracefs, names);
    g_autoptr(GBytes) format =
        found ? tracefs_read_event_file(chooser->tracefs, found, "format") : NULL;
    const bool copies = format && strstr(g_bytes_get_data(format, NULL), "__data_loc char[] __");
    if (copies)
        select_event(chooser, found, NO_STACK, NULL);
    return copies;
}

static bool select_probe(const EventChooser *chooser, CopyKind kind)
{
    g_autofree char *event = copy_probe_add(chooser->selection, chooser->tracefs, kind);
    if (event)
        select_event(chooser, event, NO_STACK, NULL);
    return event;
}

static bool select_paths(const EventChooser *chooser)
{
    bool has_any = false;
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->tables[0], number);
        if (syscall_takes(syscall, AS_TEXT) && is_needed(chooser, syscall))
            has_any |= select_own_tracepoint(chooser, syscall);
    }
    return has_any || select_probe(chooser, COPY_PATHS);
}

/* These copy memory wherever it is, and not only on the stack. */
static void select_buffers(EventChooser *chooser)
{
    static const char *const calls[COPY_KINDS] = {
        [COPY_WRITTEN] = WRITES,
        [COPY_SENT] = "send sendto",
        [COPY_READ] = "read pread64 recv recvfrom",
        [COPY_STATUS] = "stat fstat lstat newfstatat statx",
        [COPY_GIVEN_ADDRESS] = "connect bind",
        [COPY_RETURNED_ADDRESS] = "accept accept4 getpeername getsockname recvfrom"};
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        const Syscall *syscall = syscall_table_find(chooser->tables[0], number);
        if (is_shown(chooser, syscall) && text_matches_any(syscall->name, WRITES))
            chooser->tracepoints_copy_writes |= select_own_tracepoint(chooser, syscall);
    }
    for (CopyKind kind = COPY_WRITTEN + chooser->tracepoints_copy_writes; kind < COPY_KINDS; kind++)
        if (any_is_shown(chooser, calls[kind]))
            select_probe(chooser, kind);
}

static bool needs_stack_copy(const EventChooser *chooser, const Syscall *syscall, Moment moment)
{
    return (moment == ON_ENTRY ? syscall->needs_entry_memory : syscall->needs_exit_memory) &&
           is_shown(chooser, syscall) &&
           !(chooser->tracepoints_copy_writes && text_matches_any(syscall->name, WRITES) &&
             syscall->is_32_bit == (sizeof(long) == sizeof(u32)));
}

/* A number may stand for another call in a 32-bit program, so the filters admit both. */
static void select_calls(const EventChooser *chooser, Moment moment, const char *plain_terms,
                         u64 copy_size)
{
    const char *event = moment == ON_ENTRY ? "raw_syscalls:sys_enter" : "raw_syscalls:sys_exit";
    NumberSet all = {.has_others = true}, plain = all, copying = {0};
    for (u32 number = 0; number < USUAL_SYSCALLS; number++) {
        for (size_t i = 0; i < G_N_ELEMENTS(chooser->tables); i++) {
            const Syscall *syscall = syscall_table_find(chooser->tables[i], number);
            all.has[number] |= is_needed(chooser, syscall);
            copying.has[number] |= copy_size && needs_stack_copy(chooser, syscall, moment);
        }
        plain.has[number] = all.has[number] && !copying.has[number];
    }
    g_autofree char *all_filter = number_filter(&all);
    if (number_set_is_empty(&copying))
        return select_event(chooser, event, plain_terms, all_filter);
    g_autofree char *terms = g_strdup_printf("stack-data=%" PRIu64 ",", copy_size);
    g_autofree char *plain_filter = number_filter(&plain);
    g_autofree char *copying_filter = number_filter(&copying);
    if (!chooser->options->splits_events || !plain_filter || !copying_filter)
        return select_event(chooser, event, terms, all_filter);
    select_event(chooser, event, plain_terms, plain_filter);
    select_event(chooser, event, terms, copying_filter);
}

bool syscall_events_select(Selection *selection, const SyscallEventOptions *options,
                           RecordOptions *record, GError **error)
{
    g_autoptr(SyscallTable) native = syscall_table_new(host_machine(), false);
    g_autoptr(SyscallTable) compat = syscall_table_new(host_machine(), true);
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0)
        return false;
    Selection copies = {.probes = selection->probes};
    EventChooser chooser = {
        .selection = &copies, .options = options, .tables = {native, compat}, .tracefs = tracefs};
    chooser.follows_descriptors = options->follows_descriptors && any_needed_takes(&chooser, AS_FD);
    if (options->wants_strings && any_needed_takes(&chooser, AS_TEXT) && !select_paths(&chooser))
        record->measurement.warn("note: paths are shown as addresses, as capturing them takes "
                                 "Linux 6.19, or kprobes and root");
    if (options->stack_copy_size)
        select_buffers(&chooser);

    /* The calls come first, as a recording's first event is its main one. */
    chooser.selection = selection;
    const u64 copy_size = host_arch(NULL) ? options->stack_copy_size : 0;
    select_calls(&chooser, ON_ENTRY, NO_STACK, copy_size);
    select_calls(&chooser, ON_EXIT, "", record->sampling.stacks.method ? 0 : copy_size);
    for (guint i = 0; copies.steps && i < copies.steps->len; i++)
        selection_add(selection, g_array_index(copies.steps, SelectionStep, i));
    selection->probes = copies.probes;
    selection_clear(&copies);
    if (str_equal(host_machine(), "x86_64"))
        record->sampling.user_registers |=
            BIT(CALL_CX) | BIT(CALL_SI) | BIT(CALL_DI) | BIT(CALL_IP);
    return true;
}
