#include "system/devices/hwmon.h"

#include "system/sysfs.h"

#define MONITORS "class/hwmon"

/* The kernel's hwmon sysfs interface fixes these units. */
static const struct SensorType {
    const char *prefix, *unit, *description;
    double scale;
    bool accumulates;
} types[] = {
    {"temp", "'C", "A temperature", 1e-3}, {"fan", "rpm", "A fan's speed", 1},
    {"in", "V", "A voltage", 1e-3},        {"curr", "A", "A current", 1e-3},
    {"power", "W", "Power", 1e-6},         {"energy", "J", "Energy used", 1e-6, true},
    {"humidity", "%", "Humidity", 1e-3},   {0},
};

static const struct SensorType *type_of(const char *name)
{
    for (const struct SensorType *type = types; type->prefix; type++) {
        const size_t length = strlen(type->prefix);
        if (g_str_has_prefix(name, type->prefix) &&
            (g_ascii_isdigit(name[length]) || name[length] == '_'))
            return type;
    }
    return NULL;
}

bool hwmon_may_name(const char *name)
{
    return type_of(name);
}

/* From "temp" and "Package id 0" to "temp_package_id_0". Frees `label`, which may be NULL. */
static const char *name_from_label(const char *prefix, char *label)
{
    g_autofree char *owned = label;
    if (!owned)
        return NULL;
    g_autofree char *lower = g_ascii_strdown(owned, -1);
    g_autofree char *name =
        g_strconcat(prefix, "_", g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_'), NULL);
    return g_intern_string(name);
}

static void add_sensors(GArray *sensors, const char *device)
{
    const char *chip = name_from_label("hwmon", sysfs_text(MONITORS "/%s/name", device));
    g_autoptr(GPtrArray) files = sysfs_list(MONITORS "/%s", device);
    FOR_EACH_POINTER(char, file, files) {
        const struct SensorType *type = type_of(file);
        const char *suffix = strchrnul(file, '_');
        if (!type || !str_equal(suffix, "_input"))
            continue;
        g_autofree char *name = g_strndup(file, (size_t)(suffix - file));
        g_autofree char *path = g_strdup_printf(MONITORS "/%s/%s", device, file);
        char *label = sysfs_text(MONITORS "/%s/%s_label", device, name);
        ARRAY_ADD(Sensor, sensors, .device = device, .chip = chip ?: device,
                  .name = g_intern_string(name), .alias = name_from_label(type->prefix, label),
                  .path = g_intern_string(path), .unit = type->unit,
                  .description = type->description, .scale = type->scale,
                  .accumulates = type->accumulates);
    }
}

GArray *hwmon_sensors(void)
{
    GArray *sensors = ARRAY_OF(Sensor);
    g_autoptr(GPtrArray) devices = sysfs_list(MONITORS);
    FOR_EACH_POINTER(char, device, devices)
        add_sensors(sensors, g_intern_string(device));
    return sensors;
}
