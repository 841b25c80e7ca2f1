#include "fields/keys/type_keys.h"

#include "base/text.h"

static bool is_page_fault(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Whether a sample is at the instruction that caused it. A software event may ask to be precise,
 * and is no more so for that. */
static bool is_precise(const Event *event)
{
    const Attr *attr = &event->attr;
    if (event->is_traced || event->is_synthesized || is_page_fault(attr))
        return true;
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_BREAKPOINT &&
           (attr_precision(attr) > 1 ||
            (attr->sample_type & PERF_SAMPLE_DATA_SRC && attr->type >= PERF_TYPE_RAW &&
             attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE));
}

DataAccess sampled_data_access(const Place *place, const Event *event, const NamedAccess *access)
{
    const Location *location = place->location;
    const AddressCertainty certainty = access ? access->access->certainty : ADDRESS_MEASURED;
    /* An estimate has moved its samples to the accesses already, where it could. */
    const bool is_moved = access && event_is_estimated(event) && certainty != ADDRESS_AFTER_JOIN &&
                          certainty < ADDRESS_WITHOUT_CODE;
    if (place->frame.kind != FRAME_EXACT)
        return (DataAccess){.outcome = UNTYPED_NO_ACCESS};
    return is_moved || is_precise(event) ? data_access_at(location->binary, location->address)
                                         : data_access_before(location->binary, location->address);
}

const OutcomeWords *type_outcome_words(TypeOutcome outcome)
{
    static const OutcomeWords words[TYPE_OUTCOME_COUNT] = {
        [TYPED] = {"found", "the type and the field are known"},
        [UNTYPED_STACK_OPERATION] = {"stack operation", "the stack slot is no variable's"},
        [UNTYPED_STACK_CANARY] = {"stack canary", "the code checks for an overrun"},
        [UNTYPED_NO_ACCESS] = {"no access", "the instruction touches no memory"},
        [UNKNOWN_WITHOUT_CODE] =
            {"no code",
             "the code is missing, is a JIT's or Go's, or is not for arm64 or, with Zydis, x86-64"},
        [UNKNOWN_WITHOUT_DEBUG_INFO] =
            {"no debug information",
             "the code has no DWARF (build with -g, install debug symbols, or give --vmlinux)"},
        [UNKNOWN_AFTER_JOIN] = {"jump target",
                                "several instructions may have run just before the sample"},
        [UNKNOWN_POINTER] = {"untraced pointer",
                             "the address comes from no variable that DWARF describes"},
        [UNKNOWN_VOID_POINTER] = {"void pointer", "the address comes from a void *"},
        [UNKNOWN_AMBIGUOUS] = {"ambiguous", "paths, variables or a union's members disagree"},
        [UNKNOWN_INCOMPLETE_TYPE] = {"incomplete type", "the type is declared, but not described"},
        [UNKNOWN_OFFSET] = {"computed offset",
                            "the offset varies, and not by the elements of an array"},
        [UNKNOWN_OUTSIDE_TYPE] = {"cast", "the access does not fit the pointer's type"},
        [UNKNOWN_GLOBAL] = {"unnamed data", "the address is of a constant, a table or the GOT"},
        [UNKNOWN_THREAD_LOCAL] = {"thread-local", "the variable is thread-local"},
    };
    return &words[outcome];
}

static void write_type(const DataAccess *access, GString *out)
{
    if (access->type)
        text_add(out, access->type->name);
    else
        g_string_append_printf(
            out, "(%s)",
            data_access_is_unknown(access) ? "unknown" : type_outcome_words(access->outcome)->name);
}

void data_access_write_offset(const DataAccess *access, const char *no_field, GString *out)
{
    if (data_access_is_unknown(access))
        return g_string_append_printf(out, "(unknown: %s)",
                                      type_outcome_words(access->outcome)->name);
    write_type(access, out);
    if (!access->type)
        return;
    g_autoptr(GString) field = g_string_new(NULL);
    layout_write_field(access->type, access->offset, access->size, field);
    g_string_append_printf(out, " +%#" PRIx64, access->offset);
    if (!field->len && access->variable)
        g_string_printf(field, "variable %s", access->variable);
    if (field->len || no_field)
        g_string_append_printf(out, " (%s)", field->len ? field->str : no_field);
}

static DataAccess access_of(const FieldInput *input)
{
    return sampled_data_access(input->place, input->event, input->named_access);
}

PUBLIC_FIELD_WRITER(write_data_type)
{
    const DataAccess access = access_of(input);
    write_type(&access, out);
}

PUBLIC_FIELD_WRITER(write_type_offset)
{
    const DataAccess access = access_of(input);
    data_access_write_offset(&access, "no field", out);
}

PUBLIC_FIELD_WRITER(write_type_cache_line)
{
    const DataAccess access = access_of(input);
    write_type(&access, out);
    if (access.type)
        g_string_append_printf(out, ": cache-line %" PRIu64, access.offset / CACHE_LINE_SIZE);
}
