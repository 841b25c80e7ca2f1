#include "events/syscalls/data_type.h"

#include "base/text.h"

#define DIRECTIONS "<>+!="

enum { WORD = 0 };

static const struct Scalar {
    const char *name;
    DataKind kind;
    u32 size;
    const char *constants;
} scalars[] = {
    {"int", DATA_SIGNED, 4},
    {"long", DATA_SIGNED, WORD},
    {"s64", DATA_SIGNED, 8},
    {"uint", DATA_UNSIGNED, 4},
    {"size", DATA_UNSIGNED, WORD},
    {"u64", DATA_UNSIGNED, 8},
    {"nsec64", DATA_NANOSECONDS, 8},
    {"x32", DATA_HEX, 4},
    {"x64", DATA_HEX, 8},
    {"address", DATA_POINTER, WORD},
    {"mode16", DATA_FILE_MODE, 2, "file_type"},
    {"mode32", DATA_FILE_MODE, 4, "file_type"},
    {"limit", DATA_LIMIT, WORD},
    {"limit64", DATA_LIMIT, 8},
    {"handler", DATA_HANDLER, WORD},
    {"status", DATA_WAIT_STATUS, 4, "signal"},
    {"sigset", DATA_SIGNAL_SET, 8, "signal"},
    {"utsname_text", DATA_NAME, 65},
    {"poll_events", DATA_CONSTANTS, 2, "poll_events"},
    {"epoll_events", DATA_CONSTANTS, 4, "epoll_events"},
    {"action_flags", DATA_CONSTANTS, WORD, "action"},
    {"stack_flags", DATA_CONSTANTS, 4, "stack"},
    {"message_flags", DATA_CONSTANTS, 4, "message"},
    {"open_flags", DATA_CONSTANTS, 8, "open"},
    {"clone_flags", DATA_CONSTANTS, 8, "clone"},
    {"signal64", DATA_CONSTANTS, 8, "signal"},
    {"bytes", DATA_BYTES, 1},
    {"string", DATA_STRING, 1},
    {"sockaddr", DATA_SOCKET_ADDRESS, 1, "family"},
    {"sockopt", DATA_SOCKET_OPTION, 1},
    {"fd_set", DATA_FD_SET, 1},
};

/*
 * The kernel's structures, which are not always the C library's. The first row for the machine
 * applies. A member is "NAME[@OFFSET]:TYPE", and without an offset it is aligned as its size or a
 * word, whichever is less. A ">" before it marks a result, and "..." stands for the other members.
 * A 32-bit machine's 64-bit variant of a call takes NAME64, if there is such a row.
 */
static const struct Structure {
    const char *name, *machines, *members;
} structures[] = {
    {"clone_args", "*", "flags:clone_flags exit_signal@32:signal64 stack:x64 stack_size:x64 ..."},
    {"epoll_event", "x86 x86_64", "events:epoll_events data@4:x64"},
    {"epoll_event", "*", "events:epoll_events data@8:x64"},
    {"iovec", "*", "iov_base:<bytes[iov_len] iov_len:size"},
    {"itimerspec", "*", "it_interval:timespec it_value:timespec"},
    {"itimerspec64", "*", "it_interval:timespec64 it_value:timespec64"},
    {"itimerval", "*", "it_interval:timeval it_value:timeval"},
    {"msghdr", "*",
     "msg_name:<sockaddr[msg_namelen] msg_namelen:int msg_iov:<iovec[msg_iovlen] msg_iovlen:size "
     "msg_control:address msg_controllen:size >msg_flags:message_flags"},
    {"open_how", "*", "flags:open_flags resolve@16:x64 ..."},
    {"pollfd", "*", "fd:int events:poll_events >revents:poll_events"},
    {"pselect_mask", "*", "sigmask:<sigset sigsetsize:size"},
    {"rlimit", "*", "rlim_cur:limit rlim_max:limit"},
    {"rlimit64", "*", "rlim_cur:limit64 rlim_max:limit64"},
    {"rusage", "*", "ru_utime:timeval ru_stime:timeval ..."},
    {"sched_param", "*", "sched_priority:int"},
    {"sigaction", "riscv* loongarch*", "sa_handler:handler sa_flags:action_flags sa_mask:sigset"},
    {"sigaction", "*",
     "sa_handler:handler sa_flags:action_flags sa_restorer:address sa_mask:sigset"},
    {"stack_t", "*", "ss_sp:address ss_flags:stack_flags ss_size:size"},
    {"stat", "x86_64 s390x ppc64*", "st_mode@24:mode32 st_size@48:s64 ..."},
    {"stat", "aarch64 riscv64", "st_mode@16:mode32 st_size@48:s64 ..."},
    {"stat64", "x86", "st_mode@16:mode32 st_size@44:s64 ..."},
    {"stat64", "arm", "st_mode@16:mode32 st_size@48:s64 ..."},
    {"statx", "*", "stx_mask:x32 stx_mode@28:mode16 stx_size@40:u64 ..."},
    {"timespec", "*", "tv_sec:long tv_nsec:long"},
    {"timespec64", "*", "tv_sec:s64 tv_nsec:nsec64"},
    {"timeval", "*", "tv_sec:long tv_usec:long"},
    {"utsname", "*", "sysname:utsname_text nodename@65:utsname_text ..."},
};

static const DataType *type_named(const char *name, const DataModel *model);

static DataMember member_parse(const char *word, char *const *siblings, u32 earliest,
                               const DataModel *model)
{
    DataMember member = {.is_result = *word == '>'};
    word += member.is_result;
    const char *type = strchr(word, ':') + 1, *offset = strchr(word, '@');
    member.name = arena_string(model->arena, word, strcspn(word, "@:"));
    member.type = type_named(text_is_pointer(type) ? "address" : type, model);
    if (text_is_pointer(type))
        member.pointer = pointer_parse(type, siblings, model);
    const u32 alignment = member.type ? MIN(member.type->size, model->word_size) : 1;
    member.offset = offset ? (u32)g_ascii_strtoull(offset + 1, NULL, 10)
                           : (earliest + alignment - 1) / alignment * alignment;
    return member;
}

static const DataType *structure_new(const struct Structure *structure, const DataModel *model)
{
    g_auto(GStrv) words = g_strsplit(structure->members, " ", -1);
    DataType type = {.omits_members = g_str_has_suffix(structure->members, "...")};
    type.member_count = g_strv_length(words) - type.omits_members;
    DataMember *members = arena_new(model->arena, DataMember, type.member_count);
    for (u32 i = 0; i < type.member_count; i++) {
        members[i] = member_parse(words[i], words, type.size, model);
        if (!members[i].type)
            return NULL;
        type.size = members[i].offset + members[i].type->size;
        type.has_results |= members[i].is_result;
        type.has_pointers |= members[i].pointer.target != NULL;
    }
    type.members = members;
    return arena_copy(model->arena, &type, sizeof type);
}

static const DataType *scalar_new(const struct Scalar *scalar, const DataModel *model)
{
    const DataType type = {.kind = scalar->kind,
                           .size = scalar->size ?: model->word_size,
                           .constants =
                               scalar->constants
                                   ? constant_set_new(scalar->constants, model->abi, model->arena)
                                   : NULL};
    return scalar->constants && !type.constants ? NULL
                                                : arena_copy(model->arena, &type, sizeof type);
}

static const DataType *type_named(const char *name, const DataModel *model)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++)
        if (str_equal(scalars[i].name, name))
            return scalar_new(&scalars[i], model);
    for (size_t i = 0; i < G_N_ELEMENTS(structures); i++)
        if (str_equal(structures[i].name, name) &&
            text_matches_any(model->machine, structures[i].machines))
            return structure_new(&structures[i], model);
    return NULL;
}

static void parse_count(const char *text, char *const *siblings, Pointer *pointer)
{
    const bool is_behind = *text == '*';
    g_autofree char *name = g_strndup(text + is_behind, strcspn(text + is_behind, "]"));
    pointer->counted = g_ascii_isdigit(*name)      ? COUNT_FIXED
                       : str_equal(name, "result") ? COUNT_IN_RESULT
                       : is_behind                 ? COUNT_BEHIND_SIBLING
                                                   : COUNT_IN_SIBLING;
    pointer->count = (u32)g_ascii_strtoull(name, NULL, 10);
    for (u32 i = 0; siblings[i]; i++)
        if (g_str_has_prefix(siblings[i], name) && strcspn(siblings[i], ":") == strlen(name))
            pointer->count = i;
}

bool text_is_pointer(const char *text)
{
    return *text && strchr(DIRECTIONS, *text);
}

Pointer pointer_parse(const char *text, char *const *siblings, const DataModel *model)
{
    Pointer pointer = {.direction = (Direction)strcspn(DIRECTIONS, (char[]){*text, '\0'})};
    if (model->abi == ABI_OTHER)
        return pointer;
    g_autofree char *name = g_strndup(text + 1, strcspn(text + 1, "["));
    g_autofree char *variant = g_strconcat(name, "64", NULL);
    pointer.target =
        (model->is_64_bit_variant ? type_named(variant, model) : NULL) ?: type_named(name, model);
    if (strchr(text, '['))
        parse_count(strchr(text, '[') + 1, siblings, &pointer);
    return pointer;
}
