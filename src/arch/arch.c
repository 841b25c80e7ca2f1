#include "arch/arch.h"

const Arch *arch_named(const char *name, bool is_32_bit_process)
{
    if (str_equal(name, "x86_64"))
        return is_32_bit_process ? &arch_i386 : &arch_x86_64;
    if (g_pattern_match_simple("i?86", name))
        return &arch_i386;
    if (g_str_has_prefix(name, "aarch64") || str_equal(name, "arm64"))
        return is_32_bit_process ? NULL : &arch_arm64;
    return NULL;
}

const Arch *arch_of_machine(unsigned machine)
{
    static const Arch *const all[] = {&arch_x86_64, &arch_i386, &arch_arm64};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]->machine == machine)
            return all[i];
    return NULL;
}

bool arch_name_is_64_bit(const char *name)
{
    return strstr(name, "64") || str_equal(name, "s390x");
}
