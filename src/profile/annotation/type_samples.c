#include "profile/annotation/type_samples.h"

typedef struct {
    TypeSamples *result;
    InternTable *types;     /* HotType *, by binary and identity */
    InternTable *fields;    /* one more than an index into a HotType's fields */
    InternTable *mnemonics; /* MnemonicSamples */
} TypeCounter;

static void hot_type_free(HotType *type)
{
    g_array_unref(type->fields);
    g_free(type);
}

static void count_field(const TypeCounter *counter, const Binary *binary, const DataAccess *access,
                        const Tally *tally)
{
    const u32 member = counter->result->histogram->member_of[tally->context->event];
    const u64 key[] = {binary->index, access->type->identity, access->offset,
                       (u64)member << 32 | access->size};
    HotType **type = intern(counter->types, key, 2 * sizeof *key);
    if (!*type) {
        *type = g_new(HotType, 1);
        **type = (HotType){.binary = binary, .first = *access, .fields = ARRAY_OF(FieldSamples)};
        g_ptr_array_add(counter->result->types, *type);
    }
    guint *number = intern(counter->fields, key, sizeof key);
    if (!*number)
        *number = ARRAY_ADD(FieldSamples, (*type)->fields, .offset = access->offset,
                            .size = access->size, .member = member)
                      ->len;
    weight_add(&g_array_index((*type)->fields, FieldSamples, *number - 1).weight,
               tally_weight(tally));
    weight_add(&(*type)->weight, member ? (Weight){0} : tally_weight(tally));
    (*type)->samples += tally->samples;
}

static void count(const TypeCounter *counter, const Tally *tally)
{
    TypeSamples *result = counter->result;
    const Profile *profile = result->histogram->profile;
    const Place *place = profile_place(profile, tally->place);
    const DataAccess access =
        sampled_data_access(place, profile_event(profile, tally), tally->named_access);
    result->samples += tally->samples;
    result->by_outcome[access.outcome] += tally->samples;
    if (access.type)
        count_field(counter, place->location->binary, &access, tally);
    if (!access.mnemonic)
        return;
    MnemonicSamples *kind = intern(counter->mnemonics, access.mnemonic, strlen(access.mnemonic));
    kind->mnemonic = access.mnemonic;
    *(data_access_is_unknown(&access) ? &kind->unknown : &kind->known) += tally->samples;
}

static int compare_types(const void *a, const void *b)
{
    const HotType *left = *(HotType *const *)a, *right = *(HotType *const *)b;
    return COMPARE(right->weight.period, left->weight.period)
               ?: strcmp(left->first.type->name, right->first.type->name);
}

static int compare_mnemonics(const void *a, const void *b)
{
    const MnemonicSamples *left = a, *right = b;
    return COMPARE(right->known + right->unknown, left->known + left->unknown)
               ?: strcmp(left->mnemonic, right->mnemonic);
}

TypeSamples *type_samples_new(const Histogram *histogram, const HistogramTable *table,
                              const char *function)
{
    TypeSamples *result = g_new(TypeSamples, 1);
    *result = (TypeSamples){.histogram = histogram,
                            .table = table,
                            .types = POINTERS_FREED_BY(hot_type_free),
                            .mnemonics = ARRAY_OF(MnemonicSamples)};
    g_autoptr(InternTable) types = intern_table_new(sizeof(HotType *));
    g_autoptr(InternTable) fields = intern_table_new(sizeof(guint));
    g_autoptr(InternTable) mnemonics = intern_table_new(sizeof(MnemonicSamples));
    const TypeCounter counter = {
        .result = result, .types = types, .fields = fields, .mnemonics = mnemonics};
    if (function) {
        g_autoptr(GPtrArray) functions = hot_functions_called(histogram, table, function, false);
        FOR_EACH_POINTER(HotFunction, hot, functions)
            FOR_EACH_POINTER(Tally, tally, hot->tallies)
                count(&counter, tally);
    } else {
        FOR_EACH_POINTER(Tally, tally, histogram->profile->tallies)
            if (table_selects(histogram, table, tally))
                count(&counter, tally);
    }
    FOR_EACH_POINTER(MnemonicSamples, kind, intern_values(mnemonics))
        g_array_append_vals(result->mnemonics, kind, 1);
    g_array_sort(result->mnemonics, compare_mnemonics);
    g_ptr_array_sort(result->types, compare_types);
    return result;
}

void type_samples_free(TypeSamples *samples)
{
    g_ptr_array_unref(samples->types);
    g_array_unref(samples->mnemonics);
    g_free(samples);
}

u64 type_samples_unknown(const TypeSamples *samples)
{
    u64 unknown = 0;
    for (unsigned outcome = UNKNOWN_WITHOUT_CODE; outcome < TYPE_OUTCOME_COUNT; outcome++)
        unknown += samples->by_outcome[outcome];
    return unknown;
}
