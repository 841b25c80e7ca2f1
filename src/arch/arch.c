#include "arch/arch.h"

static const Arch *const all[] = {&arch_x86_64,  &arch_i386,  &arch_arm64, &arch_arm,
                                  &arch_powerpc, &arch_riscv, &arch_s390};

const Arch *arch_named(const char *name, bool is_32_bit_process)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        for (const char *const *pattern = all[i]->uname_patterns; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return is_32_bit_process && all[i]->word_size > sizeof(u32) ? all[i]->compat
                                                                            : all[i];
    return NULL;
}

const Arch *arch_of_machine(unsigned machine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]->machine == machine)
            return all[i];
    return NULL;
}

bool arch_name_is_64_bit(const char *name)
{
    return strstr(name, "64") || str_equal(name, "s390x");
}

const char *arch_probe_register(const Arch *arch, u64 number)
{
    for (u64 i = 0; arch && arch->probe_names[i]; i++)
        if (i == number)
            return *arch->probe_names[i] ? arch->probe_names[i] : NULL;
    return NULL;
}
