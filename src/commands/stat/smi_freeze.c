#include "commands/stat/smi_freeze.h"

#include "base/error.h"
#include "system/sysfs.h"

#include <errno.h>

/* A hybrid processor has one setting for all its kinds of core. */
static const char *setting_path(void)
{
    static const char usual[] = "bus/event_source/devices/cpu/freeze_on_smi";
    return sysfs_number(-1, usual) >= 0 ? usual : "bus/event_source/devices/cpu_core/freeze_on_smi";
}

bool smi_freeze_begin(SmiFreeze *freeze, GError **error)
{
    const char *path = setting_path();
    const i64 before = sysfs_number(-1, "%s", path);
    if (before < 0)
        return fail(error, ERROR_UNSUPPORTED,
                    "--smi-cost needs an Intel processor's freeze_on_smi (-e msr/smi/ counts the "
                    "interrupts without it)");
    freeze->was_changed = !before && sysfs_write(path, "1");
    return before || freeze->was_changed ||
           fail(error, error_kind(errno), "cannot set /sys/%s: %s (run perch with sudo)", path,
                g_strerror(errno));
}

void smi_freeze_clear(SmiFreeze *freeze)
{
    if (freeze->was_changed)
        sysfs_write(setting_path(), "0");
}
