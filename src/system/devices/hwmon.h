/* The sensors of the kernel's hardware monitors: temperatures, fans, voltages and so on. */
#pragma once

#include "base/types.h"

/* Its strings are interned, and have only what an event's name may. */
typedef struct {
    const char *device, *chip; /* "hwmon2" and "hwmon_coretemp" */
    const char *name, *alias;  /* "temp1", and if it has a label, "temp_package_id_0" */
    const char *path;          /* of its reading, for sysfs_text */
    const char *unit, *description;
    double scale;
    bool accumulates;
} Sensor;

/* Returns an array of Sensor. */
GArray *hwmon_sensors(void);
/* Whether a sensor could have this name or alias. It reads no file. */
bool hwmon_may_name(const char *name);
