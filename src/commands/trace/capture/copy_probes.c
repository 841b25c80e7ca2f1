#include "commands/trace/capture/copy_probes.h"

#include "arch/arch.h"
#include "probe/dynamic_events.h"
#include "probe/temporary.h"
#include "system/host.h"

#if GLIB_SIZEOF_LONG == 8
#define SECOND_WORD "+8"
#else
#define SECOND_WORD "+4"
#endif

/* A fetch from a page that is not present leaves stale bytes, and only a string's shows that it
 * failed. So `readable` fetches the same place as a string. Before Linux 5.16, the kernel warns if
 * that makes an event of over 2 KiB. */
#define WRITTEN "address=$arg2 size=$arg3 readable=+u0($arg2):ustring", 32, .least_release = "5.16"

static const struct CopyProbe {
    const char *event;
    const char *const *functions;
    const char *arguments;
    unsigned user_bytes; /* how many to fetch from the second argument, after `arguments` */
    bool is_return;      /* before Linux 6.9, such a probe is refused if it names arguments */
    const char *least_release;
} probes[COPY_KINDS] = {
    /* getname_flags returns a struct that starts with the kernel's copy of a path and the user's
     * pointer. Its callers may instead call a part that the compiler split off. */
    [COPY_PATHS] = {"vfs_getname", WORDS("getname_flags", "getname_flags.part.0", "getname"),
                    "pathname=+0(+0($retval)):string uptr=" SECOND_WORD "($retval)",
                    .is_return = true},
    [COPY_WRITTEN] = {"copy_in_written", WORDS("vfs_write"), WRITTEN},
    [COPY_SENT] = {"copy_in_sent", WORDS("__sys_sendto"), WRITTEN},
    [COPY_READ] = {"copy_out_read", WORDS("vfs_read", "__sys_recvfrom"),
                   "address=$arg2 size=$retval:s32", 32, true},
    [COPY_STATUS] = {"copy_out_status", WORDS("cp_new_stat", "cp_statx"), "address=$arg2 size=\\56",
                     56, true},
    [COPY_GIVEN_ADDRESS] = {"copy_sockaddr",
                            WORDS("security_socket_connect", "security_socket_bind"),
                            "size=$arg3:s32 bytes=+0($arg2):x64[16]"},
    [COPY_RETURNED_ADDRESS] = {"copy_out_sockaddr", WORDS("move_addr_to_user"),
                               "address=$arg3 size=$arg2:s32 bytes=+0($arg1):x64[16]"},
};

char *copy_probe_add(Selection *selection, int tracefs, CopyKind kind)
{
    const struct CopyProbe *probe = &probes[kind];
    if (!dynamic_events_check(tracefs, PROBE_KERNEL, NULL) ||
        (probe->least_release && strverscmp(host_release(), probe->least_release) < 0))
        return NULL;
    /* The kernel has no arrays of user memory, so each byte is a field. */
    g_autoptr(GString) arguments = g_string_new(probe->arguments);
    for (unsigned i = 0; i < probe->user_bytes; i++)
        g_string_append_printf(arguments, " b%u=+u%u($arg2):x8", i, i);
    selection->probes = selection->probes ?: temporary_probes_new();
    ProbeDefinition definition = {.kind = PROBE_KERNEL,
                                  .is_return = probe->is_return,
                                  .event = probe->event,
                                  .arguments = arguments->str};
    char *event = NULL;
    for (const char *const *function = probe->functions; *function; function++) {
        definition.place = *function;
        g_autofree char *added = temporary_probes_add(selection->probes, &definition, NULL);
        event = event ?: g_steal_pointer(&added);
    }
    return event;
}
