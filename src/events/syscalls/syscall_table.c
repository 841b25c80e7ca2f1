#include "events/syscalls/syscall_table.h"

#include "base/intern.h"
#include "base/library.h"
#include "base/text.h"
#include "events/syscalls/syscall_signature.h"

#include <seccomp.h>

struct SyscallTable {
    SyscallFacts facts;
    u32 token; /* libseccomp's code for the architecture; 0 if unknown */
    typeof(seccomp_syscall_resolve_num_arch) *resolve;
    bool is_32_bit;
    InternTable *calls;
    Arena arena;
};

/* Machines of which perch knows only the system calls. The first match applies. With no name,
 * libseccomp has the same one as uname. */
static const struct OtherMachine {
    const char *pattern;
    SyscallAbi abi;
    const char *native, *compat;
} other_machines[] = {
    {"arm*", ABI_ARM, "arm"},
    {"ppc64*", ABI_POWER, "ppc64", "ppc"},
    {"ppc*", ABI_POWER},
    {"s390*", ABI_GENERIC, "s390"},
    {"riscv*", ABI_GENERIC},
    {"loongarch64", ABI_GENERIC, "riscv64"}, /* which has the same numbers */
    {"loongarch*", ABI_GENERIC},
    {"*", ABI_OTHER},
};

static SyscallFacts facts_of(const char *machine, bool is_compat)
{
    const Arch *arch = arch_named(machine, is_compat);
    if (arch)
        return arch->syscalls;
    const struct OtherMachine *known = other_machines;
    while (!g_pattern_match_simple(known->pattern, machine))
        known++;
    const char *name = (is_compat ? known->compat : NULL) ?: known->native ?: g_intern_string(machine);
    return (SyscallFacts){.seccomp_name = name,
                          .abi = known->abi,
                          .signatures =
                              str_equal(name, "s390") ? arch_s390.syscalls.signatures : NULL};
}

SyscallTable *syscall_table_new(const char *machine, bool is_compat)
{
    const SyscallFacts facts = facts_of(machine, is_compat);
    SyscallTable *table = g_new(SyscallTable, 1);
    *table = (SyscallTable){.facts = facts,
                            .is_32_bit = !arch_name_is_64_bit(facts.seccomp_name),
                            .calls = intern_table_new(sizeof(Syscall))};
    void *library = library_load(SECCOMP_LIBRARY);
    if (library) {
        table->token = FIND(library, seccomp_arch_resolve_name)(facts.seccomp_name);
        table->resolve = FIND(library, seccomp_syscall_resolve_num_arch);
    }
    return table;
}

void syscall_table_free(SyscallTable *table)
{
    intern_table_free(table->calls);
    arena_clear(&table->arena);
    g_free(table);
}

/* Names the calls that libseccomp may be too old for. New calls have one number everywhere. */
static const char *recent_name(const SyscallTable *table, u32 number)
{
    enum { FIRST = 451 };
    static const char *const names[] = {
        "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
        "futex_wait",        "futex_requeue",     "statmount",        "listmount",
        "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
        "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
        "open_tree_attr",    "file_getattr",      "file_setattr",     "listns"};
    for (u32 i = 0; table->facts.own_names && table->facts.own_names[i]; i++)
        if (number == table->facts.first_own + i)
            return table->facts.own_names[i];
    return table->facts.abi != ABI_OTHER && number - FIRST < G_N_ELEMENTS(names)
               ? names[number - FIRST]
               : NULL;
}

static const char *find_signature(const char *const *signatures, const char *name, size_t length)
{
    for (; signatures && *signatures; signatures++)
        if (strcspn(*signatures, " ") == length && strncmp(*signatures, name, length) == 0)
            return *signatures + length;
    return NULL;
}

/* A call's parameters, as in " fd:fd buf count:size"; NULL if they are unknown. */
static const char *signature_of(const SyscallTable *table, const char *name)
{
    static const char *const suffixes[] = {"", "_time64", "64", "32"};
    const char *found = find_signature(table->facts.signatures, name, strlen(name));
    for (size_t i = 0; !found && i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            found = find_signature(syscall_signatures, name, strlen(name) - strlen(suffixes[i]));
    return found;
}

static Parameter parameter_of(const char *word, char *const *siblings, const DataModel *model)
{
    static const char *const formats[AS_CONSTANTS] = {
        "", "fd", "text", "int", "uint", "long", "size", "wide", "hex", "octal", "status"};
    const size_t length = strcspn(word, ":");
    const char *kind = word + length + (word[length] != '\0');
    Parameter parameter = {.name = arena_string(model->arena, word, length)};
    if (text_is_pointer(kind)) {
        parameter.pointer = pointer_parse(kind, siblings, model);
        return parameter;
    }
    while (parameter.format < AS_CONSTANTS && !str_equal(kind, formats[parameter.format]))
        parameter.format++;
    if (parameter.format == AS_CONSTANTS &&
        !(parameter.constants = constant_set_new(kind, model->abi, model->arena)))
        parameter.format = AS_HEX;
    return parameter;
}

static void set_parameters(SyscallTable *table, Syscall *syscall)
{
    static const char *const unnamed[MOST_ARGUMENTS] = {"arg0", "arg1", "arg2",
                                                        "arg3", "arg4", "arg5"};
    const char *signature = signature_of(table, syscall->name);
    g_auto(GStrv) words = g_strsplit(signature ?: "", " ", -1);
    const DataModel model = {.machine = table->facts.seccomp_name,
                             .abi = table->facts.abi,
                             .word_size = table->is_32_bit ? sizeof(u32) : sizeof(u64),
                             .is_64_bit_variant =
                                 table->is_32_bit && g_str_has_suffix(syscall->name, "64"),
                             .arena = &table->arena};
    bool matches_registers = signature;
    u32 next = 0;
    for (char **word = words; *word && matches_registers; word++) {
        syscall->returns_address |= str_equal(*word, "=");
        if (!**word || syscall->returns_address)
            continue;
        Parameter parameter = parameter_of(*word, words + 1, &model);
        parameter.is_pair = parameter.format == AS_WIDE && table->is_32_bit;
        parameter.first_register =
            next + (parameter.is_pair && table->facts.pairs == PAIRS_ALIGNED ? next % 2 : 0);
        const u32 end = parameter.first_register + 1 + parameter.is_pair;
        matches_registers = end <= MOST_ARGUMENTS && (!parameter.is_pair || table->facts.pairs);
        if (matches_registers) {
            syscall->parameters[syscall->parameter_count++] = parameter;
            next = end;
        }
    }
    for (; !matches_registers && next < MOST_ARGUMENTS; next++)
        syscall->parameters[syscall->parameter_count++] =
            (Parameter){.name = unnamed[next], .first_register = next};
}

static void describe(SyscallTable *table, u32 number, Syscall *syscall)
{
    static const char *const fd_effects[] = {[FD_EFFECT_NONE] = "",
                                             [FD_EFFECT_OPEN] = "open openat openat2 creat",
                                             [FD_EFFECT_CLOSE] = "close",
                                             [FD_EFFECT_CLOSE_RANGE] = "close_range",
                                             [FD_EFFECT_DUP] = "dup dup2 dup3",
                                             [FD_EFFECT_FCNTL] = "fcntl fcntl64",
                                             [FD_EFFECT_IOCTL] = "ioctl"};
    char *resolved =
        table->token && number <= G_MAXINT ? table->resolve(table->token, (int)number) : NULL;
    const char *known = resolved ?: recent_name(table, number);
    g_autofree char *name = known ? g_strdup(known) : g_strdup_printf("syscall_%d", (i32)number);
    *syscall = (Syscall){.name = arena_strdup(&table->arena, name),
                         .abi = table->facts.abi,
                         .is_known = known,
                         .is_32_bit = table->is_32_bit,
                         .never_returns =
                             text_list_has("exit exit_group rt_sigreturn sigreturn", " ", name),
                         .executes = text_list_has("execve execveat", " ", name)};
    free(resolved);
    for (FdEffect fd_effect = 0; fd_effect < G_N_ELEMENTS(fd_effects); fd_effect++)
        if (text_list_has(fd_effects[fd_effect], " ", name))
            syscall->fd_effect = fd_effect;
    set_parameters(table, syscall);
    for (u32 i = 0; i < syscall->parameter_count; i++) {
        const Pointer *pointer = &syscall->parameters[i].pointer;
        if (!pointer->target)
            continue;
        syscall->needs_entry_memory |= pointer_is_read(pointer) || pointer->target->has_pointers;
        syscall->needs_exit_memory |= pointer->direction != READ_BY_KERNEL;
    }
}

const Syscall *syscall_table_find(SyscallTable *table, u32 number)
{
    Syscall *syscall = intern(table->calls, &number, sizeof number);
    if (G_UNLIKELY(!syscall->name))
        describe(table, number, syscall);
    return syscall;
}

bool syscall_takes(const Syscall *syscall, ArgumentFormat format)
{
    for (u32 i = 0; i < syscall->parameter_count; i++)
        if (syscall->parameters[i].format == format)
            return true;
    return false;
}
