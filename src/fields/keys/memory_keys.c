#include "fields/keys/memory_keys.h"

/* A column's header is the value that it counts. Its sample counts for its latency, as in a row's
 * overhead. */
static Mean measure_share(const Field *field, const FieldInput *input)
{
    g_autoptr(GString) value = g_string_new(NULL);
    const double weight = (double)MAX(input->context->weight, 1);
    field->format(input->named_access->access->source, value);
    return (Mean){.sum = str_equal(value->str, field->header) ? weight : 0, .count = weight};
}

static const char *const *values_of(const Field *key)
{
    static const struct {
        const char *key, *values[8];
    } breakdowns[] = {
        {"cache", {"L1", "L1-buf", "L2", "L2-buf", "L3", "L4", "Other"}},
        {"memory", {"RAM", "MSC", "PMEM", "CXL", "IO", "Uncached", "Other"}},
        {"dtlb", {"L1-Hit", "L2-Hit", "L?-Hit", "Miss", "Other"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(breakdowns); i++)
        if (key->needs & NEEDS_ACCESS && str_equal(key->name, breakdowns[i].key))
            return breakdowns[i].values;
    return NULL;
}

void memory_keys_break_down(GArray *columns)
{
    for (guint i = columns->len; i--;) {
        const Field key = g_array_index(columns, Field, i);
        const char *const *values = values_of(&key);
        if (values)
            g_array_remove_index(columns, i);
        for (guint n = 0; values && values[n]; n++) {
            g_autofree char *name = g_strconcat(key.name, ".", values[n], NULL);
            const Field column = {.name = g_intern_string(name),
                                  .header = values[n],
                                  .needs = key.needs | NEEDS_WEIGHT,
                                  .format = key.format,
                                  .measure = measure_share,
                                  .mean_form = MEAN_PERCENT};
            g_array_insert_vals(columns, i + n, (Field[]){field_as_key(&column)}, 1);
        }
    }
}
