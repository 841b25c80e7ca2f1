#include "events/syscalls/syscall_table.h"

#include "base/intern.h"
#include "base/library.h"
#include "base/text.h"
#include "events/syscalls/syscall_signature.h"

#include <seccomp.h>

struct SyscallTable {
    const char *arch; /* as libseccomp names it */
    u32 token;        /* libseccomp's code for the architecture; 0 if unknown */
    typeof(seccomp_syscall_resolve_num_arch) *resolve;
    SyscallAbi abi;
    bool is_32_bit;
    InternTable *calls;
    Arena arena;
};

/* The first match applies. With no `native`, libseccomp has the same name for it as uname. */
static const struct Machine {
    const char *pattern;
    SyscallAbi abi;
    const char *native, *compat;
} machines[] = {
    {"x86_64", ABI_GENERIC, "x86_64", "x86"},
    {"i?86", ABI_GENERIC, "x86"},
    {"aarch64*", ABI_ARM, "aarch64", "arm"},
    {"arm64", ABI_ARM, "aarch64", "arm"},
    {"arm*", ABI_ARM, "arm"},
    {"ppc64*", ABI_POWER, "ppc64", "ppc"},
    {"ppc*", ABI_POWER},
    {"s390x", ABI_GENERIC, "s390x", "s390"},
    {"s390*", ABI_GENERIC},
    {"riscv*", ABI_GENERIC},
    {"loongarch64", ABI_GENERIC, "riscv64"}, /* which has the same numbers */
    {"loongarch*", ABI_GENERIC},
    {"*", ABI_OTHER},
};

SyscallTable *syscall_table_new(const char *machine, bool is_compat)
{
    const struct Machine *known = machines;
    while (!g_pattern_match_simple(known->pattern, machine))
        known++;
    const char *arch = is_compat && known->compat ? known->compat : known->native ?: g_intern_string(machine);
    SyscallTable *table = g_new(SyscallTable, 1);
    *table = (SyscallTable){.arch = arch,
                            .abi = known->abi,
                            .is_32_bit = !strstr(arch, "64") && !str_equal(arch, "s390x"),
                            .calls = intern_table_new(sizeof(Syscall))};
    void *library = library_load(SECCOMP_LIBRARY);
    if (library) {
        table->token = FIND(library, seccomp_arch_resolve_name)(arch);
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
    enum { FIRST = 451, X86_URETPROBE = 335 };
    static const char *const names[] = {
        "cachestat",         "fchmodat2",         "map_shadow_stack", "futex_wake",
        "futex_wait",        "futex_requeue",     "statmount",        "listmount",
        "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
        "setxattrat",        "getxattrat",        "listxattrat",      "removexattrat",
        "open_tree_attr",    "file_getattr",      "file_setattr",     "listns"};
    if (str_equal(table->arch, "x86_64") && number - X86_URETPROBE < 2)
        return number == X86_URETPROBE ? "uretprobe" : "uprobe";
    return table->abi != ABI_OTHER && number - FIRST < G_N_ELEMENTS(names) ? names[number - FIRST]
                                                                           : NULL;
}

/* A call's parameters, as in " fd:fd buf count:size"; NULL if they are unknown. */
static const char *signature_of(const SyscallTable *table, const char *name)
{
    static const char *const suffixes[] = {"", "_time64", "64", "32"};
    if (str_equal(name, "clone") && !str_equal(table->arch, "x86_64"))
        return g_str_has_prefix(table->arch, "s390")
                   ? NULL
                   : " clone_flags:clone newsp parent_tidptr tls child_tidptr";
    /* Some machines pass the arguments of these in memory. */
    if ((str_equal(name, "mmap") || str_equal(name, "select")) &&
        (table->is_32_bit || str_equal(table->arch, "s390x")))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (!g_str_has_suffix(name, suffixes[i]))
            continue;
        const size_t stem = strlen(name) - strlen(suffixes[i]);
        for (const char *const *signature = syscall_signatures; *signature; signature++)
            if (strcspn(*signature, " ") == stem && strncmp(*signature, name, stem) == 0)
                return *signature + stem;
    }
    return NULL;
}

static Parameter parameter_of(SyscallTable *table, const char *word)
{
    static const char *const formats[AS_CONSTANTS] = {
        "", "fd", "text", "int", "uint", "long", "size", "wide", "hex", "octal", "status"};
    const size_t length = strcspn(word, ":");
    const char *kind = word + length + (word[length] != '\0');
    Parameter parameter = {.name = arena_string(&table->arena, word, length)};
    while (parameter.format < AS_CONSTANTS && !str_equal(kind, formats[parameter.format]))
        parameter.format++;
    if (parameter.format == AS_CONSTANTS &&
        !(parameter.constants = constant_set_new(kind, table->abi, &table->arena)))
        parameter.format = AS_HEX;
    return parameter;
}

static void set_parameters(SyscallTable *table, Syscall *syscall)
{
    static const char *const unnamed[MOST_ARGUMENTS] = {"arg0", "arg1", "arg2",
                                                        "arg3", "arg4", "arg5"};
    const char *signature = signature_of(table, syscall->name);
    g_auto(GStrv) words = g_strsplit(signature ?: "", " ", -1);
    bool matches_registers = signature;
    for (char **word = words; *word && matches_registers; word++) {
        syscall->returns_address |= str_equal(*word, "=");
        if (!**word || syscall->returns_address)
            continue;
        const Parameter parameter = parameter_of(table, *word);
        /* A 64-bit value takes two 32-bit registers, and some machines skip a third. */
        matches_registers = parameter.format != AS_WIDE || !table->is_32_bit;
        if (matches_registers)
            syscall->parameters[syscall->parameter_count++] = parameter;
    }
    for (u32 i = syscall->parameter_count; !matches_registers && i < MOST_ARGUMENTS; i++)
        syscall->parameters[syscall->parameter_count++] = (Parameter){.name = unnamed[i]};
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
                         .abi = table->abi,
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
