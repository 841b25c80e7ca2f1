#include "fields/script_fields.h"

#include "base/error.h"

#define WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#define PLACE (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)

static const struct {
    const char *name;
    Shown bit;
    u64 sample_type; /* one of these must have been recorded */
    const char *sample_type_name;
} registry[] = {
    {"comm", SHOW_COMM, 0, NULL},
    {"pid", SHOW_PID, PERF_SAMPLE_TID, "TID"},
    {"tid", SHOW_TID, PERF_SAMPLE_TID, "TID"},
    {"cpu", SHOW_CPU, PERF_SAMPLE_CPU, "CPU"},
    {"misc", SHOW_MISC, 0, NULL},
    {"time", SHOW_TIME, PERF_SAMPLE_TIME, "TIME"},
    {"period", SHOW_PERIOD, 0, NULL},
    {"event", SHOW_EVENT, 0, NULL},
    {"trace", SHOW_TRACE, 0, NULL},
    {"addr", SHOW_ADDR, PERF_SAMPLE_ADDR, "ADDR"},
    {"data_src", SHOW_DATA_SRC, PERF_SAMPLE_DATA_SRC, "DATA_SRC"},
    {"weight", SHOW_WEIGHT, WEIGHTS, "WEIGHT"},
    {"ins_lat", SHOW_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT"},
    {"retire_lat", SHOW_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT"},
    {"ip", SHOW_IP, PERF_SAMPLE_IP, "IP"},
    {"sym", SHOW_SYM, 0, NULL},
    {"symoff", SHOW_SYMOFF, 0, NULL},
    {"dso", SHOW_DSO, 0, NULL},
    {"dsoff", SHOW_DSOFF, 0, NULL},
    {"srcline", SHOW_SRCLINE, 0, NULL},
    {"iregs", SHOW_IREGS, PERF_SAMPLE_REGS_INTR, "IREGS"},
    {"uregs", SHOW_UREGS, PERF_SAMPLE_REGS_USER, "UREGS"},
    {"brstack", SHOW_BRSTACK, PERF_SAMPLE_BRANCH_STACK, "BRANCH_STACK"},
    {"brstacksym", SHOW_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK, "BRANCH_STACK"},
    {"brstackoff", SHOW_BRSTACKOFF, PERF_SAMPLE_BRANCH_STACK, "BRANCH_STACK"},
    {"phys_addr", SHOW_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR"},
    {"data_page_size", SHOW_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE"},
    {"code_page_size", SHOW_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE"},
};

static const char *const kind_names[KIND_COUNT] = {"hw", "sw", "trace", "raw", "break"};

static EventKind kind_of(const Attr *attr)
{
    switch (attr->type) {
    case PERF_TYPE_SOFTWARE:
        return KIND_SOFTWARE;
    case PERF_TYPE_TRACEPOINT:
        return KIND_TRACEPOINT;
    case PERF_TYPE_RAW:
        return KIND_RAW;
    case PERF_TYPE_BREAKPOINT:
        return KIND_BREAKPOINT;
    default:
        return KIND_HARDWARE;
    }
}

char *script_field_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++)
        g_string_append_printf(names, i ? ", %s" : "%s", registry[i].name);
    return g_string_free(names, false);
}

static bool add_named(const char *name, Shown *set, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++) {
        if (str_equal(name, registry[i].name)) {
            *set |= registry[i].bit;
            return true;
        }
    }
    g_autofree char *known = script_field_names();
    return fail(error, ERROR_INVALID, "unknown field '%s'. The fields are %s", name, known);
}

bool script_fields_parse(ScriptFields *fields, const char *text, GError **error)
{
    EventKind first = 0, end = KIND_COUNT;
    const char *colon = strchr(text, ':');
    if (colon) {
        g_autofree char *kind = g_strndup(text, (size_t)(colon - text));
        while (first < KIND_COUNT && !str_equal(kind, kind_names[first]))
            first++;
        if (first == KIND_COUNT)
            return fail(error, ERROR_INVALID,
                        "unknown kind of event '%s'. The kinds are hw, sw, trace, raw and break",
                        kind);
        end = first + 1;
    }

    Shown listed = 0, added = 0, removed = 0;
    g_auto(GStrv) names = g_strsplit_set(colon ? colon + 1 : text, ", ", -1);
    for (char **name = names; *name; name++) {
        Shown *set = **name == '+' ? &added : **name == '-' ? &removed : &listed;
        if (**name && !add_named(*name + (set != &listed), set, error))
            return false;
    }
    if (listed && (added || removed))
        return fail(error, ERROR_INVALID,
                    "a list of fields cannot be mixed with +field and -field");
    if (!colon && !(listed | added | removed))
        return fail(error, ERROR_INVALID, "the list of fields is empty");

    for (EventKind kind = first; kind < end; kind++) {
        __auto_type choice = &fields->kinds[kind];
        bool replaces = !added && !removed;
        choice->replaces_defaults |= replaces;
        choice->added = replaces ? listed : (choice->added | added) & ~removed;
        choice->removed = replaces ? 0 : (choice->removed | removed) & ~added;
    }
    return true;
}

bool script_fields_check(const ScriptFields *fields, const GPtrArray *events, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++) {
        const Event *lacking = NULL;
        bool is_recorded = !registry[i].sample_type;
        FOR_EACH_POINTER(Event, event, events) {
            if (attr_is_dummy(&event->attr) ||
                !(fields->kinds[kind_of(&event->attr)].added & registry[i].bit))
                continue;
            is_recorded |= (event->attr.sample_type & registry[i].sample_type) != 0;
            lacking = lacking ?: event;
        }
        /* BOLT looks for these very words. */
        if (lacking && !is_recorded)
            return fail(
                error, ERROR_INVALID,
                "Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.",
                lacking->name, registry[i].sample_type_name, registry[i].name);
    }
    return true;
}

static Shown defaults_for(EventKind kind, bool shows_stacks)
{
    const Shown always = SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT;
    const Shown memory = SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_PHYS_ADDR |
                         SHOW_DATA_PAGE_SIZE | SHOW_CODE_PAGE_SIZE;
    if (kind == KIND_TRACEPOINT)
        return always | SHOW_TRACE | (shows_stacks ? PLACE : 0);
    return always | SHOW_PERIOD | PLACE | (kind == KIND_RAW ? memory : 0);
}

Shown script_fields_for(const ScriptFields *fields, const Attr *attr, bool shows_stacks)
{
    EventKind kind = kind_of(attr);
    __auto_type choice = &fields->kinds[kind];
    Shown shown =
        ((choice->replaces_defaults ? 0 : defaults_for(kind, shows_stacks)) | choice->added) &
        ~choice->removed;
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++)
        if (registry[i].sample_type && !(attr->sample_type & registry[i].sample_type))
            shown &= ~registry[i].bit;
    return shown | (shown & SHOW_DSOFF ? SHOW_DSO : 0);
}
