#include "fields/place_text.h"

#include "base/text.h"

void comm_write(const char *comm, i32 tid, GString *out)
{
    if (comm) {
        text_add(out, comm);
    } else {
        text_char(out, ':');
        text_signed(out, tid, 0);
    }
}

const char *wait_kind_name(WaitKind kind)
{
    return kind == WAIT_ASLEEP ? "sleeping" : kind == WAIT_FOR_CPU ? "runnable" : "running";
}

void place_write_file(const Place *place, bool full_path, GString *out)
{
    const char *file = place->scope.file ?: "[unknown]";
    const char *slash = strrchr(file, '/');
    text_add(out, full_path ? file : place->names.file ?: slash ? slash + 1 : file);
}

void place_write_offset(const Place *place, GString *out)
{
    g_string_append_printf(out, "%s[%" PRIx64 "]", place_binary_name(place),
                           frame_shown_offset(place->frame));
}

void place_write_line(const Place *place, bool full_path, GString *out)
{
    const Symbol *function = location_function(place->location);
    if (place->scope.file) {
        place_write_file(place, full_path, out);
        text_char(out, ':');
        text_unsigned(out, place->scope.line, 0);
    } else if (function) {
        text_add(out,
                 function == place->scope.symbol ? place_function_name(place) : function->name);
        text_char(out, '+');
        text_unsigned(out, place_symbol_offset(place), 0);
    } else {
        place_write_offset(place, out);
    }
}

void place_write_function_and_line(const Place *place, GString *out)
{
    if (place->scope.symbol)
        text_add(out, place_function_name(place));
    else
        place_write_offset(place, out);
    if (place->scope.file) {
        place_write_line(place, false, g_string_append(out, " ("));
        text_char(out, ')');
    }
}

void waker_write(const SleepContext *sleep, const Place *place, GString *out)
{
    static const char *const unnamed[WAKER_KINDS] = {[WAKER_UNKNOWN] = "[unknown]",
                                                     [WAKER_NONE] = "[still asleep]",
                                                     [WAKER_OUTSIDE] =
                                                         "[timer, device or other program]",
                                                     [WAKER_THREAD] = "[unknown]",
                                                     [WAKER_EXIT] = "[unknown]",
                                                     [WAKER_SIGNAL] = "[unknown]"};
    if (!sleep->waker)
        return text_add(out, unnamed[sleep->waker_kind]);
    comm_write(sleep->waker->comm, sleep->waker->tid, out);
    if (sleep->waker_kind == WAKER_EXIT)
        text_add(out, ", by its exit");
    else if (sleep->waker_kind == WAKER_SIGNAL)
        text_add(out, ", by a signal");
    else if (place)
        place_write_function_and_line(place, g_string_append(out, " in "));
}

void place_write_mode(const Place *place, bool is_bare, GString *out)
{
    static const char *const marks[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_KERNEL] = "[k] ",
        [PERF_RECORD_MISC_USER] = "[.] ",
        [PERF_RECORD_MISC_GUEST_KERNEL] = "[g] ",
        [PERF_RECORD_MISC_GUEST_USER] = "[u] ",
    };
    if (!is_bare)
        text_add(out, marks[place->frame.cpu_mode & PERF_RECORD_MISC_CPUMODE_MASK] ?: "[H] ");
}

void place_write_function_identity(const Place *place, GString *out)
{
    u64 identity[2] = {(uintptr_t)place->scope.symbol};
    if (!place->scope.symbol) {
        identity[0] = place->frame.binary;
        identity[1] = place_unnamed_offset(place);
    }
    text_bytes(out, identity, sizeof identity);
}
