#include "capture/holdings.h"

#include "base/file.h"
#include "base/resources.h"
#include "binary/hold.h"
#include "binary/id_list.h"
#include "capture/jit_files.h"
#include "capture/jit_follower.h"
#include "capture/roots.h"
#include "format/abi.h"

#include <sys/mman.h>

enum { MOST_IN_MEMORY = 256 << 20, PART_OF_THE_MEMORY = 8 };

/* For a copy that the reader of a pipe may need before the next samples. */
#define LONGEST_WAIT NS_PER_SECOND

typedef struct {
    bool is_hit, is_kept;
} Use;

struct Holdings {
    const Catalog *catalog;
    HoldingOptions options;
    Keeper *keeper;
    JitFollower *jit;
    Roots *roots;
    u64 allowance, memory_left;
    GArray *uses;    /* by binary */
    GPtrArray *hit;  /* in order of their first hits */
    guint caught_up; /* of those, how many have been seen to */
    bool is_awaited; /* a file has gone to the keeper since the last round */
};

/* A pipe has no list at its end. */
static bool is_piped(const HoldingOptions *options)
{
    return options->keeping.caches && !options->keeping.lists_build_ids;
}

Holdings *holdings_new(const Catalog *catalog, const HoldingOptions *options)
{
    const u64 share = options->is_live ? 0 : resources_memory() / PART_OF_THE_MEMORY,
              allowance = MIN(share, MOST_IN_MEMORY);
    Holdings *holdings = g_new(Holdings, 1);
    *holdings = (Holdings){
        catalog,
        *options,
        keeper_new(&options->keeping),
        jit_follower_new(
            (FollowingOptions){options->is_live, is_piped(options), options->has_late_samples}),
        roots_new(),
        allowance,
        allowance,
        .uses = ARRAY_OF(Use),
        .hit = g_ptr_array_new(),
    };
    return holdings;
}

void holdings_free(Holdings *holdings)
{
    keeper_free(holdings->keeper);
    jit_follower_free(holdings->jit);
    roots_free(holdings->roots);
    g_array_unref(holdings->uses);
    g_ptr_array_unref(holdings->hit);
    g_free(holdings);
}

void holdings_succeed(Holdings *holdings, Holdings *earlier)
{
    const Holdings fresh = *holdings;
    holdings->jit = earlier->jit;
    holdings->roots = earlier->roots;
    earlier->jit = fresh.jit;
    earlier->roots = fresh.roots;
    jit_follower_forget_binaries(holdings->jit);
    roots_forget_binaries(holdings->roots);
    keeper_succeed(holdings->keeper, earlier->keeper);
}

static Use *use_of(Holdings *holdings, const Binary *binary)
{
    return ARRAY_SLOT(Use, holdings->uses, binary->index);
}

static void keep(Holdings *holdings, const Binary *binary)
{
    use_of(holdings, binary)->is_kept = true;
    holdings->is_awaited |= binary_is_file(binary);
    keeper_add_binary(holdings->keeper, binary);
}

static bool hold(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                 u64 *allowance)
{
    bool is_late = binary_hold(binary, mapping, -1, allowance);
    for (unsigned tried = 0; !binary_is_held(binary) && binary->identity.kind == BINARY_FILE &&
                             !g_str_has_suffix(mapping->path, DELETED_SUFFIX);) {
        auto_fd found = roots_find(holdings->roots, binary, mapping, &tried);
        if (found < 0)
            break;
        is_late = binary_hold(binary, mapping, found, allowance);
    }
    return is_late;
}

bool holdings_see_mapping(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                          bool is_new)
{
    const HoldingOptions *options = &holdings->options;
    const bool caches = keeper_caches(holdings->keeper);
    roots_see(holdings->roots, mapping->pid);
    if (options->has_unseen_samples && mapping->protection & PROT_EXEC)
        holdings_see_places(holdings, &(Stack){&(Frame){.binary = binary->index}, .depth = 1});
    if (binary_is_jit(binary) && (options->is_live || caches))
        jit_follower_see_mapping(holdings->jit, binary, mapping, is_new);
    /* A 64-bit program's vdso is the same as perch's own. */
    if (!binary_is_file(binary) || str_equal(binary->identity.path, VDSO_NAME))
        return false;
    const bool is_late =
        hold(holdings, binary, mapping, is_new ? &holdings->memory_left : &(u64){0});
    /* By the time that its first sample is heard of, it may have been rebuilt. */
    const bool is_at_risk =
        is_new ? binary_is_too_large_to_hold(binary) : options->has_late_samples;
    if (use_of(holdings, binary)->is_kept ? is_late
                                          : caches && is_at_risk && binary_may_change(binary))
        keep(holdings, binary);
    return is_late;
}

bool holdings_is_jit_code(const Holdings *holdings, const Binary *binary, const MmapRecord *mapping)
{
    return binary->identity.kind == BINARY_FILE && !mapping->build_id.size &&
           mapping->path[0] == '/' && !binary_has_file(binary) &&
           jit_files_may_name(mapping, jit_follower_has_dump(holdings->jit, mapping->pid));
}

u32 holdings_jit_predecessors(const Holdings *holdings, pid_t pid)
{
    return jit_follower_predecessors(holdings->jit, pid);
}

void holdings_see_fork(Holdings *holdings, pid_t pid, pid_t parent)
{
    roots_see_fork(holdings->roots, pid, parent);
    jit_follower_see_fork(holdings->jit, pid);
}

void holdings_see_exit(Holdings *holdings, pid_t pid)
{
    roots_see_exit(holdings->roots, pid);
    jit_follower_see_exit(holdings->jit, pid);
}

void holdings_end_round(Holdings *holdings)
{
    roots_end_round(holdings->roots);
}

void holdings_see_places(Holdings *holdings, const Stack *places)
{
    if (G_UNLIKELY(holdings->uses->len < catalog_binaries(holdings->catalog)->len))
        g_array_set_size(holdings->uses, catalog_binaries(holdings->catalog)->len);
    for (const Frame *frame = places->frames; frame < places->frames + places->depth; frame++) {
        Use *use = &g_array_index(holdings->uses, Use, frame->binary);
        if (G_UNLIKELY(!use->is_hit))
            g_ptr_array_add(holdings->hit,
                            (void *)catalog_binary(holdings->catalog, frame->binary));
        use->is_hit = true;
    }
}

static void hear_of_copy(void *keeper, const Binary *binary, BuildId id)
{
    keeper_add_stand_in(keeper, binary, id);
}

static void catch_up(Holdings *holdings, bool is_end)
{
    while (holdings->caught_up < holdings->hit->len) {
        const Binary *binary = holdings->hit->pdata[holdings->caught_up++];
        if (binary_is_jit(binary))
            jit_follower_see_hit(holdings->jit, binary);
        else if (!use_of(holdings, binary)->is_kept)
            keep(holdings, binary);
    }
    jit_follower_catch_up(holdings->jit, is_end, hear_of_copy, holdings->keeper);
}

void holdings_catch_up(Holdings *holdings)
{
    catch_up(holdings, false);
}

void holdings_take_records(Holdings *holdings, bool is_end, GByteArray *out)
{
    if (is_piped(&holdings->options) && is_end)
        catch_up(holdings, true);
    if (is_piped(&holdings->options) && (is_end || holdings->is_awaited))
        keeper_await(holdings->keeper, is_end ? UINT64_MAX : LONGEST_WAIT);
    holdings->is_awaited = false;
    keeper_take_records(holdings->keeper, out);
}

void holdings_offer_jit_files(Holdings *holdings, const bool *is_hit)
{
    jit_follower_offer(holdings->jit, is_hit);
}

void holdings_mark_binaries(const Holdings *holdings, bool *is_used)
{
    jit_follower_mark_binaries(holdings->jit, is_used);
    for (guint i = 0; i < holdings->uses->len; i++)
        is_used[i] |= g_array_index(holdings->uses, Use, i).is_kept ||
                      g_array_index(holdings->uses, Use, i).is_hit;
}

void holdings_see_retirement(Holdings *holdings)
{
    roots_forget_binaries(holdings->roots);
    jit_follower_see_retirement(holdings->jit);
    u64 in_use = 0;
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(holdings->catalog))
        in_use += binary_size_in_memory(binary);
    holdings->memory_left = holdings->allowance - MIN(in_use, holdings->allowance);
}

GBytes *holdings_finish(Holdings *holdings)
{
    catch_up(holdings, true);
    const GArray *stand_ins = keeper_finish(holdings->keeper, jit_follower_trouble(holdings->jit));
    if (!holdings->options.keeping.lists_build_ids)
        return NULL;
    g_autoptr(GArray) list = id_list_of(holdings->hit);
    return id_list_pack(g_array_append_vals(list, stand_ins->data, stand_ins->len));
}

const GError *holdings_trouble(const Holdings *holdings)
{
    return keeper_trouble(holdings->keeper);
}
