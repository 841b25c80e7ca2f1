#include "record/filter/sample_terms.h"

#include "base/quantity.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "perfdata/data_source.h"
#include "system/cgroup.h"

struct SampleTerm {
    const char *name;
    u16 offset, size;      /* of the member of Sample */
    u64 fields;            /* a sample needs one of these PERF_SAMPLE_ bits; 0: none */
    const char *lack;      /* the first of them, and how to get it */
    u8 shift, width;       /* of a part of the member; 0: all of it */
    const char *constants; /* NAME=VALUE, with spaces between */
};

#define MEMBER(member) offsetof(Sample, member), sizeof((Sample){0}.member)
#define NEEDS(field, advice) PERF_SAMPLE_##field, "PERF_SAMPLE_" #field " (" advice ")"
#define WEIGHT MEMBER(weight), PERF_SAMPLE_WEIGHT_TYPE, "PERF_SAMPLE_WEIGHT (add -W)"
#define WEIGHT_PART(member) MEMBER(member), NEEDS(WEIGHT_STRUCT, "use perch mem record")
#define SOURCE MEMBER(data_source), NEEDS(DATA_SRC, "add -d")

enum { SNOOP_WIDTH = 5, SNOOPX_MASK = 3, BLOCK_SHIFT = 40 };

/* The constants are those of <linux/perf_event.h>. */
static const SampleTerm terms[] = {
    {"ip", MEMBER(ip)},
    {"pid", MEMBER(pid)},
    {"tid", MEMBER(tid)},
    {"period", MEMBER(period)},
    {"id", MEMBER(id), NEEDS(IDENTIFIER, "add --sample-identifier")},
    {"cpu", MEMBER(cpu), NEEDS(CPU, "add --sample-cpu")},
    {"time", MEMBER(time), NEEDS(TIME, "add -T")},
    {"addr", MEMBER(address), NEEDS(ADDR, "add -d")},
    {"phys_addr", MEMBER(physical_address), NEEDS(PHYS_ADDR, "add --phys-data")},
    {"code_pgsz", MEMBER(code_page_size), NEEDS(CODE_PAGE_SIZE, "add --code-page-size")},
    {"data_pgsz", MEMBER(data_page_size), NEEDS(DATA_PAGE_SIZE, "add --data-page-size")},
    {"txn", MEMBER(transaction), NEEDS(TRANSACTION, "add --transaction")},
    {"cgroup", MEMBER(cgroup), NEEDS(CGROUP, "add --all-cgroups")},
    {"weight", WEIGHT},
    {"weight1", WEIGHT},
    {"weight2", WEIGHT_PART(instruction_latency)},
    {"ins_lat", WEIGHT_PART(instruction_latency)},
    {"weight3", WEIGHT_PART(retire_latency)},
    {"retire_lat", WEIGHT_PART(retire_latency)},
    {"p_stage_cyc", WEIGHT_PART(retire_latency)},
    {"mem_op", SOURCE, PERF_MEM_OP_SHIFT, 5, "na=1 load=2 store=4 pfetch=8 exec=16"},
    {"mem_lvl", SOURCE, PERF_MEM_LVLNUM_SHIFT, 4,
     "l1=1 l2=2 l3=3 l4=4 cxl=9 io=10 any_cache=11 lfb=12 ram=13 pmem=14 na=15"},
    {"mem_snoop", SOURCE, PERF_MEM_SNOOP_SHIFT, SNOOP_WIDTH,
     "na=1 none=2 hit=4 miss=8 hitm=16 fwd=32 peer=64"},
    {"mem_remote", SOURCE, PERF_MEM_REMOTE_SHIFT, 1, "remote=1"},
    {"mem_lock", SOURCE, PERF_MEM_LOCK_SHIFT, 2, "na=1 locked=2"},
    {"mem_dtlb", SOURCE, PERF_MEM_TLB_SHIFT, 7,
     "na=1 l1_hit=10 l1_miss=12 l2_hit=18 l2_miss=20 any_hit=26 any_miss=28 walk=32 fault=64"},
    {"mem_blk", SOURCE, BLOCK_SHIFT, 3, "na=1 by_data=2 by_addr=4"},
    {"mem_hops", SOURCE, HOPS_SHIFT, 3, "hops0=1 hops1=2 hops2=3 hops3=4"},
    {0},
};

const SampleTerm *sample_term_find(const char *name, const Attr *attr, GError **error)
{
    for (const SampleTerm *term = terms; term->name; term++)
        if (str_equal(term->name, name))
            return !term->fields || attr->sample_type & term->fields
                       ? term
                       : fail_null(error, ERROR_INVALID, "%s needs samples with %s", name,
                                   term->lack);
    if (text_list_has("uid gid", " ", name))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "samples do not hold a %s (choose a user's threads with -u)", name);
    Suggestion suggestion = {.typed = name};
    for (const SampleTerm *term = terms; term->name; term++)
        suggestion_offer(&suggestion, term->name);
    g_autofree char *hint =
        suggestion_hint(&suggestion, " (it is not a tracepoint, so it has only a sample's fields)");
    return fail_null(error, ERROR_INVALID, "unknown field '%s'%s", name, hint);
}

bool sample_term_parse_value(const SampleTerm *term, const char *text, u64 *value, GError **error)
{
    if (number_parse(text, value))
        return true;
    if (term->fields == PERF_SAMPLE_CGROUP && *text)
        return cgroup_id(text, value, error);
    g_auto(GStrv) constants = g_strsplit(term->constants ?: "", " ", -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (char **constant = constants; *constant; constant++) {
        char *number = *constant;
        const char *name = strsep(&number, "=");
        if (str_equal(name, text))
            return number_parse(number, value);
        g_string_append_printf(known, "%s %s", known->len ? "" : ", or one of", name);
    }
    return fail(error, ERROR_INVALID, "'%s' is not a value of %s (give a number%s)", text,
                term->name, known->str);
}

u64 sample_term_read(const SampleTerm *term, const Sample *sample)
{
    const u8 *member = (const u8 *)sample + term->offset;
    const u64 whole = term->size == sizeof(u64)   ? load_u64(member, false)
                      : term->size == sizeof(u32) ? load_u32(member, false)
                                                  : load_u16(member, false);
    if (!term->width)
        return whole;
    /* The kernel added two kinds of snoop in bits of their own. */
    const u64 more = term->shift == PERF_MEM_SNOOP_SHIFT
                         ? (whole >> PERF_MEM_SNOOPX_SHIFT & SNOOPX_MASK) << SNOOP_WIDTH
                         : 0;
    return (whole >> term->shift & (BIT(term->width) - 1)) | more;
}
